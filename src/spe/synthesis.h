/*
 * How SPE operations become samples. The trace's own event has none. Instead there is a made-up
 * event for each thing that can happen to an operation, and an operation is a sample of each one
 * that applies: a load that misses is one of l1d-miss, l1d-access, memory and instructions.
 */
#pragma once

#include "records/features.h"
#include "records/sample.h"
#include "spe/model.h"

/* In the order of an operation's samples. */
enum spe_event {
	SPE_EVENT_L1_MISS,
	SPE_EVENT_L1_ACCESS,
	SPE_EVENT_LLC_MISS,
	SPE_EVENT_LLC_ACCESS,
	SPE_EVENT_TLB_MISS,
	SPE_EVENT_TLB_ACCESS,
	SPE_EVENT_BRANCH,
	SPE_EVENT_REMOTE_ACCESS,
	SPE_EVENT_MEMORY,
	SPE_EVENT_INSTRUCTIONS,
	SPE_EVENT_COUNT,
};

/* What --itrace asks for. */
struct spe_request {
	uint32_t events;	 /* BIT(enum spe_event) */
	uint32_t branch_types;	 /* BIT(enum branch_type): the samples of SPE_EVENT_BRANCH */
	uint32_t branch_entries; /* the most in a sample */
	uint64_t period;	 /* only every so-manieth operation of a CPU or thread counts */
};

#define SPE_LETTERS                                                                              \
	"f (L1 cache), m (last-level cache), t (TLB), a (remote access), M (memory), b "         \
	"(branches), c (calls), r (returns), l (branch entries), i (all operations; i10i keeps " \
	"every tenth)"

/* No letters at all ask for every event. */
FALLIBLE spe_request_parse(const char *letters, struct spe_request *request);

/* Zeroed means empty. */
struct spe_synthesis {
	struct spe_metadata metadata;
	struct spe_request request;
	const char *cpu_id;
	const struct event *events[SPE_EVENT_COUNT]; /* null for those that were not asked for */
};

/* Adds the events that its request asks for to the list. Needs the metadata. */
FALLIBLE spe_synthesis_add_events(struct spe_synthesis *synthesis, struct events *events);

/* BIT(enum spe_event) for each event that the operation is a sample of. */
static inline uint32_t spe_events_of(const struct spe_request *request,
				     const struct spe_operation *operation)
{
#define IF(condition, event) ((uint32_t)(condition) << SPE_EVENT_##event)
	const bool is_branch = operation->class == SPE_CLASS_BRANCH &&
			       (likely(request->branch_types == UINT32_MAX) ||
				request->branch_types & BIT(spe_branch(operation).type));

	return request->events &
	       (IF(spe_has_event(operation, SPE_L1_REFILL), L1_MISS) |
		IF(spe_has_event(operation, SPE_L1_ACCESS), L1_ACCESS) |
		IF(spe_has_event(operation, SPE_LLC_REFILL), LLC_MISS) |
		IF(spe_has_event(operation, SPE_LLC_ACCESS), LLC_ACCESS) |
		IF(spe_has_event(operation, SPE_TLB_REFILL), TLB_MISS) |
		IF(spe_has_event(operation, SPE_TLB_ACCESS), TLB_ACCESS) | IF(is_branch, BRANCH) |
		IF(spe_has_event(operation, SPE_REMOTE_ACCESS), REMOTE_ACCESS) |
		IF(operation->class == SPE_CLASS_MEMORY || spe_is_vector(operation), MEMORY) |
		IF(true, INSTRUCTIONS));
#undef IF
}

static inline uint64_t spe_sample_address(const struct spe_operation *operation,
					  enum spe_event event)
{
	return event == SPE_EVENT_BRANCH || event == SPE_EVENT_INSTRUCTIONS ? operation->target
									    : operation->address;
}

enum {
	SPE_MOST_BRANCHES = 2,
};

/* The operation, if it is a branch, and then the target of the branch before it, if known. */
struct branch_stack spe_branch_stack(const struct spe_request *request,
				     const struct spe_operation *operation,
				     uint64_t words[SPE_MOST_BRANCHES * WORDS_PER_BRANCH]);
