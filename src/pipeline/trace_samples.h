/* Hands the operations of a trace to a consumer, as the samples that they stand for. */
#pragma once

#include "pipeline/trace_reader.h"

/* Each worker has one. Zeroed, with its first three members set, means ready. */
struct trace_sampler {
	const struct traces *traces;
	const struct consumer *consumer;
	uint32_t worker;
	/* These are kept from one sample to the next, for most of their fields never change. */
	struct item item;
	struct sample sample;
	struct sample_details details;
	uint64_t branch_words[SPE_MOST_BRANCHES * WORDS_PER_BRANCH];
};

/* The samples of one operation, in order. */
FALLIBLE trace_sampler_deliver(struct trace_sampler *sampler, const struct traced *traced);
/* The samples of a whole buffer, in no order. */
FALLIBLE trace_sampler_deliver_buffer(struct trace_sampler *sampler, struct trace_buffer *buffer);
