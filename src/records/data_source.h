/*
 * PERF_SAMPLE_DATA_SRC taken apart: what a memory access was, and where its data came from.
 *
 * The word names the level twice, as a set of flags and, from newer kernels, as a number. Analyses
 * should ask data_source_level(), which understands both.
 */
#pragma once

#include "records/abi.h"

/* These follow PERF_MEM_SNOOP_HITM in `snoop`. */
enum {
	SNOOP_FORWARD = 1 << 5,
	SNOOP_PEER = 1 << 6,
};

struct data_source {
	uint8_t operation;    /* PERF_MEM_OP_ flags */
	uint16_t level_flags; /* PERF_MEM_LVL_ */
	uint8_t level_number; /* PERF_MEM_LVLNUM_ */
	bool is_remote;
	uint8_t hops;
	uint8_t snoop;	 /* PERF_MEM_SNOOP_ flags, and the two above */
	uint8_t lock;	 /* PERF_MEM_LOCK_ */
	uint8_t tlb;	 /* PERF_MEM_TLB_ */
	uint8_t blocked; /* PERF_MEM_BLK_ */
};

/* From the nearest to the farthest. */
enum memory_level {
	LEVEL_UNKNOWN,
	LEVEL_L1,
	LEVEL_FILL_BUFFER, /* the line was already on its way to L1 */
	LEVEL_L2,
	LEVEL_L3,
	LEVEL_OTHER_CACHE,
	LEVEL_RAM, /* with persistent and CXL memory */
	LEVEL_IO,
	LEVEL_UNCACHED,
};

struct data_source data_source_decode(uint64_t word);

/* The level that the data came from, or that was missed if data_source_is_miss(). */
enum memory_level data_source_level(const struct data_source *source);

static inline bool data_source_is_miss(const struct data_source *source)
{
	return source->level_flags & PERF_MEM_LVL_MISS;
}

/* From beyond the core's own last-level cache and memory. The level may be unknown even so. */
bool data_source_is_remote(const struct data_source *source);
