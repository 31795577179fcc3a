/* The sections of a perf.data header. */
#include "records/encode.h"

enum {
	CACHE_VERSION = 1,
	CLOCK_DATA_VERSION = 1,
	MEM_TOPOLOGY_VERSION = 1,
	STRING_ALIGNMENT = 64, /* perf counts on it to tell how much of a section is left */
};

static void encode_count(struct text *out, size_t count)
{
	encode_u32(out, (uint32_t)count);
}

static void encode_string(struct text *out, const char *string)
{
	const size_t length = strlen(string), padded = align_up(length + 1, STRING_ALIGNMENT);

	encode_count(out, padded);
	text_add(out, string);
	text_repeat(out, '\0', padded - length);
}

static void encode_strings(struct text *out, const struct string_list *list)
{
	encode_count(out, list->count);
	vector_for_each(string, list)
		encode_string(out, *string);
}

static void encode_events(struct text *out, const struct events *events)
{
	const uint32_t attr_size = events_attr_size(events);

	encode_count(out, events->count);
	encode_u32(out, attr_size);
	vector_for_each(item, events) {
		const struct event *event = *item;

		attr_encode(out, &event->attr, attr_size);
		encode_count(out, event->ids.count);
		encode_string(out, event->name);
		text_add_bytes(out, event->ids.items, event->ids.count * sizeof(uint64_t));
	}
}

static size_t count_groups(const struct events *events)
{
	size_t count = 0;

	vector_for_each(event, events)
		count += (*event)->group_size > 1;
	return count;
}

static void encode_groups(struct text *out, const struct events *events)
{
	encode_count(out, count_groups(events));
	vector_for_each(item, events) {
		const struct event *event = *item;

		if (event->group_size <= 1)
			continue;
		encode_string(out, event->group_name ? event->group_name : ANONYMOUS_GROUP);
		encode_u32(out, event->index);
		encode_u32(out, event->group_size);
	}
}

/* The section has grown twice, which is why its parts are in this order. */
static void encode_topology(struct text *out, const struct cpu_topology *topology)
{
	encode_strings(out, &topology->socket_siblings);
	encode_strings(out, &topology->thread_siblings);
	vector_for_each(cpu, &topology->cpus) {
		encode_u32(out, (uint32_t)cpu->core);
		encode_u32(out, (uint32_t)cpu->socket);
	}
	if (!topology->die_siblings.count)
		return;
	encode_strings(out, &topology->die_siblings);
	vector_for_each(cpu, &topology->cpus)
		encode_u32(out, (uint32_t)cpu->die);
}

static void encode_numa_nodes(struct text *out, const struct features *features)
{
	encode_count(out, features->numa_nodes.count);
	vector_for_each(node, &features->numa_nodes) {
		encode_u32(out, node->number);
		encode_u64(out, node->total_kib);
		encode_u64(out, node->free_kib);
		encode_string(out, node->cpus);
	}
}

static void encode_memory_nodes(struct text *out, const struct features *features)
{
	encode_u64(out, MEM_TOPOLOGY_VERSION);
	encode_u64(out, features->memory_block_size);
	encode_u64(out, features->memory_nodes.count);
	vector_for_each(node, &features->memory_nodes) {
		encode_u64(out, node->number);
		encode_u64(out, node->word_count * 64);
		encode_u64(out, node->word_count * 64);
		text_add_bytes(out, node->words, node->word_count * sizeof(*node->words));
	}
}

static void encode_caches(struct text *out, const struct features *features)
{
	encode_u32(out, CACHE_VERSION);
	encode_count(out, features->caches.count);
	vector_for_each(cache, &features->caches) {
		encode_u32(out, cache->level);
		encode_u32(out, cache->line_size);
		encode_u32(out, cache->sets);
		encode_u32(out, cache->ways);
		encode_string(out, cache->type);
		encode_string(out, cache->size);
		encode_string(out, cache->cpus);
	}
}

static void encode_caps_of(struct text *out, const struct features *features, const char *pmu)
{
	size_t count = 0;

	vector_for_each(cap, &features->caps)
		count += strcmp(cap->pmu, pmu) == 0;
	encode_count(out, count);
	vector_for_each(cap, &features->caps) {
		if (strcmp(cap->pmu, pmu) == 0) {
			encode_string(out, cap->name);
			encode_string(out, cap->value);
		}
	}
}

