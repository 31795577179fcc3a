/*
 * Slow work that records go through on their way from the rings to the file. It is done on other
 * threads, so that none of these calls keeps the rings waiting.
 */
#pragma once

#include "capture/sink.h"
#include "records/features.h"

struct stage {
	/* Its context is that of the other calls too. */
	struct sink input;
	/* Tells the events that describe its output. What it is given outlives stop(). */
	struct error *(*start)(void *context, const struct events *captured,
			       const struct features *features, const struct events **passed_on);
	/* Passes on what is done, in time order. After the last round, that is everything. */
	struct error *(*end_round)(void *context, bool is_last, const struct sink *output);
	/* Ends its threads, whether or not it has been started or has finished. */
	void (*stop)(void *context);
};

/* Records come out by the end of this many rounds, counting their own, unless it is behind. */
enum {
	STAGE_ROUNDS = 4,
};
