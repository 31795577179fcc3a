/* --delay: when, counted from the start, the events go on and off. */
#pragma once

#include "base/vector.h"

/* Zeroed means on throughout. */
struct schedule {
	bool starts_off;
	VECTOR(uint64_t) switches; /* ascending, in nanoseconds: on, off, on and so on */
};

/* In milliseconds: "500", "10-20,30-40", or "-1" for off until somebody says otherwise. */
FALLIBLE schedule_parse(struct schedule *schedule, const char *text);
void schedule_deinit(struct schedule *schedule);
