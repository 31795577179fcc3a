/*
 * The named events of a PMU, from every source. Where two sources have a name, sysfs wins over
 * the built-in tables, and both over the vendor, whose tables are the dearest to load.
 */
#pragma once

#include "pmu/registry.h"

enum event_sources {
	FROM_KERNEL = 1, /* sysfs, and the built-in tables */
	FROM_VENDOR = 2,
	FROM_ANYWHERE = FROM_KERNEL | FROM_VENDOR,
};

/* The event's name is null if there is none. Strings that have to be made go in the arena. */
FALLIBLE catalog_find(struct pmus *pmus, struct pmu *pmu, struct slice name,
		      enum event_sources sources, struct arena *arena, struct named_event *event);
/* Appends the PMU's events, each name once. */
FALLIBLE catalog_list(struct pmus *pmus, struct pmu *pmu, enum event_sources sources,
		      struct arena *arena, struct named_events *events);
