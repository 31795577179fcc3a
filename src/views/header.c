#include "views/header.h"

#include <inttypes.h>

#include "views/attr_text.h"

struct page {
	struct text *out;
	const struct features *features;
	const struct events *events;
	size_t recorded_events;
	struct pmus *pmus;
};

/* A whole comment line. What it quotes from the recording cannot break out of it. */
#define LINE(page, ...)                                     \
	do {                                                \
		const size_t line_start = begin_line(page); \
		text_printf((page)->out, __VA_ARGS__);      \
		end_line(page, line_start);                 \
	} while (0)

static size_t begin_line(const struct page *page)
{
	text_add(page->out, "# ");
	return page->out->length;
}

static void end_line(const struct page *page, size_t start)
{
	text_defuse_from(page->out, start);
	text_add_char(page->out, '\n');
}

static void add_command_line(const struct page *page)
{
	const size_t line = begin_line(page);

	text_add(page->out, "cmdline : ");
	vector_for_each(word, &page->features->command_line) {
		for (const char *c = *word; *c; c++)
			text_printf(page->out, "%s%c", *c == '\'' ? "\\" : "", *c);
		text_add_char(page->out, ' ');
	}
	end_line(page, line);
}

static struct error *add_events(const struct page *page)
{
	for (size_t number = 0; number < page->recorded_events; number++) {
		const struct event *event = page->events->items[number];
		const size_t line = begin_line(page);

		text_printf(page->out, "event : name = %s, ", event->name);
		for (size_t i = 0; i < event->ids.count; i++)
			text_printf(page->out, "%s %" PRIu64, i ? "," : ", id = {",
				    event->ids.items[i]);
		text_add(page->out, event->ids.count ? " }, " : ", ");
		TRY(attr_text_add(page->out, ATTR_HEADER, &event->attr, page->pmus,
				  event->attr.type == PERF_TYPE_TRACEPOINT ? event->name : NULL));
		end_line(page, line);
	}
	return NULL;
}

static void add_topology(const struct page *page)
{
	const struct cpu_topology *topology = &page->features->topology;

	vector_for_each(cpus, &topology->socket_siblings)
		LINE(page, "sibling sockets : %s", *cpus);
	vector_for_each(cpus, &topology->die_siblings)
		LINE(page, "sibling dies    : %s", *cpus);
	vector_for_each(cpus, &topology->thread_siblings)
		LINE(page, "sibling threads : %s", *cpus);
	for (size_t cpu = 0; cpu < topology->cpus.count; cpu++) {
		const struct cpu_place *place = &topology->cpus.items[cpu];

		if (topology->die_siblings.count)
			LINE(page, "CPU %zu: Core ID %d, Die ID %d, Socket ID %d", cpu, place->core,
			     place->die, place->socket);
		else
			LINE(page, "CPU %zu: Core ID %d, Socket ID %d", cpu, place->core,
			     place->socket);
	}
	if (!topology->cpus.count)
		LINE(page, "Core ID and Socket ID information is not available");
}

static void add_numa_nodes(const struct page *page)
{
	vector_for_each(node, &page->features->numa_nodes) {
		LINE(page, "node%u meminfo  : total = %" PRIu64 " kB, free = %" PRIu64 " kB",
		     node->number, node->total_kib, node->free_kib);
		LINE(page, "node%u cpu list : %s", node->number, node->cpus);
	}
}

static void add_pmus(const struct page *page)
{
	const size_t line = begin_line(page);
	const char *separator = "";

	text_add(page->out,
		 page->features->pmus.count ? "pmu mappings: " : "pmu mappings: not available");
	vector_for_each(pmu, &page->features->pmus) {
		text_printf(page->out, "%s%s = %" PRIu32, separator, pmu->name, pmu->type);
		separator = ", ";
	}
	end_line(page, line);
}

static void add_groups(const struct page *page)
{
	vector_for_each(leader, page->events) {
		if ((*leader)->group_size < 2)
			continue;

		const size_t line = begin_line(page);

		text_printf(page->out, "group: %s",
			    (*leader)->group_name ? (*leader)->group_name : "");
		for (uint32_t i = 0; i < (*leader)->group_size; i++)
			text_printf(page->out, "%c%s", i ? ',' : '{', leader[i]->name);
		text_add_char(page->out, '}');
		end_line(page, line);
	}
}

