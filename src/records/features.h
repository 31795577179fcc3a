/*
 * What a recording says of itself and of the machine that made it: the optional sections of
 * the perf.data header, as values. EVENT_DESC and GROUP_DESC live in struct events.
 */
#pragma once

#include "base/arena.h"
#include "base/cursor.h"
#include "base/vector.h"
#include "records/build_id.h"
#include "records/events.h"

#define ANONYMOUS_GROUP "{anon_group}" /* the stored name of a group that has none */
#define CORE_PMU "cpu"

enum feature {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_ID,
	FEATURE_HOSTNAME,
	FEATURE_OSRELEASE,
	FEATURE_VERSION,
	FEATURE_ARCH,
	FEATURE_NRCPUS,
	FEATURE_CPUDESC,
	FEATURE_CPUID,
	FEATURE_TOTAL_MEM,
	FEATURE_CMDLINE,
	FEATURE_EVENT_DESC,
	FEATURE_CPU_TOPOLOGY,
	FEATURE_NUMA_TOPOLOGY,
	FEATURE_BRANCH_STACK,
	FEATURE_PMU_MAPPINGS,
	FEATURE_GROUP_DESC,
	FEATURE_AUXTRACE,
	FEATURE_STAT,
	FEATURE_CACHE,
	FEATURE_SAMPLE_TIME,
	FEATURE_MEM_TOPOLOGY,
	FEATURE_CLOCKID,
	FEATURE_DIR_FORMAT,
	FEATURE_BPF_PROG_INFO,
	FEATURE_BPF_BTF,
	FEATURE_COMPRESSED,
	FEATURE_CPU_PMU_CAPS,
	FEATURE_CLOCK_DATA,
	FEATURE_HYBRID_TOPOLOGY,
	FEATURE_PMU_CAPS,
	FEATURE_CPU_DOMAIN_INFO,
	FEATURE_E_MACHINE,
	FEATURE_CLN_SIZE,
	FEATURE_COUNT,
};

struct string_list {
	VECTOR_MEMBERS(const char *);
};

/* An entry of FEATURE_BUILD_ID, or a RECORD_BUILD_ID. */
struct file_identity {
	const char *path;
	struct build_id build_id;
	int32_t pid;	  /* of the guest, or -1 for the host */
	uint16_t cpumode; /* PERF_RECORD_MISC_KERNEL and so on */
};

struct cpu_place {
	int32_t core, die, socket;
};

struct cpu_topology {
	struct string_list socket_siblings, die_siblings, thread_siblings; /* CPU lists */
	VECTOR(struct cpu_place) cpus; /* one for each available CPU; none in old files */
};

struct numa_node {
	uint32_t number;
	uint64_t total_kib, free_kib;
	const char *cpus;
};

/* The physical memory of a NUMA node: bit N of the words is set if it has block N. */
struct memory_node {
	uint64_t number, word_count;
	uint64_t *words;
};

struct cpu_cache {
	uint32_t level, line_size, sets, ways;
	const char *type, *size, *cpus;
};

struct pmu_mapping {
	uint32_t type;
	const char *name;
};

/* The caps of one PMU are neighbours. Those of CORE_PMU are stored as FEATURE_CPU_PMU_CAPS. */
struct recorded_cap {
	const char *pmu, *name, *value;
};

struct hybrid_pmu {
	const char *name, *cpus;
};

struct compression_info {
	uint32_t version, type, level, ratio;
	uint32_t ring_size; /* perf's reader expects no record to unpack to more than this */
};

/* One instant, on the wall clock and on the clock of the samples. */
struct clock_reference {
	uint32_t clockid;
	uint64_t wall_ns, clock_ns;
};

/* Zeroed means that there are none. Strings live in the arena. */
struct features {
	uint64_t present; /* BIT(enum feature) */
	struct arena arena;

	struct slice tracing_data;
	VECTOR(struct file_identity) build_ids;
	const char *hostname, *os_release, *version, *arch, *cpu_description, *cpu_id;
	uint32_t cpus_available, cpus_online;
	uint64_t total_memory_kib;
	struct string_list command_line;
	struct cpu_topology topology;
	VECTOR(struct numa_node) numa_nodes;
	VECTOR(struct memory_node) memory_nodes;
	uint64_t memory_block_size;
	VECTOR(struct pmu_mapping) pmus;
	VECTOR(struct section) trace_index; /* only written: where each RECORD_AUXTRACE is */
	VECTOR(struct cpu_cache) caches;
	uint64_t first_sample_time, last_sample_time;
	uint64_t clock_resolution_ns;
	uint64_t directory_version;
	struct compression_info compression;
	struct clock_reference clock;
	VECTOR(struct hybrid_pmu) hybrid_pmus;
	VECTOR(struct recorded_cap) caps;
	uint32_t elf_machine, elf_flags;
	uint32_t cache_line_size;
};

static inline bool features_have(const struct features *features, enum feature feature)
{
	return features->present & BIT(feature);
}

/* "HOSTNAME" for FEATURE_HOSTNAME. */
const char *feature_name(enum feature feature);
/* How many branches the PMU keeps, by its caps; 0 if they do not say. */
uint32_t features_branch_depth(const struct features *features);
/* The NUMA node of a physical address, or null if the recording does not say. */
const struct memory_node *features_find_memory(const struct features *features, uint64_t address);
void features_deinit(struct features *features);
