/*
 * Judges a chain that the kernel made by following frame pointers. The kernel does not say why it
 * stopped, but the outermost frame that lies in code does: a whole chain ends where threads
 * start, and a broken one in a function that uses the frame pointer for something else.
 */
#pragma once

#include "records/stacks.h"
#include "unwind/rulebook.h"

/* `place` is set to that of the outermost frame, if the chain is not whole. */
enum stack_end chain_end_judge(struct rulebook *book, uint32_t space, const struct attr *attr,
			       struct words chain, uint64_t *place);
