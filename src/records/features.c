#include "records/features.h"

const char *feature_name(enum feature feature)
{
	static const char *const names[FEATURE_COUNT] = {
		"RESERVED",
		"TRACING_DATA",
		"BUILD_ID",
		"HOSTNAME",
		"OSRELEASE",
		"VERSION",
		"ARCH",
		"NRCPUS",
		"CPUDESC",
		"CPUID",
		"TOTAL_MEM",
		"CMDLINE",
		"EVENT_DESC",
		"CPU_TOPOLOGY",
		"NUMA_TOPOLOGY",
		"BRANCH_STACK",
		"PMU_MAPPINGS",
		"GROUP_DESC",
		"AUXTRACE",
		"STAT",
		"CACHE",
		"SAMPLE_TIME",
		"MEM_TOPOLOGY",
		"CLOCKID",
		"DIR_FORMAT",
		"BPF_PROG_INFO",
		"BPF_BTF",
		"COMPRESSED",
		"CPU_PMU_CAPS",
		"CLOCK_DATA",
		"HYBRID_TOPOLOGY",
		"PMU_CAPS",
		"CPU_DOMAIN_INFO",
		"E_MACHINE",
		"CLN_SIZE",
	};

	return names[feature];
}

uint32_t features_branch_depth(const struct features *features)
{
	vector_for_each(cap, &features->caps)
		if (strcmp(cap->name, "branches") == 0)
			return (uint32_t)MIN(strtoul(cap->value, NULL, 10), UINT16_MAX);
	return 0;
}

const struct memory_node *features_find_memory(const struct features *features, uint64_t address)
{
	if (!features->memory_block_size)
		return NULL;

	const uint64_t block = address / features->memory_block_size;

	vector_for_each(node, &features->memory_nodes)
		if (block / 64 < node->word_count && node->words[block / 64] & BIT(block % 64))
			return node;
	return NULL;
}

void features_deinit(struct features *features)
{
	vector_deinit(&features->build_ids);
	vector_deinit(&features->command_line);
	vector_deinit(&features->topology.socket_siblings);
	vector_deinit(&features->topology.die_siblings);
	vector_deinit(&features->topology.thread_siblings);
	vector_deinit(&features->topology.cpus);
	vector_deinit(&features->numa_nodes);
	vector_deinit(&features->memory_nodes);
	vector_deinit(&features->pmus);
	vector_deinit(&features->trace_index);
	vector_deinit(&features->caches);
	vector_deinit(&features->hybrid_pmus);
	vector_deinit(&features->caps);
	arena_deinit(&features->arena);
}
