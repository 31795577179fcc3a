#include "records/data_source.h"

/* Newer than some installed headers. */
enum {
	SNOOPX_SHIFT = 38,
	BLOCK_SHIFT = 40,
	HOPS_SHIFT = 43,
	HOPS_WITHIN_NODE = 1,
};

#define REMOTE_RAM (PERF_MEM_LVL_REM_RAM1 | PERF_MEM_LVL_REM_RAM2)
#define REMOTE_CACHE (PERF_MEM_LVL_REM_CCE1 | PERF_MEM_LVL_REM_CCE2)

static uint8_t field(uint64_t word, unsigned shift, unsigned width)
{
	return (uint8_t)(word >> shift & (BIT(width) - 1));
}

struct data_source data_source_decode(uint64_t word)
{
	return (struct data_source){
		.operation = field(word, PERF_MEM_OP_SHIFT, 5),
		.level_flags = (uint16_t)(word >> PERF_MEM_LVL_SHIFT & (BIT(14) - 1)),
		.level_number = field(word, PERF_MEM_LVLNUM_SHIFT, 4),
		.is_remote = field(word, PERF_MEM_REMOTE_SHIFT, 1),
		.hops = field(word, HOPS_SHIFT, 3),
		.snoop = (uint8_t)(field(word, PERF_MEM_SNOOP_SHIFT, 5) |
				   field(word, SNOOPX_SHIFT, 2) << 5),
		.lock = field(word, PERF_MEM_LOCK_SHIFT, 2),
		.tlb = field(word, PERF_MEM_TLB_SHIFT, 7),
		.blocked = field(word, BLOCK_SHIFT, 3),
	};
}

enum memory_level data_source_level(const struct data_source *source)
{
	static const enum memory_level by_number[16] = {
		LEVEL_UNKNOWN,	   LEVEL_L1,  LEVEL_L2,		 LEVEL_L3,
		LEVEL_OTHER_CACHE, LEVEL_L2,  LEVEL_OTHER_CACHE, LEVEL_L1,
		LEVEL_UNCACHED,	   LEVEL_RAM, LEVEL_IO,		 LEVEL_OTHER_CACHE,
		LEVEL_FILL_BUFFER, LEVEL_RAM, LEVEL_RAM,	 LEVEL_UNKNOWN,
	};
	static const uint16_t flags_of[] = {
		[LEVEL_L1] = PERF_MEM_LVL_L1,	    [LEVEL_FILL_BUFFER] = PERF_MEM_LVL_LFB,
		[LEVEL_L2] = PERF_MEM_LVL_L2,	    [LEVEL_L3] = PERF_MEM_LVL_L3,
		[LEVEL_OTHER_CACHE] = REMOTE_CACHE, [LEVEL_RAM] = PERF_MEM_LVL_LOC_RAM | REMOTE_RAM,
		[LEVEL_IO] = PERF_MEM_LVL_IO,	    [LEVEL_UNCACHED] = PERF_MEM_LVL_UNC,
	};
	enum memory_level level = LEVEL_UNCACHED;

	if (by_number[source->level_number] != LEVEL_UNKNOWN)
		return by_number[source->level_number];
	while (level != LEVEL_UNKNOWN && !(source->level_flags & flags_of[level]))
		level--;
	return level;
}

/*
 * POWER calls another core of the same node remote, with no flag for a remote level. Older AMD
 * CPUs name a remote cache beside the L3, when they cannot tell which of the two it was.
 */
bool data_source_is_remote(const struct data_source *source)
{
	if (source->level_flags & PERF_MEM_LVL_L3 && !source->is_remote)
		return false;
	if (source->hops == HOPS_WITHIN_NODE && !(source->level_flags & PERF_MEM_LVL_REM_CCE1))
		return false;
	return source->is_remote || source->level_flags & (REMOTE_RAM | REMOTE_CACHE);
}
