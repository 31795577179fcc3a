#include "views/stat_sites.h"

#include <inttypes.h>

static int compare_sites(const void *left, const void *right)
{
	const struct site *a = left, *b = right;

	if (a->event != b->event)
		return COMPARE(a->event, b->event);
	return a->thread != b->thread ? COMPARE(a->thread, b->thread) : COMPARE(a->cpu, b->cpu);
}

struct error *stat_add_sites(struct text *out, const struct counts *counts, bool with_heading)
{
	AUTO_VECTOR(struct site) sorted = { 0 };

	vector_for_each(site, &counts->sites)
		TRY(vector_push(&sorted, *site));
	vector_sort(&sorted, compare_sites);
	if (with_heading)
		text_printf(out, "%3s %8s %15s %15s %15s %15s %s\n", "CPU", "THREAD", "VAL", "ENA",
			    "RUN", "TIME", "EVENT");
	vector_for_each(site, &sorted) {
		const int32_t tid = counts->threads.count
					    ? (int32_t)counts->threads.items[site->thread].tid
					    : -1;

		text_printf(out,
			    "%3" PRId32 " %8" PRId32 " %15" PRIu64 " %15" PRIu64 " %15" PRIu64
			    " %15" PRIu64 " ",
			    site->cpu, tid, site->count.value, site->count.enabled,
			    site->count.running, counts->time);
		text_add_name(out, counts->events.items[site->event].name, 0);
		text_add_char(out, '\n');
	}
	return text_status(out);
}
