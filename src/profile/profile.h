/*
 * A recording boiled down to its distinct stacks and what each of them cost.
 *
 * While samples stream by, each worker only numbers the frames and stacks that it sees and adds
 * up costs. Names come afterwards, once for each distinct frame. The numbers depend on which
 * worker saw what, so nothing that is shown may be ordered by them.
 */
#pragma once

#include "base/keys.h"
#include "pipeline/pipeline.h"
#include "profile/filter.h"
#include "profile/sums.h"

/* What stacks are kept apart by. Each costs memory, so a query asks only for what it shows. */
enum profile_need {
	NEEDS_COMM = 1 << 0,
	NEEDS_PID = 1 << 1,
	NEEDS_TID = 1 << 2,
	NEEDS_CPU = 1 << 3,
	NEEDS_TIME = 1 << 4,
	NEEDS_CALLCHAIN = 1 << 5,
};

struct profile_query {
	uint32_t needs;
	uint64_t time_quantum;
	uint32_t max_stack;
	const struct filter *filter; /* its parts about code are left to the histogram */
};

/* All about a sample but its code. What was not asked for is zero. */
struct context {
	const char *comm; /* interned */
	uint64_t time;
	uint32_t event, pid, tid, cpu;
};

struct frame {
	struct location at;
	uint16_t cpumode;
	struct symbol_match match; /* once the profile has been named */
};

/* A stack is a struct sum with these words. */
enum {
	STACK_CONTEXT,
	STACK_LEAF,	 /* the frame of the sampled address */
	STACK_CALLCHAIN, /* from here on: frames from the innermost, which is usually the leaf again
			  */
};

struct profile {
	const struct machine *machine;
	struct cost *totals; /* by event, with the samples of threads that the filter refused */
	VECTOR(struct context) contexts;
	VECTOR(struct frame) frames;
	VECTOR(struct sums) stacks; /* each worker's, so one stack may be in several */

	/* The rest is for profile.c alone. */
	struct profile_query query;
	size_t events;
	uint32_t workers;
	struct collector *collectors;
	struct strings stand_in_comms;
};

FALLIBLE profile_create(const struct profile_query *query, const struct machine *machine,
			size_t events, uint32_t workers, struct profile **profile);
void profile_destroy(struct profile *profile);
DEFINE_AUTO(profile)

/* In this order: run the consumer, merge what the workers found, and find the symbols. */
struct consumer profile_consumer(struct profile *profile);
FALLIBLE profile_merge(struct profile *profile);
FALLIBLE profile_name_frames(struct profile *profile);

/* Null if the frame has no symbol. */
static inline const char *frame_name(const struct frame *frame)
{
	return frame->match.symbol ? symbol_name(frame->at.object, frame->match.symbol) : NULL;
}

/* Frames in one function are equal. The order is by name, with the nameless last. */
int frame_compare_functions(const struct frame *a, const struct frame *b);
