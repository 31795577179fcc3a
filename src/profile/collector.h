/* One worker's share of a profile: the hot loop of every report. */
#pragma once

#include "base/threads.h"
#include "machine/locator.h"
#include "profile/beats.h"
#include "profile/profile.h"

struct collector {
	PER_THREAD struct keys contexts;
	VECTOR(struct frame) frames;
	struct sums stacks;
	struct beats beats;
	struct cost *totals; /* by event */

	struct context last_context; /* samples of one thread come in long runs */
	uint32_t last_context_number;
	VECTOR(uint32_t) key;
	struct locator locator; /* remembers the numbers of the frames */
};

FALLIBLE collector_add(struct collector *collector, const struct profile *profile,
		       const struct item *item, const struct sample *sample);
void collector_deinit(struct collector *collector);
