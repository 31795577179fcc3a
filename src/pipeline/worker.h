/* Decodes the records of a batch and hands them to the consumer. */
#pragma once

#include "pipeline/sequencer.h"
#include "pipeline/trace_samples.h"
#include "unwind/unwinder.h"

struct worker {
	uint32_t number;
	const struct consumer *consumer;
	struct timeline timeline;
	struct damage damage;
	VECTOR(uint8_t) run_bytes;
	VECTOR(uint64_t) callchain;
	struct unwinder unwinder;
	struct trace_sampler sampler;
};

FALLIBLE worker_process(struct worker *worker, const struct batch *batch);
void worker_deinit(struct worker *worker);
