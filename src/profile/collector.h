/* One worker's share of a profile: the hot loop of every report. */
#pragma once

#include "base/threads.h"
#include "machine/address_cache.h"
#include "profile/profile.h"

/* A stack's key is these words, and then its callchain. */
enum {
	STACK_CONTEXT,
	STACK_LEAF,
	STACK_CALLCHAIN,
};

struct frame_key {
	struct location at;
	uint64_t cpumode;
};

struct collector {
	PER_THREAD struct keys contexts;
	struct keys frames, stacks;
	VECTOR(struct cost) costs; /* by stack */
	struct cost *totals;	   /* by event */

	struct address_cache frames_by_address;
	struct context last_context; /* samples of one thread come in long runs */
	uint32_t last_context_number;
	VECTOR(uint32_t) key;
};

FALLIBLE collector_add(struct collector *collector, const struct profile *profile,
		       const struct item *item, const struct sample *sample);
void collector_deinit(struct collector *collector);
