/* A branch stack with its loops folded: each run of repeats is left as one turn. */
#pragma once

#include "base/vector.h"
#include "records/branch.h"

struct folded_branch {
	struct branch branch; /* as it was in the newest turn */
	/* If a loop's turn starts here: how many turns were seen, and their cycles. */
	uint32_t iterations, loop_cycles;
	uint32_t all_cycles; /* its own, and those of the repeats that it stands for */
};

struct folded_branches {
	VECTOR_MEMBERS(struct folded_branch); /* newest first */
};

/* Inner loops fold first, so turns of an outer loop are equal however long the inner ones ran. */
FALLIBLE branches_fold(const struct branch_stack *stack, struct folded_branches *folded);
