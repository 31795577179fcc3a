/*
 * Which events an export is about, and which of them may be added up.
 *
 * A measure is one kind of cost. It is a single event, or one hardware event as each kind of core
 * of a hybrid CPU counts it. Nothing else is ever added up: cycles are not cache misses, and two
 * clocks would count the same time twice.
 */
#pragma once

#include "base/intern.h"
#include "profile/sums.h"
#include "records/events.h"

#define NO_MEASURE UINT32_MAX

struct measure {
	const char *name;
	bool is_time;	  /* in nanoseconds; else it is a count */
	bool is_cpu_time; /* with no waiting in it */
};

/* Zeroed means none. */
struct measures {
	VECTOR_MEMBERS(struct measure);
	uint32_t *of_event; /* the number of each event's measure, or NO_MEASURE */
	struct arena arena;
};

/*
 * Takes the events that have one of the names, whole or without PMU and modifiers, or all events
 * if there are no names. Each string may be a list with commas.
 */
FALLIBLE measures_choose(struct measures *measures, const struct events *events,
			 const struct strings *names);
/* `totals` is by event. */
FALLIBLE measures_drop_empty(struct measures *measures, const struct events *events,
			     const struct cost *totals);
void measures_deinit(struct measures *measures);
