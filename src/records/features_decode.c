#include "records/features_decode.h"

struct decoder {
	struct cursor bytes;
	struct features *features;
	struct events *events;
};

static uint32_t u32(struct decoder *in)
{
	return cursor_u32(&in->bytes);
}

static uint64_t u64(struct decoder *in)
{
	return cursor_u64(&in->bytes);
}

/* No item of any list is shorter than a word, so a count cannot outgrow its section. */
static size_t count(struct decoder *in)
{
	return cursor_count(&in->bytes, u32(in), sizeof(uint32_t));
}

static struct error *string_in(struct arena *arena, struct decoder *in, const char **copy)
{
	const struct slice text = cursor_text(&in->bytes, u32(in));

	return allocated(*copy = arena_string(arena, text.chars, text.length));
}

static struct error *string(struct decoder *in, const char **copy)
{
	return string_in(&in->features->arena, in, copy);
}

static struct error *string_list(struct decoder *in, struct string_list *list)
{
	for (size_t left = count(in); left; left--) {
		const char *item;

		TRY(string(in, &item));
		TRY(vector_push(list, item));
	}
	return NULL;
}

bool file_identity_decode(struct cursor *bytes, struct file_identity *identity, struct slice *path)
{
	cursor_u32(bytes);

	const uint16_t misc = cursor_u16(bytes), size = cursor_u16(bytes);
	struct cursor body = cursor_take(bytes, (uint64_t)size - RECORD_HEADER_SIZE);
	const int32_t pid = (int32_t)cursor_u32(&body);
	const uint8_t *id = cursor_bytes(&body, BUILD_ID_MAX_SIZE + 4);

	if (!id)
		return false;
	*identity = (struct file_identity){
		.build_id = build_id_from_bytes(
			id, misc & MISC_BUILD_ID_SIZE ? id[BUILD_ID_MAX_SIZE] : BUILD_ID_MAX_SIZE),
		.pid = pid,
		.cpumode = misc & PERF_RECORD_MISC_CPUMODE_MASK,
	};
	*path = cursor_text(&body, body.left);
	return true;
}

static struct error *decode_build_ids(struct decoder *in)
{
	while (in->bytes.left) {
		struct file_identity identity;
		struct slice path;

		if (!file_identity_decode(&in->bytes, &identity, &path))
			return error_create("an entry is too short");
		TRY(allocated(identity.path =
				      arena_string(&in->features->arena, path.chars, path.length)));
		TRY(vector_push(&in->features->build_ids, identity));
	}
	return NULL;
}

static struct error *decode_tracing_data(struct decoder *in)
{
	struct slice *data = &in->features->tracing_data;

	data->length = in->bytes.left;
	return allocated(data->chars =
				 arena_copy(&in->features->arena, in->bytes.next, data->length));
}

#define DEFINE_STRING_DECODER(field)                            \
	static struct error *decode_##field(struct decoder *in) \
	{                                                       \
		return string(in, &in->features->field);        \
	}
DEFINE_STRING_DECODER(hostname)
DEFINE_STRING_DECODER(os_release)
DEFINE_STRING_DECODER(version)
DEFINE_STRING_DECODER(arch)
DEFINE_STRING_DECODER(cpu_description)
DEFINE_STRING_DECODER(cpu_id)

static struct error *decode_command_line(struct decoder *in)
{
	return string_list(in, &in->features->command_line);
}

static struct error *decode_event_names(struct decoder *in)
{
	const size_t events = count(in);
	const uint32_t attr_size = u32(in);

	for (size_t i = 0; i < events; i++) {
		const char *name;

		cursor_bytes(&in->bytes, attr_size);

		const uint32_t ids = u32(in);

		TRY(string_in(&in->events->arena, in, &name));
		cursor_words(&in->bytes, ids);
		if (i < in->events->count && name[0] && !in->events->items[i]->name)
			in->events->items[i]->name = name;
	}
	return NULL;
}

