/*
 * From a sample's registers and its copy of the stack to the places of its frames.
 *
 * A walk follows the three registers that compiled rules need. If it meets a frame that needs
 * more, it starts over and follows them all.
 */
#pragma once

#include "records/stacks.h"
#include "unwind/frame.h"
#include "unwind/rulebook.h"

struct walk_input {
	uint32_t space;
	struct frame_registers leaf;
	struct bytes stack;
	enum stack_end when_exhausted; /* what it means to run off the end of the copy */
};

/* No stack has more frames than this: all but a few take a word of it. */
static inline size_t walk_most_frames(const struct walk_input *input)
{
	return input->stack.size / sizeof(uint64_t) + 3;
}

/* Stores at least one place, innermost first. */
enum stack_end walk_stack(struct rulebook *book, const struct walk_input *input, uint64_t *places,
			  size_t *count);
