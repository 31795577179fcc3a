/* What a branch history knows about one end of a branch, and the sums of that. */
#pragma once

#include "base/text.h"

enum step_role {
	STEP_NONE, /* an ordinary frame */
	STEP_SOURCE,
	STEP_TARGET,
};

/* It has no padding, since it is part of keys. As in perf, a target tells how the branch went. */
struct step {
	uint8_t role; /* enum step_role */

	/* Of a target. */
	uint8_t type, new_type;
	bool is_backward, is_predicted, is_mispredicted, is_aborted;

	/* Of a source. */
	uint8_t iterations; /* of the loop that was folded here */
	uint32_t cycles, loop_cycles;
};

struct step_tally {
	uint64_t targets, predicted, mispredicted, aborted;
	uint64_t sources, cycles;
	uint64_t loops, iterations, loop_cycles;
	uint32_t kind; /* type, new type and direction; the greatest, if they differ */
};

void step_tally_add(struct step_tally *tally, const struct step *step, uint64_t times);

/* " (COND_BWD predicted:66.7%)" or " (cycles:9 iter:3 avg_cycles:5)", or nothing. */
void step_tally_add_text(struct text *out, const struct step_tally *tally);
