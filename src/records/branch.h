/*
 * One entry of a branch stack, whoever saw the branch: a PMU, Arm SPE, or brisk's own tracer.
 *
 * Every producer starts from branch_make(), and only branch_encode_flags() makes the stored word,
 * so neither a new field nor a reserved bit can hold what happened to lie in memory.
 */
#pragma once

#include "base/cursor.h"
#include "records/attr.h"

enum branch_type {
	BRANCH_UNKNOWN,
	BRANCH_CONDITIONAL,
	BRANCH_UNCONDITIONAL,
	BRANCH_INDIRECT,
	BRANCH_CALL,
	BRANCH_INDIRECT_CALL,
	BRANCH_RETURN,
	BRANCH_SYSCALL,
	BRANCH_SYSRET,
	BRANCH_CONDITIONAL_CALL,
	BRANCH_CONDITIONAL_RETURN,
	BRANCH_EXCEPTION_RETURN,
	BRANCH_INTERRUPT,
	BRANCH_SYSTEM_ERROR,
	BRANCH_NOT_IN_TRANSACTION,
	BRANCH_SEE_NEW_TYPE,
};

struct branch {
	uint64_t from, to;
	uint16_t cycles;  /* since the branch before; 0 if that is not known */
	uint8_t type;	  /* enum branch_type */
	uint8_t new_type; /* faults, and kinds that only one architecture has */
	uint8_t speculation;
	uint8_t privilege;	      /* of the target: 0 unknown, 1 user, 2 kernel, 3 hypervisor */
	bool mispredicted, predicted; /* neither, if nothing is known of the prediction */
	bool in_transaction, aborted;
	bool not_taken;
};

enum {
	WORDS_PER_BRANCH = 3, /* from, to, flags */
	BRANCH_NEW_TYPES = 16,
	BRANCH_FLAG_BITS = 34, /* the rest of the word is reserved */
};

#define NO_HARDWARE_INDEX UINT64_MAX

struct branch_stack {
	uint64_t hardware_index; /* the slot of the newest entry */
	size_t count;
	struct words entries;  /* newest first */
	struct words counters; /* one for each entry, or none */
};

static inline struct branch branch_make(uint64_t from, uint64_t to)
{
	return (struct branch){ .from = from, .to = to };
}

/* Each flag's name, and its first bit and width in a little-endian word. */
#define FOR_EACH_BRANCH_FLAG(DO) \
	DO(mispredicted, 0, 1)   \
	DO(predicted, 1, 1)      \
	DO(in_transaction, 2, 1) \
	DO(aborted, 3, 1)        \
	DO(cycles, 4, 16)        \
	DO(type, 20, 4)          \
	DO(speculation, 24, 2)   \
	DO(new_type, 26, 4)      \
	DO(privilege, 30, 3)     \
	DO(not_taken, 33, 1)

/* A big-endian compiler lays the same bit fields out from the top of the word down. */
uint64_t branch_flags_from_big_endian(uint64_t word);
uint64_t branch_encode_flags(const struct branch *branch);

/* The flags of an entry, in the little-endian layout. */
static inline uint64_t branch_stack_flags(const struct branch_stack *stack, size_t index)
{
	const uint64_t word = words_at(stack->entries, index * WORDS_PER_BRANCH + 2);

	return unlikely(stack->entries.swapped) ? branch_flags_from_big_endian(word) : word;
}

static inline struct branch branch_decode(uint64_t from, uint64_t to, uint64_t flags)
{
	struct branch branch = branch_make(from, to);

#define DECODE(field, first, width) \
	branch.field = (__typeof__(branch.field))(flags >> (first) & (BIT(width) - 1));
	FOR_EACH_BRANCH_FLAG(DECODE)
#undef DECODE
	return branch;
}

static inline struct branch branch_stack_at(const struct branch_stack *stack, size_t index)
{
	return branch_decode(words_at(stack->entries, index * WORDS_PER_BRANCH),
			     words_at(stack->entries, index * WORDS_PER_BRANCH + 1),
			     branch_stack_flags(stack, index));
}

/* Hardware leaves the slots that it has not used yet at zero. */
static inline bool branch_is_empty(const struct branch *branch)
{
	return !branch->from && !branch->to;
}

#define BRANCH_KIND_FILTERS                                                                    \
	(PERF_SAMPLE_BRANCH_ANY_CALL | PERF_SAMPLE_BRANCH_ANY_RETURN |                         \
	 PERF_SAMPLE_BRANCH_IND_CALL | PERF_SAMPLE_BRANCH_ABORT_TX | PERF_SAMPLE_BRANCH_COND | \
	 PERF_SAMPLE_BRANCH_IND_JUMP | PERF_SAMPLE_BRANCH_CALL)

/* Between two of the branches that a filter by kind lets through, others may have been taken. */
bool attr_has_every_branch(const struct attr *attr);

/* As perf spells them. Empty if nothing is known. */
const char *branch_type_name(const struct branch *branch);
const char *branch_speculation_name(const struct branch *branch);
