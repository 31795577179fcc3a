/*
 * What differs between the CPUs that have SPE. Each family numbers the places that data can come
 * from in its own way; for other CPUs, the level is inferred from the cache events.
 */
#pragma once

#include "spe/metadata.h"
#include "spe/operation.h"

/* Zeroed means a CPU of which nothing is known. */
struct spe_model {
	const uint64_t *sources; /* parts of a perf_mem_data_src; 0 for a number without meaning */
	size_t source_count;
	bool reports_snoops;
	bool is_neoverse_n1;
};

/* `event_filter` is the PMU's cap of that name, or 0. */
struct spe_model spe_model_of_cpu(uint64_t midr, uint64_t event_filter);
/* `cpu` may be NO_ID. `cpu_id`, from the header, may be null; version 1 has nothing else. */
struct spe_model spe_model_of(const struct spe_metadata *metadata, uint32_t cpu,
			      const char *cpu_id);

/* The operation's perf_mem_data_src; 0 unless it is a load, a store or vector arithmetic. */
uint64_t spe_data_source(const struct spe_model *model, const struct spe_operation *operation);
