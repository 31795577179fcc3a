/*
 * Where the user part of a sample's stack comes from, and how it ends.
 *
 * The kernel's chains hold *return addresses*, which lie just past their calls. Unwound stacks hold
 * *places*, as perf's do: an address inside the call for a caller, and the instruction itself for
 * the first frame and for one that a signal interrupted. A place can be looked up as it is.
 */
#pragma once

#include "records/record.h"

/* These numbers are stored in recordings. */
enum stack_end {
	STACK_WHOLE,
	STACK_COPY_TOO_SMALL,
	STACK_CUT_UNDER_LOAD, /* the recorder was behind, and kept less of the copy */
	STACK_NOT_COPIED,     /* the kernel's copy stopped at a page that was not in memory */
	STACK_ALTERNATE,      /* a signal handler ran on another stack than what it interrupted */
	STACK_NO_UNWIND_INFO,
	STACK_FILE_MISSING,
	STACK_ASTRAY, /* the unwind information led nowhere */
	STACK_UNKNOWN_ARCH,
	STACK_DEPTH_LIMIT, /* the kernel's, for frame pointers */
	STACK_NO_FRAME_POINTER,
	STACK_LBR_FULL, /* the calls filled every slot, so older ones may be lost */
	STACK_ENDS,
};

/* A recorder that unwinds keeps each stack's end in bits of `misc` that the kernel leaves 0. */
enum {
	MISC_STACK_END_SHIFT = 8,
	MISC_STACK_END_MASK = 0xf << MISC_STACK_END_SHIFT,
};

static inline enum stack_end misc_stack_end(uint16_t misc)
{
	const uint32_t end = ((uint32_t)misc & MISC_STACK_END_MASK) >> MISC_STACK_END_SHIFT;

	return end < STACK_ENDS ? end : STACK_ASTRAY;
}

static inline uint16_t misc_with_stack_end(uint16_t misc, enum stack_end end)
{
	return (uint16_t)((misc & ~MISC_STACK_END_MASK) | (int)end << MISC_STACK_END_SHIFT);
}

/* --call-graph dwarf */
static inline bool attr_copies_stacks(const struct attr *attr)
{
	const uint64_t needed =
		PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;

	return (attr->sample_type & needed) == needed;
}

/* --call-graph unwind: the attr still has the size of the copies, but the samples have none. */
static inline bool attr_was_unwound(const struct attr *attr)
{
	return attr->sample_stack_user && !attr->exclude_callchain_user &&
	       (attr->sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER)) ==
		       PERF_SAMPLE_CALLCHAIN;
}

/* --call-graph lbr: the branch stack holds the calls that have not returned yet. */
static inline bool attr_has_lbr_call_stacks(const struct attr *attr)
{
	return attr->sample_type & PERF_SAMPLE_BRANCH_STACK &&
	       attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK;
}

/* -b and -j: the branch stack holds the last branches. */
static inline bool attr_has_branch_history(const struct attr *attr)
{
	return attr->sample_type & PERF_SAMPLE_BRANCH_STACK && !attr_has_lbr_call_stacks(attr);
}

/* Whether a consumer gets places as the user frames. Kernel frames are never unwound. */
static inline bool attr_yields_places(const struct attr *attr)
{
	return attr_copies_stacks(attr) || attr_was_unwound(attr);
}
