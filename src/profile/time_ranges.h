/* --time: "START,STOP" in seconds, several between blanks; or shares, as "10%/2" and "0%-10%". */
#pragma once

#include "base/vector.h"

struct time_range {
	uint64_t first, last; /* both are included */
};

/* 0 for the empty range, whose last time is before its first. */
static inline uint64_t time_range_length(struct time_range range)
{
	return range.last < range.first ? 0 : range.last - range.first + 1;
}

static inline struct time_range time_range_common(struct time_range a, struct time_range b)
{
	return (struct time_range){ MAX(a.first, b.first), MIN(a.last, b.last) };
}

/* A span starts out zeroed. A time of 0 was not recorded, and changes nothing. */
static inline void time_range_widen(struct time_range *span, uint64_t time)
{
	if (time && (!span->first || time < span->first))
		span->first = time;
	span->last = MAX(span->last, time);
}

/* Ascending, and none overlap. Zeroed means all times. */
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