static void add_caches(const struct page *page)
{
	LINE(page, "CPU cache info:");
	vector_for_each(cache, &page->features->caches)
		LINE(page, " L%u %-15s %8s [%s]", cache->level, cache->type, cache->size,
		     cache->cpus);
}

static void add_sample_times(const struct page *page)
{
	const uint64_t first = page->features->first_sample_time,
		       last = page->features->last_sample_time;

	LINE(page, "time of first sample : %" PRIu64 ".%06" PRIu64, first / NS_PER_S,
	     first % NS_PER_S / NS_PER_US);
	LINE(page, "time of last sample : %" PRIu64 ".%06" PRIu64, last / NS_PER_S,
	     last % NS_PER_S / NS_PER_US);
	LINE(page, "sample duration : %10.3f ms", (double)(last - first) / (double)NS_PER_MS);
}

/* Those of "cpu", or those of every other PMU. */
static void add_caps(const struct page *page, bool of_cpu)
{
	const char *pmu = NULL;
	size_t line = 0;

	vector_for_each(cap, &page->features->caps) {
		if ((strcmp(cap->pmu, "cpu") == 0) != of_cpu)
			continue;
		if (pmu && strcmp(pmu, cap->pmu) == 0) {
			text_add(page->out, ", ");
		} else {
			if (pmu)
				end_line(page, line);
			pmu = cap->pmu;
			line = begin_line(page);
			text_printf(page->out, "%s pmu capabilities: ", pmu);
		}
		text_printf(page->out, "%s=%s", cap->name, cap->value);
	}
	if (pmu)
		end_line(page, line);
	else if (of_cpu)
		LINE(page, "cpu pmu capabilities: not available");
}

static void add_clock(const struct page *page)
{
	static const char *const names[] = {
		[CLOCK_REALTIME] = "realtime",
		[CLOCK_MONOTONIC] = "monotonic",
		[CLOCK_MONOTONIC_RAW] = "monotonic_raw",
		[CLOCK_BOOTTIME] = "boottime",
		[CLOCK_TAI] = "tai",
	};
	const struct clock_reference *clock = &page->features->clock;
	const char *name = clock->clockid < COUNT_OF(names) && names[clock->clockid]
				   ? names[clock->clockid]
				   : "(not found)";
	const time_t seconds = (time_t)(clock->wall_ns / NS_PER_S);
	const uint64_t microseconds = clock->wall_ns % NS_PER_S / NS_PER_US;
	struct tm local = { 0 };
	char date[64] = "";

	localtime_r(&seconds, &local);
	strftime(date, sizeof(date), "%F %T", &local);
	LINE(page, "clockid: %s (%u)", name, clock->clockid);
	LINE(page,
	     "reference time: %s.%06" PRIu64 " = %jd.%06" PRIu64 " (TOD) = %" PRIu64 ".%09" PRIu64
	     " (%s)",
	     date, microseconds, (intmax_t)seconds, microseconds, clock->clock_ns / NS_PER_S,
	     clock->clock_ns % NS_PER_S, name);
}

static void add_machine_feature(const struct page *page, enum feature feature)
{
	const struct features *features = page->features;

	switch (feature) {
	case FEATURE_HOSTNAME:
		LINE(page, "hostname : %s", features->hostname);
		break;
	case FEATURE_OSRELEASE:
		LINE(page, "os release : %s", features->os_release);
		break;
	case FEATURE_ARCH:
		LINE(page, "arch : %s", features->arch);
		break;
	case FEATURE_NRCPUS:
		LINE(page, "nrcpus online : %u", features->cpus_online);
		LINE(page, "nrcpus avail : %u", features->cpus_available);
		break;
	case FEATURE_CPUDESC:
		LINE(page, "cpudesc : %s", features->cpu_description);
		break;
	case FEATURE_CPUID:
		LINE(page, "cpuid : %s", features->cpu_id);
		break;
	case FEATURE_TOTAL_MEM:
		LINE(page, "total memory : %" PRIu64 " kB", features->total_memory_kib);
		break;
	case FEATURE_CPU_TOPOLOGY:
		add_topology(page);
		break;
	case FEATURE_NUMA_TOPOLOGY:
		add_numa_nodes(page);
		break;
	case FEATURE_PMU_MAPPINGS:
		add_pmus(page);
		break;
	case FEATURE_CACHE:
		add_caches(page);
		break;
	case FEATURE_CPU_PMU_CAPS:
	case FEATURE_PMU_CAPS:
		add_caps(page, feature == FEATURE_CPU_PMU_CAPS);
		break;
	case FEATURE_HYBRID_TOPOLOGY:
		LINE(page, "hybrid cpu system:");
		vector_for_each(pmu, &features->hybrid_pmus)
			LINE(page, "%s cpu list : %s", pmu->name, pmu->cpus);
		break;
	case FEATURE_E_MACHINE:
		LINE(page, "e_machine : %u", features->elf_machine);
		LINE(page, "  e_flags : %u", features->elf_flags);
		break;
	case FEATURE_CLN_SIZE:
		LINE(page, "cacheline size: %u", features->cache_line_size);
		break;
	default:
		break;
	}
}

