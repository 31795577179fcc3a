/*
 * A profile's stacks for a format that lists them one by one: filtered, merged where the format
 * cannot tell them apart, and numbered and sorted by content, whatever the number of workers was.
 */
#pragma once

#include "profile/measures.h"
#include "profile/profile.h"

struct stack_table_query {
	const struct measures *measures;
	uint32_t measure_count; /* those after so many are left out */
	bool expands_inlines;
	int (*compare_frames)(const struct frame *a, const struct frame *b);
};

/* A row is a struct sum with these words. */
enum {
	ROW_MEASURE,
	ROW_CONTEXT,
	ROW_FRAMES, /* from here on: frames from the outermost to that of the sampled address */
};

/* Zeroed means empty. */
struct stack_table {
	struct stack_list rows;
	/* For each number in the rows, that of one such context or frame in the profile. */
	struct numbers {
		VECTOR_MEMBERS(uint32_t);
	} contexts, frames;
	struct sums sums;
};

/* The profile must have been named. Its filter's parts about code apply to sampled addresses. */
FALLIBLE stack_table_build(struct stack_table *table, const struct profile *profile,
			   const struct stack_table_query *query);
void stack_table_deinit(struct stack_table *table);

/*
 * Whether a callchain's first frame stands for the sampled address. It may be a few instructions
 * off after a precise event, and it is the caller's if the kernel's part was not recorded.
 */
static inline bool frame_repeats_leaf(const struct frame *first, const struct frame *leaf)
{
	return first->at.object == leaf->at.object && first->match.symbol == leaf->match.symbol;
}

/* The word of a profile's stack that has the leaf's caller, or else the stack's length. */
static inline uint32_t stack_first_caller(const struct profile *profile, const struct sum *stack)
{
	const struct frame *frames = profile->frames.items;
	const uint32_t *words = stack->words;

	if (stack->length > STACK_CALLCHAIN &&
	    frame_repeats_leaf(&frames[words[STACK_CALLCHAIN]], &frames[words[STACK_LEAF]]))
		return STACK_CALLCHAIN + 1;
	return STACK_CALLCHAIN;
}
