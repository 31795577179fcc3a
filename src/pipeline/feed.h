/*
 * The live kernel's records in instalments, for a reader that has other things to do in between.
 *
 * A thread drains the rings into a backlog, whatever the reader is doing. An instalment is a source
 * that never waits: it has the records up to a time by which all rings have been drained, and the
 * younger ones are held over. So the samples must be timed by CLOCK_MONOTONIC.
 */
#pragma once

#include "capture/capture.h"
#include "pipeline/lender.h"
#include "records/source.h"

struct feed_status {
	uint64_t samples, kernel_samples; /* in the instalments so far */
	uint64_t lost;			  /* in the rings, or in the backlog */
	uint64_t throttles;
	bool has_ended; /* the target is gone, and the last instalment has been begun */
};

struct feed;

/* Starts the capture, and is its only user from then on. The lender gets to see the records. */
FALLIBLE feed_create(struct capture *capture, const struct scope *scope,
		     const struct features *features, struct lender *lender, struct feed **feed);
void feed_destroy(struct feed *feed);
DEFINE_AUTO(feed)

/* The one before must have been read to its end. */
FALLIBLE feed_begin_instalment(struct feed *feed, struct source **instalment);
struct feed_status feed_status(const struct feed *feed);