static struct error *add_feature(const struct page *page, enum feature feature)
{
	const struct features *features = page->features;

	switch (feature) {
	case FEATURE_VERSION:
		LINE(page, "perf version : %s", features->version);
		break;
	case FEATURE_CMDLINE:
		add_command_line(page);
		break;
	case FEATURE_EVENT_DESC:
		return add_events(page);
	case FEATURE_BRANCH_STACK:
		LINE(page, "contains samples with branch stack");
		break;
	case FEATURE_GROUP_DESC:
		add_groups(page);
		break;
	case FEATURE_AUXTRACE:
		LINE(page, "contains AUX area data (e.g. instruction trace)");
		break;
	case FEATURE_STAT:
		LINE(page, "contains stat data");
		break;
	case FEATURE_SAMPLE_TIME:
		add_sample_times(page);
		break;
	case FEATURE_CLOCKID:
		LINE(page, "clockid frequency: %" PRIu64 " MHz",
		     features->clock_resolution_ns * 1000);
		break;
	case FEATURE_DIR_FORMAT:
		LINE(page, "directory data version : %" PRIu64, features->directory_version);
		break;
	case FEATURE_COMPRESSED:
		LINE(page, "compressed : %s, level = %u, ratio = %u",
		     features->compression.type == 1 ? "Zstd" : "Unknown",
		     features->compression.level, features->compression.ratio);
		break;
	case FEATURE_CLOCK_DATA:
		add_clock(page);
		break;
	default:
		add_machine_feature(page, feature);
	}
	return NULL;
}

static void add_missing_features(const struct page *page)
{
	const size_t line = begin_line(page);

	text_add(page->out, "missing features: ");
	for (enum feature feature = FEATURE_TRACING_DATA; feature < FEATURE_COUNT; feature++)
		if (!features_have(page->features, feature))
			text_printf(page->out, "%s ", feature_name(feature));
	end_line(page, line);
}

struct error *header_add_text(struct text *out, const struct recording *recording,
			      struct pmus *pmus, bool in_full)
{
	const uint64_t lengthy = BIT(FEATURE_CPU_TOPOLOGY) | BIT(FEATURE_NUMA_TOPOLOGY) |
				 BIT(FEATURE_CACHE) | BIT(FEATURE_HYBRID_TOPOLOGY);
	const struct page *page = &(struct page){ out, &recording->features, &recording->events,
						  recording->recorded_events, pmus };
	char date[64];

	LINE(page, "========");
	text_printf(out, "# captured on    : %s",
		    ctime_r(&recording->modified, date) ? date : "\n");
	LINE(page, "header version : 1");
	LINE(page, "data offset    : %" PRIu64, recording->data.offset);
	LINE(page, "data size      : %" PRIu64, recording->data.size);
	LINE(page, "feat offset    : %" PRIu64, recording->data.offset + recording->data.size);
	for (enum feature feature = 0; feature < FEATURE_COUNT; feature++) {
		if (!features_have(page->features, feature))
			continue;
		if (lengthy & BIT(feature) && !in_full)
			LINE(page, "%s info available, use -I to display", feature_name(feature));
		else
			TRY(add_feature(page, feature));
	}
	if (!recording->is_pipe)
		add_missing_features(page);
	text_add(out, "# ========\n#\n");
	return NULL;
}
