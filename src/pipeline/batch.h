/* The units of work inside the pipeline. */
#pragma once

#include "base/text.h"
#include "pipeline/pipeline.h"

/*
 * Neighbouring records of one round. A run that lies in a file holds no bytes while it waits
 * for its turn, so memory stays small however long the rounds are, or if there are none.
 */
struct run {
	struct origin origin;
	size_t size;
	uint64_t position; /* of its first record */
	uint64_t floor;	   /* no record in it counts as older than this */
	uint8_t *bytes;	   /* null until it is loaded */
	int fd; /* to load it from, at `offset`; -1 if it has been in memory from the start */
	uint64_t offset;
	size_t merged; /* bytes that the merge has taken */

	/* In place of all that, a run can be one buffer of a trace. */
	struct trace_buffer *buffer;
	struct trace_merge *merge; /* null until the merge comes to it */
};

/* A record that was copied into a batch, and what the sequencer found out about it. */
struct entry {
	size_t at; /* in the batch's bytes */
	const struct event *event;
	struct moment moment;
	struct origin origin;
	/* For one counter of a sample that reads several: */
	uint64_t period; /* its growth; 0 for any other record */
	uint64_t id;
	/* The RECORD_CALLCHAIN_DEFERRED that completes a sample follows it in the bytes. */
	bool has_deferred_chain;
	uint16_t older_calls; /* so many addresses, borrowed for an LBR call stack, follow */
	bool is_traced;	      /* the bytes are a struct traced, and nothing else here is set */
};

/* Either one run as it is, or records merged from many. */
struct batch {
	struct batch *next;
	uint64_t ticket; /* batches are numbered in order */
	struct run *run;
	struct text bytes;
	VECTOR(struct entry) entries;
};

/* How records get their moments. */
struct timeline {
	const struct events *events;
	bool swapped;
	bool has_times; /* without them, the order in the input has to do */
};

/* Reads a run's bytes back from its file. */
FALLIBLE run_read(const struct run *run, bool swapped, uint8_t *buffer);
void run_destroy(struct run *run);
DEFINE_AUTO(run)

void batch_destroy(struct batch *batch);
/* Copies the item's record, and returns its entry. */
FALLIBLE batch_add(struct batch *batch, const struct item *item, struct entry **entry);

/* Describes the record at `at` in the run. Its event is null if its id is unknown, too. */
static inline void item_at(const struct timeline *timeline, const struct run *run,
			   const uint8_t *bytes, size_t at, struct item *item)
{
	uint64_t time = 0;

	item->record = record_at(bytes + at, timeline->swapped);
	item->event = NULL;
	if (likely(item->record.type < RECORD_FIRST_USER_TYPE)) {
		item->event = record_event(&item->record, timeline->events);
		if (unlikely(!item->event && item->record.type != RECORD_SAMPLE))
			item->event = timeline->events->items[0];
		if (likely(item->event))
			time = record_time(&item->record, item->event);
	}
	if (unlikely(!timeline->has_times))
		time = run->position + at;
	else if (unlikely(time == UINT64_MAX))
		time = 0;
	item->moment = (struct moment){ MAX(time, run->floor), run->position + at };
	item->origin = origin_after(run->origin, at);
}
