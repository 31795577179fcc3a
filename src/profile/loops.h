/*
 * Folds the loops of a run of branches, so that runs along one path come out equal however often
 * they went round, and wherever in a loop the sample fell.
 *
 *	a b b b c	a b c		a repeat that follows at once is dropped
 *	y x y x y	loop: x y	a run that only repeats itself is one turn of that
 *	a h b h a h	loop: a h	one that never leaves a loop is its latest whole turn
 *
 * The last rule keeps a loop with a branch in it from giving every mix of its turns: each way
 * through its body comes out as often as it is taken.
 */
#pragma once

#include "base/compiler.h"

enum {
	MAX_PATH_STEPS = 256,
};

/* Over the times that a branch was taken and its cycles were known. */
struct timing {
	uint64_t cycles, visits;
};

struct path_step {
	uint64_t from, to;
	struct timing timing;
};

struct branch_path {
	size_t count;
	bool is_loop; /* its last step leads to its first, and any could be the first */
	struct path_step steps[MAX_PATH_STEPS]; /* oldest first */
};

/* A step that is dropped adds its timing to the one that it repeats. */
void branch_path_fold(struct branch_path *path);

static inline void timing_add(struct timing *sum, struct timing more)
{
	sum->cycles += more.cycles;
	sum->visits += more.visits;
}
