#include "records/counts.h"

#include <math.h>

void counts_deinit(struct counts *counts)
{
	vector_deinit(&counts->events);
	vector_deinit(&counts->sites);
	vector_deinit(&counts->threads);
	id_set_deinit(&counts->cpus);
	arena_deinit(&counts->arena);
	*counts = (struct counts){ 0 };
}

static uint64_t growth(uint64_t before, uint64_t now)
{
	return now - MIN(before, now);
}

struct count baseline_gain(const struct baseline *baseline, const struct counts *counts,
			   size_t site)
{
	const struct count before =
		site < baseline->count ? baseline->items[site] : (struct count){ 0 };
	const struct count now = counts->sites.items[site].count;
	const bool is_level = counts->events.items[counts->sites.items[site].event].is_level;

	return (struct count){ is_level ? now.value : growth(before.value, now.value),
			       growth(before.enabled, now.enabled),
			       growth(before.running, now.running) };
}

struct error *baseline_advance(struct baseline *baseline, const struct counts *counts)
{
	baseline->count = 0;
	vector_for_each(site, &counts->sites)
		TRY(vector_push(baseline, site->count));
	return NULL;
}

double count_estimate(struct count count)
{
	if (!count.running || count.running >= count.enabled)
		return (double)count.value;
	return floor((double)count.value * (double)count.enabled / (double)count.running);
}
