/*
 * The records that one thread has drained and another has yet to unwind, as a source. The first
 * never waits for the second. Instead, as the backlog grows, it gives up in this order:
 *
 *	half of the limit	all but the top 8 KiB of each stack copy
 *	three quarters		all but the top 512 bytes
 *	the limit		samples, which LOST_SAMPLES records then account for
 *
 * Side-band records are always kept.
 */
#pragma once

#include <pthread.h>

#include "base/text.h"
#include "records/source.h"

struct backlog {
	struct source source;
	size_t limit;

	/* The adding thread's own. */
	struct parcel *open;
	uint64_t *unreported_drops; /* by event */
	uint64_t drops;

	struct parcel *lent; /* the reading thread's own */

	pthread_mutex_t lock; /* guards the rest */
	pthread_cond_t changed;
	struct parcel *queue, **queue_end, *spare;
	_Atomic size_t waiting; /* bytes in the queue */
	bool is_closed;
};

/* A backlog that is zeroed, or that this has failed for, can still be closed and deinitialized. */
FALLIBLE backlog_init(struct backlog *backlog, const struct events *events,
		      const struct features *features, size_t limit);
void backlog_deinit(struct backlog *backlog);

FALLIBLE backlog_add(struct backlog *backlog, const uint8_t *records, size_t size);
/* The reader gets everything so far, and a FINISHED_ROUND. */
FALLIBLE backlog_end_round(struct backlog *backlog);
/* The source ends after the last round. */
void backlog_close(struct backlog *backlog);
