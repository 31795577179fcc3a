/*
 * --stitch-lbr: deepens LBR call stacks with calls that an earlier sample of the thread still saw.
 *
 * The LBR is a ring, in which a deep stack overwrites its own oldest calls. If the oldest calls
 * that are left lay in the same slots in the thread's last sample, they are taken for the same
 * activations, and what was below them then is still below them now. That is a guess: the thread
 * may have returned and come back by another way that is just as deep.
 */
#pragma once

#include "base/index.h"
#include "base/vector.h"
#include "records/sample.h"

struct seen_call {
	uint64_t from, to, flags;
};

struct seen_stack {
	uint32_t tid;
	uint64_t newest_slot;
	size_t recorded;		/* of the calls; the rest were borrowed */
	VECTOR(struct seen_call) calls; /* oldest first */
};

/* Only `depth`, the number of slots, needs to be set. */
struct stitcher {
	uint32_t depth;
	VECTOR(struct seen_stack) threads;
	struct index threads_by_tid;
	VECTOR(uint64_t) older;
};

/* For samples in time order. `older` gets the borrowed calls' addresses, newest first. */
FALLIBLE stitcher_add(struct stitcher *stitcher, uint32_t tid, const struct branch_stack *stack);
void stitcher_deinit(struct stitcher *stitcher);
