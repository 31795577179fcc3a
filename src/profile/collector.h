/* One worker's share of a profile: the hot loop of every report. */
#pragma once

#include "base/threads.h"
#include "machine/callchain.h"
#include "machine/locator.h"
#include "profile/beats.h"
#include "profile/profile.h"

#define OPERATION_NEEDS                                                                   \
	(NEEDS_COMM | NEEDS_PID | NEEDS_TID | NEEDS_CPU | NEEDS_CALLCHAIN | NEEDS_LINES | \
	 NEEDS_INLINES)

/* If the query needs details, a stack's first word is the number of one of these. */
struct detailed_context {
	struct detail detail;
	uint64_t context;
};

/* A hop is a struct sum with these words, whose period is its cycles. */
enum {
	HOP_EVENT,
	HOP_START,
	HOP_FROM,
	HOP_TO,
	HOP_FLAGS, /* two words, with 1 for the cycles if there are any */
	HOP_WORDS = HOP_FLAGS + 2,
};

struct collector {
	PER_THREAD struct keys contexts;
	struct keys detailed_contexts;
	VECTOR(struct frame) frames;
	struct sums stacks, hops;
	struct beats beats;
	struct cost *totals; /* by event */
	struct branch_census census;

	struct context last_context; /* samples of one thread come in long runs */
	uint32_t last_context_number;
	VECTOR(uint32_t) key;
	struct sum_batch deferred; /* stacks */
	struct beat deferred_beats[SUMS_AT_ONCE];
	struct sums branch_rows;	       /* they become stacks at the end */
	struct operation_counters *operations; /* so do these; null without a trace */
	VECTOR(struct quad) quads;
	struct keys steps;
	VECTOR(uint32_t) step_frames; /* by the numbers of the steps */
	struct locator locator;	      /* remembers the numbers of the frames */
};

FALLIBLE collector_add(struct collector *collector, const struct profile *profile,
		       const struct item *item, const struct sample *sample);
/* For a query with no more than OPERATION_NEEDS. */
FALLIBLE collect_operations(struct collector *collector, const struct profile *profile,
			    const struct traced_block *block);
/* After the last sample. */
FALLIBLE collector_add_deferred(struct collector *collector, const struct profile_query *query);
FALLIBLE collector_stack_operations(struct collector *collector);
FALLIBLE collector_stack_branch_rows(struct collector *collector);
void collector_deinit(struct collector *collector);

/* The rest is shared by the collector's own files. */

/* A sample that has passed the filters. */
struct sighting {
	const struct machine *machine;
	const struct event *event;
	const struct sample *sample;
	const struct scene *scene;
	uint32_t needs, context;
	uint16_t cpumode;
};

FALLIBLE collector_number_context(struct collector *collector, const struct profile_query *query,
				  const struct event *event, const struct sample_id *id,
				  const char *comm, bool is_cut, uint32_t *number);
void operation_counters_destroy(struct operation_counters *counters);

FALLIBLE collect_branch_rows(struct collector *collector, const struct sighting *seen);
FALLIBLE collect_hops(struct collector *collector, const struct sighting *seen);
/* Appends to the collector's key. */
FALLIBLE collect_history(struct collector *collector, const struct sighting *seen);

/* These two turn the number of a context into that of a detailed one. */
FALLIBLE collect_access(struct collector *collector, const struct sighting *seen,
			uint32_t *context);
FALLIBLE collector_number_detail(struct collector *collector, const struct detail *detail,
				 uint32_t *context);

FALLIBLE collector_add_frame(struct collector *collector, struct code_key key, struct frame frame,
			     uint32_t *number);
FALLIBLE collector_learn_code(struct collector *collector, const struct machine *machine,
			      struct code_address code, struct code_key key, uint32_t *number);

static inline struct error *collector_number_frame(struct collector *collector,
						   const struct machine *machine,
						   struct code_address code, uint32_t *number)
{
	const struct code_key key =
		locator_key(&collector->locator, machine, code.space, code.address,
			    (uint32_t)code.cpumode << 1 | code.is_return);

	if (likely(locator_recall(&collector->locator, key, number)))
		return NULL;
	return collector_learn_code(collector, machine, code, key, number);
}
