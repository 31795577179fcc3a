/*
 * The loops of a flow, found from its branches alone, without the code.
 *
 * A loop is the range from the target of a backward jump to the last jump back to there. Its trip
 * count is the turns that were seen over the entries that were seen, which holds however much
 * longer the loop runs than a stack is deep.
 */
#pragma once

#include "profile/blocks.h"

struct loop {
	const struct frame *head, *latch; /* the latch is the last jump back */
	uint64_t repeats, entries;	  /* counted so that their ratio is fair */
	/* The sums of its sites, with inner loops but without callees. */
	uint64_t branches, runs, timed, cycles;
};

struct loops {
	VECTOR_MEMBERS(struct loop); /* by their heads */
};

FALLIBLE loops_find(const struct flow *flow, struct loops *loops);
