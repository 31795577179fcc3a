/*
 * The events that need no description from sysfs or a vendor: the kernel's software events, its
 * generic hardware and cache events (which perf calls legacy), and the tool's own.
 */
#pragma once

#include "pmu/pmu.h"

/* The config of an event of PMU_TYPE_TOOL. The numbers are perf's. */
enum tool_event {
	TOOL_NONE,
	TOOL_DURATION_TIME, /* these three are times, in nanoseconds */
	TOOL_USER_TIME,
	TOOL_SYSTEM_TIME,
	TOOL_HAS_PMEM, /* from here on, constants of the machine or of the run */
	TOOL_NUM_CORES,
	TOOL_NUM_CPUS,
	TOOL_NUM_CPUS_ONLINE,
	TOOL_NUM_DIES,
	TOOL_NUM_PACKAGES,
	TOOL_SLOTS,
	TOOL_SMT_ON,
	TOOL_SYSTEM_TSC_FREQ,
	TOOL_CORE_WIDE,
	TOOL_TARGET_CPU,
	TOOL_EVENT_COUNT,
};

struct builtin {
	uint32_t type;
	uint64_t config;
};

/* The generic hardware and cache events, which any core PMU may count. */
static inline bool is_generic_type(uint64_t type)
{
	return type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE;
}

/* In any letter case, and under any of its names. */
bool builtin_find(struct slice name, struct builtin *builtin);
/* Appends the usual name. False if there is no such event. */
bool builtin_add_name(struct builtin builtin, struct text *text);

/* The event under the given name, with its strings in the arena. */
FALLIBLE builtin_describe(struct builtin builtin, struct slice name, struct arena *arena,
			  struct named_event *event);
/* Appends those of one type, under each name that is worth listing. */
FALLIBLE builtin_list(uint32_t type, struct arena *arena, struct named_events *events);
