/*
 * Puts records in order, as far as that is needed.
 *
 * A recorder drains its rings in rounds, and a record can be older than one of the round before,
 * but not than one of the round before that:
 *
 *	round 1 |  round 2  |  round 3
 *	        ^           ^ here everything up to the newest time of round 1 is known
 *
 * That time is the horizon. Side-band records up to it are applied to the machine, and then runs
 * up to it become batches. A record that arrives behind the horizon, or has no time, counts as
 * just after it. Without rounds, the horizon moves only at the end of the input.
 */
#pragma once

#include "base/heap.h"
#include "pipeline/amender.h"
#include "pipeline/traces.h"

/* The first bad record, by its position in the input. */
struct damage {
	struct error *error;
	uint64_t position;
};

void damage_note(struct damage *damage, uint64_t position, struct error *error);
/* For a record that does not decode. */
void damage_note_short_record(struct damage *damage, const struct item *item);

struct sequencer {
	struct source *source;
	struct timeline timeline;
	struct tally *tally;
	struct damage damage;
	size_t batch_size;
	bool merges, amends;
	uint64_t next_jit_change;
	struct amender amender;
	struct spill spill;
	struct traces traces;
	bool samples_traces;

	uint64_t position;	 /* bytes of records seen */
	uint64_t newest;	 /* time seen */
	uint64_t newest_at_mark; /* as of the last round's end */
	uint64_t floor;		 /* every record older than this is known: the horizon plus one */
	bool at_end;

	struct heap changes;	  /* copies of side-band records, by moment */
	size_t waiting_build_ids; /* among those */
	struct heap runs;	  /* by the next record's moment if merging, else by the last's */
};

void sequencer_init(struct sequencer *sequencer, struct source *source,
		    const struct consumer *consumer, const struct pipeline_options *options,
		    struct tally *tally);
void sequencer_deinit(struct sequencer *sequencer);

/* The steps, in falling priority. Each is to be taken only if none before it is due. */
bool sequencer_has_changes(const struct sequencer *sequencer);
FALLIBLE sequencer_apply_changes(struct sequencer *sequencer, struct machine *machine);
bool sequencer_has_batch(const struct sequencer *sequencer);
FALLIBLE sequencer_fill_batch(struct sequencer *sequencer, struct batch *batch);
FALLIBLE sequencer_read(struct sequencer *sequencer);			     /* unless at_end */
FALLIBLE sequencer_finish(struct sequencer *sequencer, struct batch *batch); /* the last batch */