static struct error *decode_groups(struct decoder *in)
{
	for (size_t left = count(in), first_free = 0; left; left--) {
		const char *name;

		TRY(string_in(&in->events->arena, in, &name));

		const uint32_t leader = u32(in), size = u32(in);

		if (leader < first_free || !size || (size_t)leader + size > in->events->count)
			return error_create("a group names events that the recording lacks");
		first_free = (size_t)leader + size;
		in->events->items[leader]->group_size = size;
		in->events->items[leader]->group_name = strcmp(name, ANONYMOUS_GROUP) ? name : NULL;
		for (size_t member = leader; member < first_free; member++)
			in->events->items[member]->leader = leader;
	}
	return NULL;
}

/* The section has grown twice, and older ones just end sooner. */
static struct error *decode_topology(struct decoder *in)
{
	struct cpu_topology *topology = &in->features->topology;

	TRY(string_list(in, &topology->socket_siblings));
	TRY(string_list(in, &topology->thread_siblings));
	if (in->bytes.left / 8 < in->features->cpus_available)
		return NULL;
	for (uint32_t cpu = 0; cpu < in->features->cpus_available; cpu++) {
		struct cpu_place place = { .core = (int32_t)u32(in), .die = -1 };

		place.socket = (int32_t)u32(in);
		TRY(vector_push(&topology->cpus, place));
	}
	if (in->bytes.left < 8)
		return NULL;
	TRY(string_list(in, &topology->die_siblings));
	vector_for_each(place, &topology->cpus)
		place->die = (int32_t)u32(in);
	return NULL;
}

static struct error *decode_numa_nodes(struct decoder *in)
{
	for (size_t left = count(in); left && !in->bytes.overrun; left--) {
		struct numa_node node = { .number = u32(in) };

		node.total_kib = u64(in);
		node.free_kib = u64(in);
		TRY(string(in, &node.cpus));
		TRY(vector_push(&in->features->numa_nodes, node));
	}
	return NULL;
}

static struct error *decode_memory_nodes(struct decoder *in)
{
	u64(in); /* the version */
	in->features->memory_block_size = u64(in);
	for (uint64_t left = u64(in); left && !in->bytes.overrun; left--) {
		struct memory_node node = { .number = u64(in) };

		u64(in); /* the number of bits, which comes twice */

		const uint64_t bits = u64(in);
		const struct words words = cursor_words(&in->bytes, bits / 64 + (bits % 64 != 0));

		TRY(allocated(node.words = arena_zeroed(&in->features->arena, words.count + 1,
							sizeof(*node.words))));
		for (; node.word_count < words.count; node.word_count++)
			node.words[node.word_count] = words_at(words, node.word_count);
		TRY(vector_push(&in->features->memory_nodes, node));
	}
	return NULL;
}

static struct error *decode_pmus(struct decoder *in)
{
	for (size_t left = count(in); left && !in->bytes.overrun; left--) {
		struct pmu_mapping pmu = { .type = u32(in) };

		TRY(string(in, &pmu.name));
		TRY(vector_push(&in->features->pmus, pmu));
	}
	return NULL;
}

static struct error *decode_caches(struct decoder *in)
{
	if (u32(in) != 1)
		return error_create("its version is unknown");
	for (size_t left = count(in); left && !in->bytes.overrun; left--) {
		struct cpu_cache cache = { .level = u32(in) };

		cache.line_size = u32(in);
		cache.sets = u32(in);
		cache.ways = u32(in);
		TRY(string(in, &cache.type));
		TRY(string(in, &cache.size));
		TRY(string(in, &cache.cpus));
		TRY(vector_push(&in->features->caches, cache));
	}
	return NULL;
}

static struct error *decode_hybrid_pmus(struct decoder *in)
{
	for (size_t left = count(in); left && !in->bytes.overrun; left--) {
		struct hybrid_pmu pmu;

		TRY(string(in, &pmu.name));
		TRY(string(in, &pmu.cpus));
		TRY(vector_push(&in->features->hybrid_pmus, pmu));
	}
	return NULL;
}

static struct error *decode_cpu_caps(struct decoder *in)
{
	for (size_t left = count(in); left && !in->bytes.overrun; left--) {
		struct recorded_cap cap = { .pmu = CORE_PMU };

		TRY(string(in, &cap.name));
		TRY(string(in, &cap.value));
		TRY(vector_push(&in->features->caps, cap));
	}
	return NULL;
}

