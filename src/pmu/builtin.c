#include "pmu/builtin.h"

#include <inttypes.h>

struct simple_event {
	const char *name, *description, *alias;
};

/* Each table is indexed by the config. */
static const struct simple_event hardware_events[] = {
	{ "cycles", "Clock cycles of the core, whose rate follows its frequency", "cpu-cycles" },
	{ "instructions", "Instructions retired", NULL },
	{ "cache-references", "Accesses to a cache, usually the last level", NULL },
	{ "cache-misses", "Misses in a cache, usually the last level", NULL },
	{ "branches", "Branch instructions retired", "branch-instructions" },
	{ "branch-misses", "Branches that were mispredicted", NULL },
	{ "bus-cycles", "Clock cycles of the bus", NULL },
	{ "stalled-cycles-frontend", "Cycles in which nothing was issued", "idle-cycles-frontend" },
	{ "stalled-cycles-backend", "Cycles in which nothing retired", "idle-cycles-backend" },
	{ "ref-cycles", "Clock cycles at a fixed reference rate", NULL },
};

static const struct simple_event software_events[] = {
	{ "cpu-clock", "Time on a CPU, by that CPU's timer", NULL },
	{ "task-clock", "Time for which the task ran", NULL },
	{ "page-faults", "Page faults of any kind", "faults" },
	{ "context-switches", "Switches from one task to another", "cs" },
	{ "cpu-migrations", "Moves of a task to another CPU", "migrations" },
	{ "minor-faults", "Page faults served from memory", NULL },
	{ "major-faults", "Page faults that had to wait for I/O", NULL },
	{ "alignment-faults", "Unaligned accesses that the kernel fixed up", NULL },
	{ "emulation-faults", "Instructions that the kernel emulated", NULL },
	{ "dummy", "Counts nothing; carries side-band records", NULL },
	{ "bpf-output", "Carries what BPF programs write", NULL },
	{ "cgroup-switches", "Switches to a task of another cgroup", NULL },
};

static const struct simple_event tool_events[TOOL_EVENT_COUNT] = {
	[TOOL_DURATION_TIME] = { "duration_time", "Time on the wall clock" },
	[TOOL_USER_TIME] = { "user_time", "CPU time in user space" },
	[TOOL_SYSTEM_TIME] = { "system_time", "CPU time in the kernel" },
	[TOOL_HAS_PMEM] = { "has_pmem", "1 if the machine has persistent memory" },
	[TOOL_NUM_CORES] = { "num_cores", "Cores, each with one or more hardware threads" },
	[TOOL_NUM_CPUS] = { "num_cpus", "Logical CPUs, online or not" },
	[TOOL_NUM_CPUS_ONLINE] = { "num_cpus_online", "Logical CPUs that are online" },
	[TOOL_NUM_DIES] = { "num_dies", "Dies in all packages" },
	[TOOL_NUM_PACKAGES] = { "num_packages", "Processor packages" },
	/* TOOL_SLOTS is "#slots" in metrics only: as an event, the name is Intel's. */
	[TOOL_SMT_ON] = { "smt_on", "1 if cores run several hardware threads" },
	[TOOL_SYSTEM_TSC_FREQ] = { "system_tsc_freq", "Ticks of the time stamp counter a second" },
	[TOOL_CORE_WIDE] = { "core_wide", "1 if all the hardware threads of a core are counted" },
	[TOOL_TARGET_CPU] = { "target_cpu", "1 if CPUs are counted, 0 if tasks are" },
};

static const struct family {
	uint32_t type;
	const char *topic, *term;
	const struct simple_event *events;
	size_t count;
} families[] = {
	{ PERF_TYPE_HARDWARE, "legacy hardware", "legacy-hardware-config", hardware_events,
	  COUNT_OF(hardware_events) },
	{ PERF_TYPE_SOFTWARE, "software", "config", software_events, COUNT_OF(software_events) },
	{ PMU_TYPE_TOOL, "tool", "config", tool_events, COUNT_OF(tool_events) },
	{ PERF_TYPE_HW_CACHE, "legacy cache", "legacy-cache-config", NULL, 0 },
};

