/* From the ticks of a trace to the nanoseconds of the other records, as RECORD_TIME_CONV says. */
#pragma once

#include "records/record.h"

struct spe_clock {
	uint64_t shift, multiplier, zero;
	uint64_t cycles, mask; /* a counter of under 64 bits wraps around, counted from `cycles` */
};

/* For a recording that does not say. */
#define SPE_CLOCK_OF_TICKS ((struct spe_clock){ .multiplier = 1, .mask = UINT64_MAX })

/* False if the record is too short, or makes no sense. Old recorders stop after `zero`. */
static inline bool spe_clock_decode(const struct record *record, struct spe_clock *clock)
{
	struct cursor body = record_body(record);
	struct spe_clock found = SPE_CLOCK_OF_TICKS;

	found.shift = cursor_u64(&body);
	found.multiplier = cursor_u64(&body);
	found.zero = cursor_u64(&body);
	if (body.overrun || found.shift >= 64)
		return false;

	const uint64_t cycles = cursor_u64(&body), mask = cursor_u64(&body);

	cursor_u8(&body); /* whether the kernel gave a zero */
	if (cursor_u8(&body)) {
		found.cycles = cycles;
		found.mask = mask;
	}
	*clock = found;
	return true;
}

static inline uint64_t spe_clock_time(const struct spe_clock *clock, uint64_t ticks)
{
	const __uint128_t unwrapped = clock->cycles + ((ticks - clock->cycles) & clock->mask);

	return clock->zero + (uint64_t)(unwrapped * clock->multiplier >> clock->shift);
}
