/*
 * How far the costs of two sets of runs differ, and how sure that is.
 *
 * The intervals are Welch's, from the spread between runs. A few runs can agree by chance, so no
 * spread is taken to be smaller than sampling alone would make it. A side with one run borrows the
 * other's spread. With one run a side, there is only the error of sampling to go by.
 */
#pragma once

#include "profile/spread.h"
#include "profile/sums.h"

/* One cost in one run. */
struct run_cost {
	struct cost sum;
	unsigned __int128 squares; /* of the periods; exact, so that their order does not matter */
};

/* Takes the samples to have equal periods, so add them in the smallest groups that are known. */
static inline void run_cost_add(struct run_cost *cost, struct cost more)
{
	cost_add(&cost->sum, more);
	cost->squares += (unsigned __int128)more.period * more.period / MAX(more.samples, 1);
}

/* One cost, such as a function's, in each run of one side. Zeroed means no runs. */
struct series {
	struct spread periods;
	uint64_t samples;
	double squares;
};

static inline void series_add(struct series *series, struct run_cost cost)
{
	spread_add(&series->periods, (double)cost.sum.period);
	series->samples += cost.sum.samples;
	series->squares += (double)cost.squares;
}

/* The two sides of a cost, and of the total that it is a part of. */
struct contest {
	struct series old, new;
	struct series old_total, new_total;
};

struct range {
	double estimate, low, high;
};

struct change {
	double old, new; /* mean periods */
	struct range absolute;
	struct range percent; /* of the old cost; infinite where that may be nothing */
};

/* `risk` is the chance that an interval misses the truth. Both sides must have runs. */
struct change change_estimate(const struct contest *contest, double risk);

/* The value that Student's t exceeds with this chance, which is below a half. */
double student_quantile(double chance, double degrees);