static bool starts_other_pmu(const struct features *features, const struct recorded_cap *cap)
{
	return strcmp(cap->pmu, CORE_PMU) != 0 &&
	       (cap == features->caps.items || strcmp(cap->pmu, cap[-1].pmu) != 0);
}

static void encode_other_caps(struct text *out, const struct features *features)
{
	size_t count = 0;

	vector_for_each(cap, &features->caps)
		count += starts_other_pmu(features, cap);
	encode_count(out, count);
	vector_for_each(cap, &features->caps) {
		if (starts_other_pmu(features, cap)) {
			encode_caps_of(out, features, cap->pmu);
			encode_string(out, cap->pmu);
		}
	}
}

static void encode_machine_feature(struct text *out, enum feature feature,
				   const struct features *features)
{
	const char *const strings[FEATURE_COUNT] = {
		[FEATURE_HOSTNAME] = features->hostname,
		[FEATURE_OSRELEASE] = features->os_release,
		[FEATURE_VERSION] = features->version,
		[FEATURE_ARCH] = features->arch,
		[FEATURE_CPUDESC] = features->cpu_description,
		[FEATURE_CPUID] = features->cpu_id,
	};

	switch (feature) {
	case FEATURE_NRCPUS:
		encode_u32(out, features->cpus_available);
		encode_u32(out, features->cpus_online);
		break;
	case FEATURE_TOTAL_MEM:
		encode_u64(out, features->total_memory_kib);
		break;
	case FEATURE_CPU_TOPOLOGY:
		encode_topology(out, &features->topology);
		break;
	case FEATURE_NUMA_TOPOLOGY:
		encode_numa_nodes(out, features);
		break;
	case FEATURE_MEM_TOPOLOGY:
		encode_memory_nodes(out, features);
		break;
	case FEATURE_CACHE:
		encode_caches(out, features);
		break;
	case FEATURE_PMU_MAPPINGS:
		encode_count(out, features->pmus.count);
		vector_for_each(pmu, &features->pmus) {
			encode_u32(out, pmu->type);
			encode_string(out, pmu->name);
		}
		break;
	case FEATURE_HYBRID_TOPOLOGY:
		encode_count(out, features->hybrid_pmus.count);
		vector_for_each(pmu, &features->hybrid_pmus) {
			encode_string(out, pmu->name);
			encode_string(out, pmu->cpus);
		}
		break;
	case FEATURE_CPU_PMU_CAPS:
		encode_caps_of(out, features, CORE_PMU);
		break;
	case FEATURE_PMU_CAPS:
		encode_other_caps(out, features);
		break;
	default: /* a string, or one of those that say all by being there */
		if (strings[feature])
			encode_string(out, strings[feature]);
	}
}

void feature_encode(struct text *out, enum feature feature, const struct features *features,
		    const struct events *events)
{
	switch (feature) {
	case FEATURE_TRACING_DATA:
		text_add_bytes(out, features->tracing_data.chars, features->tracing_data.length);
		break;
	case FEATURE_BUILD_ID:
		vector_for_each(file, &features->build_ids)
			file_identity_encode(out, 0, file);
		break;
	case FEATURE_CMDLINE:
		encode_strings(out, &features->command_line);
		break;
	case FEATURE_EVENT_DESC:
		encode_events(out, events);
		break;
	case FEATURE_GROUP_DESC:
		encode_groups(out, events);
		break;
	case FEATURE_AUXTRACE:
		encode_u64(out, features->trace_index.count);
		text_add_bytes(out, features->trace_index.items,
			       features->trace_index.count * sizeof(struct section));
		break;
	case FEATURE_SAMPLE_TIME:
		encode_u64(out, features->first_sample_time);
		encode_u64(out, features->last_sample_time);
		break;
	case FEATURE_CLOCKID:
		encode_u64(out, features->clock_resolution_ns);
		break;
	case FEATURE_CLOCK_DATA:
		encode_u32(out, CLOCK_DATA_VERSION);
		encode_u32(out, features->clock.clockid);
		encode_u64(out, features->clock.wall_ns);
		encode_u64(out, features->clock.clock_ns);
		break;
	case FEATURE_COMPRESSED:
		text_add_bytes(out, &features->compression, sizeof(features->compression));
		break;
	default:
		encode_machine_feature(out, feature, features);
	}
}

uint64_t features_to_encode(const struct features *features, const struct events *events)
{
	return features->present | BIT(FEATURE_EVENT_DESC) |
	       (count_groups(events) ? BIT(FEATURE_GROUP_DESC) : 0);
}