/* A cache event is CACHE[-OPERATION][-RESULT]. Of each part's spellings, the first is usual. */
enum {
	SPELLINGS = 5,
	LOAD = 1 << PERF_COUNT_HW_CACHE_OP_READ,
	STORE = 1 << PERF_COUNT_HW_CACHE_OP_WRITE,
	PREFETCH = 1 << PERF_COUNT_HW_CACHE_OP_PREFETCH,
};

struct cache_part {
	const char *spellings[SPELLINGS];
	const char *description;
	uint32_t operations;
};

static const struct cache_part caches[] = {
	{ { "L1-dcache", "l1-d", "l1d", "L1-data" },
	  "level 1 data cache",
	  LOAD | STORE | PREFETCH },
	{ { "L1-icache", "l1-i", "l1i", "L1-instruction" },
	  "level 1 instruction cache",
	  LOAD | PREFETCH },
	{ { "LLC", "L2" }, "last-level cache", LOAD | STORE | PREFETCH },
	{ { "dTLB", "d-tlb", "Data-TLB" }, "data TLB", LOAD | STORE | PREFETCH },
	{ { "iTLB", "i-tlb", "Instruction-TLB" }, "instruction TLB", LOAD },
	{ { "branch", "branches", "bpu", "btb", "bpc" }, "branch predictor", LOAD },
	{ { "node" }, "local memory node", LOAD | STORE | PREFETCH },
};

/* The second spelling is the plural. */
static const struct cache_part operations[] = {
	{ { "load", "loads", "read" }, "Loads", 0 },
	{ { "store", "stores", "write" }, "Stores", 0 },
	{ { "prefetch", "prefetches", "speculative-read", "speculative-load" }, "Prefetches", 0 },
};

static const struct cache_part results[] = {
	{ { "refs", "Reference", "ops", "access" }, "reach", 0 },
	{ { "misses", "miss" }, "miss", 0 },
};

struct cache_event {
	uint64_t cache, operation, result;
};

static struct cache_event cache_event_of(uint64_t config)
{
	return (struct cache_event){ config & 0xff, config >> 8 & 0xff, config >> 16 };
}

static uint64_t cache_config(struct cache_event event)
{
	return event.cache | event.operation << 8 | event.result << 16;
}

static bool cache_event_exists(struct cache_event event)
{
	return event.cache < COUNT_OF(caches) && event.operation < COUNT_OF(operations) &&
	       event.result < COUNT_OF(results) &&
	       caches[event.cache].operations & BIT(event.operation);
}

/* Takes a spelling off the front, with the hyphen that joins it to more. */
static bool take_part(struct slice *rest, const struct cache_part *parts, size_t count,
		      uint64_t *index)
{
	for (size_t i = 0; i < count * SPELLINGS; i++) {
		const char *spelling = parts[i / SPELLINGS].spellings[i % SPELLINGS];
		const size_t length = spelling ? strlen(spelling) : 0;

		if (!length || length > rest->length ||
		    strncasecmp(rest->chars, spelling, length) != 0)
			continue;

		const bool more = length + 1 < rest->length && rest->chars[length] == '-';

		if (more || length == rest->length) {
			*rest = (struct slice){ rest->chars + length + more,
						rest->length - length - more };
			*index = i / SPELLINGS;
			return true;
		}
	}
	return false;
}

static bool find_cache_event(struct slice name, struct builtin *builtin)
{
	struct cache_event event = { 0 };

	if (!take_part(&name, caches, COUNT_OF(caches), &event.cache))
		return false;
	take_part(&name, operations, COUNT_OF(operations), &event.operation);
	take_part(&name, results, COUNT_OF(results), &event.result);
	*builtin = (struct builtin){ PERF_TYPE_HW_CACHE, cache_config(event) };
	return !name.length && cache_event_exists(event);
}

bool builtin_find(struct slice name, struct builtin *builtin)
{
	for (const struct family *family = families; family->events; family++) {
		for (size_t config = 0; config < family->count; config++) {
			const struct simple_event *event = &family->events[config];

			if ((event->name && slice_equals_any_case(name, event->name)) ||
			    (event->alias && slice_equals_any_case(name, event->alias))) {
				*builtin = (struct builtin){ family->type, config };
				return true;
			}
		}
	}
	return find_cache_event(name, builtin);
}

