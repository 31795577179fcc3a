/*
 * Numbered ranges of addresses, which may nest and overlap in any way. Of those that hold an
 * address, the one with the highest number wins. Zeroed means empty.
 */
#pragma once

#include "base/vector.h"

struct mapped_range {
	uint64_t start, end;
	uint32_t number;
	uint32_t outer; /* one more than the index of the last range that is open at its start */
};

struct range_map {
	VECTOR(struct mapped_range) ranges;
	uint64_t floor; /* ranges that start below it are dropped, like empty ones */
};

FALLIBLE range_map_add(struct range_map *map, uint64_t start, uint64_t end, size_t number);
/* Between the last range and the first lookup. */
void range_map_finish(struct range_map *map);
bool range_map_find(const struct range_map *map, uint64_t address, uint32_t *number);
void range_map_deinit(struct range_map *map);
