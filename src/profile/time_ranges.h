/* --time: "START,STOP" in seconds, several between blanks; or shares, as "10%/2" and "0%-10%". */
#pragma once

#include "base/vector.h"

struct time_range {
	uint64_t first, last; /* both are included */
};

/* Zeroed means all times. */
struct time_ranges {
	VECTOR_MEMBERS(struct time_range);
};

bool time_ranges_need_span(const char *text);
/* `span` is from the first sample to the last, and matters only if the text needs it. */
FALLIBLE time_ranges_parse(struct time_ranges *ranges, const char *text, struct time_range span);

/* "100ms", "1.5s", "20us" or "7ns"; nanoseconds if there is no unit. */
FALLIBLE parse_duration(const char *text, uint64_t *ns);

static inline bool time_ranges_contain(const struct time_ranges *ranges, uint64_t time)
{
	vector_for_each(range, ranges)
		if (time >= range->first && time <= range->last)
			return true;
	return !ranges->count;
}