static const struct family *family_of(uint32_t type)
{
	for (size_t i = 0; i < COUNT_OF(families); i++)
		if (families[i].type == type)
			return &families[i];
	return NULL;
}

bool builtin_add_name(struct builtin builtin, struct text *text)
{
	const struct family *family = family_of(builtin.type);
	const struct cache_event event = cache_event_of(builtin.config);

	if (builtin.type == PERF_TYPE_HW_CACHE && cache_event_exists(event)) {
		const bool misses = event.result == PERF_COUNT_HW_CACHE_RESULT_MISS;

		text_printf(text, "%s-%s%s", caches[event.cache].spellings[0],
			    operations[event.operation].spellings[!misses],
			    misses ? "-misses" : "");
		return true;
	}
	if (!family || builtin.config >= family->count || !family->events[builtin.config].name)
		return false;
	text_add(text, family->events[builtin.config].name);
	return true;
}

static const char *description_of(struct builtin builtin, struct slice name, struct arena *arena)
{
	if (builtin.type == PERF_TYPE_HW_CACHE) {
		const struct cache_event event = cache_event_of(builtin.config);

		return arena_printf(
			arena, "%s that %s the %s", operations[event.operation].description,
			results[event.result].description, caches[event.cache].description);
	}

	const struct simple_event *event = &family_of(builtin.type)->events[builtin.config];

	if (!event->alias)
		return event->description;
	return arena_printf(arena, "%s; the same as %s", event->description,
			    slice_equals_any_case(name, event->name) ? event->alias : event->name);
}

struct error *builtin_describe(struct builtin builtin, struct slice name, struct arena *arena,
			       struct named_event *event)
{
	const struct family *family = family_of(builtin.type);

	*event = (struct named_event){
		.name = arena_string(arena, name.chars, name.length),
		.terms = arena_printf(arena, builtin.config < 10 ? "%s=%" PRIu64 : "%s=%#" PRIx64,
				      family->term, builtin.config),
		.topic = family->topic,
		.description = description_of(builtin, name, arena),
		.origin = is_generic_type(builtin.type) ? ORIGIN_LEGACY : ORIGIN_BUILT_IN,
	};
	if (builtin.type == PERF_TYPE_SOFTWARE && builtin.config <= PERF_COUNT_SW_TASK_CLOCK) {
		event->unit = "msec";
		event->scale = 1e-6;
	}
	if (builtin.type == PMU_TYPE_TOOL && builtin.config <= TOOL_SYSTEM_TIME)
		event->unit = "ns";
	return event->name && event->terms && event->description ? NULL : &error_no_memory;
}

static struct error *list_one(struct builtin builtin, struct slice name, struct arena *arena,
			      struct named_events *events)
{
	struct named_event event;

	TRY(builtin_describe(builtin, name, arena, &event));
	return vector_push(events, event);
}

static struct error *list_cache_events(struct arena *arena, struct named_events *events)
{
	const size_t per_cache = COUNT_OF(operations) * COUNT_OF(results);
	AUTO_TEXT name = { 0 };

	for (size_t i = 0; i < COUNT_OF(caches) * per_cache; i++) {
		const struct cache_event event = { i / per_cache, i % per_cache / COUNT_OF(results),
						   i % COUNT_OF(results) };
		const struct builtin builtin = { PERF_TYPE_HW_CACHE, cache_config(event) };

		name.length = 0;
		if (builtin_add_name(builtin, &name))
			TRY(list_one(builtin, slice_of(text_string(&name)), arena, events));
	}
	return text_status(&name);
}

struct error *builtin_list(uint32_t type, struct arena *arena, struct named_events *events)
{
	const struct family *family = family_of(type);

	if (type == PERF_TYPE_HW_CACHE)
		return list_cache_events(arena, events);
	for (size_t config = 0; family && config < family->count; config++) {
		const struct simple_event *event = &family->events[config];
		const struct builtin builtin = { type, config };

		if (event->name)
			TRY(list_one(builtin, slice_of(event->name), arena, events));
		if (event->alias)
			TRY(list_one(builtin, slice_of(event->alias), arena, events));
	}
	return NULL;
}
