#include "pmu/metric.h"

#include <ctype.h>

#include "pmu/vendor.h"

/* In nanoseconds. */
#define CPU_TIME "(cpu\\-clock if #target_cpu else task\\-clock)"
#define FRONTEND_STALLS "stalled\\-cycles\\-frontend"
#define BACKEND_STALLS "stalled\\-cycles\\-backend"
#define IF_COUNTED(event) "(" event " if has_event(" event ") else 0)"

#define METRIC(groups_, name_, expression_, scale_, unit_, description_)           \
	{                                                                          \
		.groups = (groups_), .name = (name_), .expression = (expression_), \
		.scale = (scale_), .unit = (unit_), .description = (description_)  \
	}
#define MISS_RATE(groups, name, misses, accesses, what) \
	METRIC(groups, name, misses " / " accesses, 100, "%", "Share of " what " that missed")

/* Names, groups and units are perf's, since scripts look for them. */
static const struct metric built_in[] = {
	METRIC("Default", "CPUs_utilized", CPU_TIME " / 1e9 / duration_time", 1, "CPUs",
	       "CPUs kept busy, on average"),
	METRIC("Default", "cs_per_second", "context\\-switches * 1e9 / " CPU_TIME, 1, "cs/sec",
	       "Context switches in a second of CPU time"),
	METRIC("Default", "migrations_per_second", "cpu\\-migrations * 1e9 / " CPU_TIME, 1,
	       "migrations/sec", "Moves to another CPU in a second of CPU time"),
	METRIC("Default", "page_faults_per_second", "page\\-faults * 1e9 / " CPU_TIME, 1,
	       "faults/sec", "Page faults in a second of CPU time"),
	METRIC("Default", "insn_per_cycle", "instructions / cpu\\-cycles", 1, "instructions",
	       "Instructions retired in a cycle"),
	METRIC("Default", "cycles_frequency", "cpu\\-cycles / " CPU_TIME, 1, "GHz",
	       "Average clock rate while running"),
	METRIC("Default", "branch_frequency", "branches / " CPU_TIME, 1000, "M/sec",
	       "Millions of branches in a second of CPU time"),
	METRIC("Default", "branch_miss_rate", "branch\\-misses / branches", 100, "%",
	       "Share of branches that were mispredicted"),
	METRIC("Default", "frontend_cycles_idle", FRONTEND_STALLS " / cpu\\-cycles", 1, NULL,
	       "Share of cycles in which nothing was issued"),
	METRIC("Default", "backend_cycles_idle", BACKEND_STALLS " / cpu\\-cycles", 1, NULL,
	       "Share of cycles in which nothing retired"),
	METRIC("Default", "stalled_cycles_per_instruction",
	       "max(" FRONTEND_STALLS ", " IF_COUNTED(BACKEND_STALLS) ") / instructions", 1, NULL,
	       "Stalled cycles for each instruction, at the end of the pipeline that stalls more"),
	MISS_RATE("Default2", "l1d_miss_rate", "L1\\-dcache\\-load\\-misses", "L1\\-dcache\\-loads",
		  "loads from the level 1 data cache"),
	MISS_RATE("Default2", "llc_miss_rate", "LLC\\-load\\-misses", "LLC\\-loads",
		  "loads from the last-level cache"),
	MISS_RATE("Default3", "l1i_miss_rate", "L1\\-icache\\-load\\-misses", "L1\\-icache\\-loads",
		  "fetches from the level 1 instruction cache"),
	MISS_RATE("Default3", "dtlb_miss_rate", "dTLB\\-load\\-misses", "dTLB\\-loads",
		  "look-ups in the data TLB"),
	MISS_RATE("Default3", "itlb_miss_rate", "iTLB\\-load\\-misses", "iTLB\\-loads",
		  "look-ups in the instruction TLB"),
	MISS_RATE("Default4", "l1_prefetch_miss_rate", "L1\\-dcache\\-prefetch\\-misses",
		  "L1\\-dcache\\-prefetches", "prefetches into the level 1 data cache"),
};

struct error *metrics_list(struct pmus *pmus, struct metrics *metrics)
{
	const struct metrics *of_vendor;

	TRY(vendor_metrics(pmus, &of_vendor));
	for (size_t i = 0; i < COUNT_OF(built_in); i++)
		TRY(vector_push(metrics, built_in[i]));
	vector_for_each(metric, of_vendor)
		TRY(vector_push(metrics, *metric));
	return NULL;
}

/* In lower case, or 0 at the end. */
static int take_letter(struct slice *name)
{
	while (slice_skip(name, "_"))
		continue;
	if (!name->length)
		return 0;
	name->length--;
	return tolower((unsigned char)*name->chars++);
}

static bool is_same_group(struct slice a, struct slice b)
{
	for (int letter; (letter = take_letter(&a)) == take_letter(&b);)
		if (!letter)
			return true;
	return false;
}

bool metric_is_in_group(const struct metric *metric, struct slice group)
{
	for (struct slice rest = slice_of(metric->groups), own; slice_split(&rest, ";", &own);)
		if (own.length && is_same_group(own, group))
			return true;
	return false;
}
