/*
 * Drives the records of a source through the machine and into a consumer, on several threads.
 *
 * One thread at a time is the sequencer. It hops over the records, applies the side-band ones to
 * the machine in time order, and cuts the rest into batches. The others decode batches and call
 * the consumer. The machine changes only while no batch is being worked on.
 *
 * What a consumer sees never depends on the number of threads or on the size of the batches,
 * except for which worker sees it.
 */
#pragma once

#include "machine/machine.h"
#include "records/source.h"
#include "spe/synthesis.h"
#include "unwind/stack_tally.h"

struct trace_buffer;
struct traced_block;

/* A record, and what the pipeline knows about it. */
struct item {
	struct record record;
	const struct event *event; /* null for the recorder's own records */
	struct moment moment;
	struct origin origin;
};

/* The functions get a worker's number, and are called from one thread at a time for each. */
struct consumer {
	void *context;
	/* Batches hold their records in time order, and are flushed in that order. */
	bool is_ordered;
	/* Samples come as recorded: none is split by counter, joined or made of a trace. */
	bool wants_raw_samples;
	/* Stack copies are unwound into the callchains, and the tally says how the stacks end. */
	bool wants_stacks;

	struct error *(*sample)(void *context, uint32_t worker, const struct item *item,
				const struct sample *sample);
	/* Optional, if unordered: gets a trace's operations in place of their samples. */
	struct error *(*operations)(void *context, uint32_t worker,
				    const struct traced_block *block);
	/* Optional: all other records. `decoded` is null for the recorder's own. */
	struct error *(*record)(void *context, uint32_t worker, const struct item *item,
				const struct sideband *decoded);
	/* Optional, for an ordered consumer: the SPE buffer of the RECORD_AUXTRACE just before. */
	struct error *(*trace)(void *context, uint32_t worker, const struct trace_buffer *buffer);
	/* Optional: called after each batch, for one worker at a time. */
	struct error *(*flush)(void *context, uint32_t worker);
};

struct pipeline_options {
	uint32_t workers;
	size_t batch_size; /* in bytes of records; 0 for the default */
	void (*progress)(uint64_t done, uint64_t total); /* optional */

	const struct spe_synthesis *spe; /* how to decode the trace; null to skip it */
	bool stitches_lbr;
};

struct trace_tally {
	uint64_t operations, samples;
	uint64_t without_thread; /* operations */
	struct spe_damage damage;
	/* How often the kernel handed a buffer over, and with which flags. */
	uint64_t handovers, truncated, partial, collided;
};

/* What went by. Zeroed means nothing. */
struct tally {
	uint64_t records[RECORD_TYPE_COUNT]; /* with the samples that were made of a trace */
	uint64_t unknown_records;
	uint64_t orphans;      /* samples whose id belongs to no event */
	uint64_t lost_records; /* as the ring's LOST records count them */
	uint64_t lost_samples; /* as LOST_SAMPLES records do; recent recorders write both */
	struct stack_tally stacks;
	struct trace_tally trace;
	/* The first bad record. All that could be read in spite of it has been delivered. */
	struct error *damage;
};

void tally_deinit(struct tally *tally);

static inline uint64_t tally_lost(const struct tally *tally)
{
	return MAX(tally->lost_records, tally->lost_samples);
}

FALLIBLE pipeline_run(struct source *source, struct machine *machine,
		      const struct consumer *consumer, const struct pipeline_options *options,
		      struct tally *tally);
