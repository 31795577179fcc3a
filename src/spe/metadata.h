/*
 * What the recorder of an Arm SPE trace says about it, in a RECORD_AUXTRACE_INFO: which PMU made
 * it and, from version 2 on, the model of each CPU, on which the meaning of a data source depends.
 */
#pragma once

#include "base/text.h"
#include "records/record.h"

#define SPE_CPU_MAGIC UINT64_C(0x1010101010101010)
#define SPE_NO_PMU UINT64_MAX

enum {
	AUXTRACE_TYPE_ARM_SPE = 4,
	SPE_HEADER_WORDS = 4,
	SPE_CPU_PARAMETERS = 4,
};

struct spe_cpu {
	uint64_t number;
	uint64_t parameters; /* how many of the next four were recorded; ignored when encoding */
	uint64_t midr;
	uint64_t pmu_type; /* SPE_NO_PMU for a CPU without SPE */
	uint64_t min_interval;
	uint64_t event_filter; /* the event bits that the CPU implements */
};

/* Zeroed means empty. */
struct spe_metadata {
	uint64_t version;
	uint64_t pmu_type;
	uint64_t has_cpu_buffers;    /* only in version 1 */
	VECTOR(struct spe_cpu) cpus; /* from version 2 on */
};

/* Whether the record is a RECORD_AUXTRACE_INFO for SPE, and not for another kind of trace. */
bool spe_metadata_is_in(const struct record *record);
FALLIBLE spe_metadata_decode(const struct record *record, struct spe_metadata *metadata);
/* Appends the whole record, in version 2. Fails if there are more CPUs than a record holds. */
FALLIBLE spe_metadata_encode(struct text *out, const struct spe_metadata *metadata);
void spe_metadata_deinit(struct spe_metadata *metadata);
