/*
 * When each of a worker's stacks was hit, and in which thread, in memory that does not grow with
 * the recording's length.
 *
 * Time is cut into steps of a millisecond times a power of two, counted from the clock's zero. A
 * step therefore lies within one of each larger size, and workers may coarsen their beats whenever
 * they like without changing what the steps of the whole recording hold.
 */
#pragma once

#include "profile/sums.h"
#include "profile/time_ranges.h"

enum {
	MOST_TIME_STEPS = 400,
};

struct beat {
	uint64_t time; /* within the step of its samples, or 0 if they have none */
	uint64_t period;
	uint32_t samples, tid;
	uint32_t stack; /* its place in the pool of the worker's sums */
};

/* Zeroed means empty. */
struct beats {
	VECTOR_MEMBERS(struct beat);
	size_t count_when_merged;
	struct time_range spread; /* what beats_spread() has covered */
};

FALLIBLE beats_add(struct beats *beats, struct beat beat);
/* For a wait: a beat in each step, whose period is the step's part of the range. */
FALLIBLE beats_spread(struct beats *beats, struct beat beat, struct time_range range);
/* Widens the span, which starts out zeroed, to hold the beats. */
void beats_widen_span(const struct beats *beats, struct time_range *span);

struct time_steps {
	uint64_t start, length; /* in nanoseconds */
	uint32_t count;
};

/* The finest steps of which the span takes at most MOST_TIME_STEPS. */
struct time_steps time_steps_for(struct time_range span);

/* What has no time goes with the first step. */
static inline uint32_t time_step_of(const struct time_steps *steps, uint64_t time)
{
	return time ? (uint32_t)((time - steps->start) / steps->length) : 0;
}
