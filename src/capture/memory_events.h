/*
 * The events that sample loads and stores with their addresses, latencies and sources. Each vendor
 * has its own: PEBS on Intel's core PMUs, AMD's IBS, and Arm's SPE. They go by perf's names.
 */
#pragma once

#include "capture/capture.h"

enum memory_operations {
	MEMORY_LOADS = 1,
	MEMORY_STORES = 2,
	MEMORY_BOTH = MEMORY_LOADS | MEMORY_STORES,
};

/* Zeroed means the defaults. */
struct memory_choice {
	enum memory_operations operations;
	VECTOR(struct slice) names; /* if there are any, they choose instead */
	bool has_latency;
	uint32_t latency;	       /* in cycles: faster loads are left out */
	bool wants_physical_addresses; /* if this user may have them */
};

/* One line for each name that this machine knows; `spelled_out` adds what it stands for. */
FALLIBLE memory_events_list(const struct memory_choice *choice, struct pmus *pmus, bool spelled_out,
			    struct text *out);
/* Appends the chosen events, and makes the options ask for what their samples are good for. */
FALLIBLE memory_events_request(const struct memory_choice *choice, struct pmus *pmus,
			       struct capture_options *options, struct requests *requests);