/* Each PMU's name comes after its caps. */
static struct error *decode_pmu_caps(struct decoder *in)
{
	for (size_t left = count(in); left && !in->bytes.overrun; left--) {
		const size_t first = in->features->caps.count;
		const char *pmu;

		TRY(decode_cpu_caps(in));
		TRY(string(in, &pmu));
		for (size_t i = first; i < in->features->caps.count; i++)
			in->features->caps.items[i].pmu = pmu;
	}
	return NULL;
}

/* The features that are a few numbers. */
static void decode_numbers(enum feature feature, struct decoder *in, struct features *out)
{
	switch (feature) {
	case FEATURE_NRCPUS:
		out->cpus_available = u32(in);
		out->cpus_online = u32(in);
		break;
	case FEATURE_TOTAL_MEM:
		out->total_memory_kib = u64(in);
		break;
	case FEATURE_SAMPLE_TIME:
		out->first_sample_time = u64(in);
		out->last_sample_time = u64(in);
		break;
	case FEATURE_CLOCKID:
		out->clock_resolution_ns = u64(in);
		break;
	case FEATURE_DIR_FORMAT:
		out->directory_version = u64(in);
		break;
	case FEATURE_COMPRESSED:
		out->compression.version = u32(in);
		out->compression.type = u32(in);
		out->compression.level = u32(in);
		out->compression.ratio = u32(in);
		out->compression.ring_size = u32(in);
		break;
	case FEATURE_CLOCK_DATA:
		u32(in); /* the version */
		out->clock.clockid = u32(in);
		out->clock.wall_ns = u64(in);
		out->clock.clock_ns = u64(in);
		break;
	case FEATURE_E_MACHINE:
		out->elf_machine = u32(in);
		out->elf_flags = u32(in);
		break;
	case FEATURE_CLN_SIZE:
		out->cache_line_size = u32(in);
		break;
	default:
		break;
	}
}

static struct error *(*const decoders[FEATURE_COUNT])(struct decoder *in) = {
	[FEATURE_TRACING_DATA] = decode_tracing_data,
	[FEATURE_BUILD_ID] = decode_build_ids,
	[FEATURE_HOSTNAME] = decode_hostname,
	[FEATURE_OSRELEASE] = decode_os_release,
	[FEATURE_VERSION] = decode_version,
	[FEATURE_ARCH] = decode_arch,
	[FEATURE_CPUDESC] = decode_cpu_description,
	[FEATURE_CPUID] = decode_cpu_id,
	[FEATURE_CMDLINE] = decode_command_line,
	[FEATURE_EVENT_DESC] = decode_event_names,
	[FEATURE_CPU_TOPOLOGY] = decode_topology,
	[FEATURE_NUMA_TOPOLOGY] = decode_numa_nodes,
	[FEATURE_PMU_MAPPINGS] = decode_pmus,
	[FEATURE_GROUP_DESC] = decode_groups,
	[FEATURE_CACHE] = decode_caches,
	[FEATURE_MEM_TOPOLOGY] = decode_memory_nodes,
	[FEATURE_CPU_PMU_CAPS] = decode_cpu_caps,
	[FEATURE_HYBRID_TOPOLOGY] = decode_hybrid_pmus,
	[FEATURE_PMU_CAPS] = decode_pmu_caps,
};

bool feature_has_decoder(enum feature feature)
{
	const uint64_t unread = BIT(FEATURE_AUXTRACE) | BIT(FEATURE_BPF_PROG_INFO) |
				BIT(FEATURE_BPF_BTF) | BIT(FEATURE_CPU_DOMAIN_INFO);

	return !(unread & BIT(feature));
}

struct error *feature_decode(enum feature feature, struct cursor bytes, struct features *features,
			     struct events *events)
{
	struct decoder in = { bytes, features, events };

	if (decoders[feature])
		TRY(decoders[feature](&in));
	else
		decode_numbers(feature, &in, features);
	if (in.bytes.overrun)
		return error_create("it ends too soon");
	features->present |= BIT(feature);
	return NULL;
}
