#include "object/range_map.h"

struct error *range_map_add(struct range_map *map, uint64_t start, uint64_t end, size_t number)
{
	if (start >= end || start < map->floor)
		return NULL;
	if (number > UINT32_MAX || map->ranges.count >= UINT32_MAX)
		return &error_no_memory;
	return vector_push(&map->ranges, (struct mapped_range){ start, end, (uint32_t)number, 0 });
}

static int compare_starts(const void *left, const void *right)
{
	const struct mapped_range *a = left, *b = right;

	return COMPARE(a->start, b->start);
}

static bool is_sorted(const struct range_map *map)
{
	for (size_t i = 1; i < map->ranges.count; i++)
		if (map->ranges.items[i - 1].start > map->ranges.items[i].start)
			return false;
	return true;
}

void range_map_finish(struct range_map *map)
{
	struct mapped_range *ranges = map->ranges.items;

	if (!is_sorted(map))
		vector_sort(&map->ranges, compare_starts);
	for (uint32_t i = 0; i < map->ranges.count; i++) {
		uint32_t outer = i;

		while (outer && ranges[outer - 1].end <= ranges[i].start)
			outer = ranges[outer - 1].outer;
		ranges[i].outer = outer;
	}
}

bool range_map_find(const struct range_map *map, uint64_t address, uint32_t *number)
{
	const struct mapped_range *ranges = map->ranges.items, *range = ranges;
	bool is_found = false;

	if (!map->ranges.count || address < range->start)
		return false;
	for (size_t count = map->ranges.count; count > 1; count -= count / 2)
		if (range[count / 2].start <= address)
			range += count / 2;
	for (; range; range = range->outer ? &ranges[range->outer - 1] : NULL) {
		if (address < range->end && (!is_found || range->number > *number)) {
			*number = range->number;
			is_found = true;
		}
	}
	return is_found;
}

void range_map_deinit(struct range_map *map)
{
	vector_deinit(&map->ranges);
}
