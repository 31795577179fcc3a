#include "pmu/catalog.h"

#include "pmu/builtin.h"
#include "pmu/vendor.h"

static bool counts_type(const struct pmu *pmu, uint32_t type)
{
	if (is_generic_type(type))
		return pmu->is_core;
	return strcmp(pmu->name, type == PMU_TYPE_TOOL ? "tool" : "software") == 0;
}

static struct error *find_in_kernel(struct pmu *pmu, struct slice name, struct arena *arena,
				    struct named_event *event)
{
	const struct named_event *in_sysfs;
	struct builtin builtin;

	TRY(pmu_find_event(pmu, name, &in_sysfs));
	if (in_sysfs)
		*event = *in_sysfs;
	else if (builtin_find(name, &builtin) && counts_type(pmu, builtin.type))
		return builtin_describe(builtin, name, arena, event);
	return NULL;
}

struct error *catalog_find(struct pmus *pmus, struct pmu *pmu, struct slice name,
			   enum event_sources sources, struct arena *arena,
			   struct named_event *event)
{
	*event = (struct named_event){ 0 };
	if (sources & FROM_KERNEL)
		TRY(find_in_kernel(pmu, name, arena, event));
	return sources & FROM_VENDOR && !event->name ? vendor_find_event(pmus, pmu, name, event)
						     : NULL;
}

static struct error *list_in_kernel(struct pmu *pmu, struct arena *arena,
				    struct named_events *events)
{
	static const uint32_t types[] = { PERF_TYPE_HARDWARE, PERF_TYPE_HW_CACHE,
					  PERF_TYPE_SOFTWARE, PMU_TYPE_TOOL };
	const struct named_events *in_sysfs;

	TRY(pmu_events(pmu, &in_sysfs));
	vector_for_each(event, in_sysfs)
		TRY(vector_push(events, *event));
	for (size_t i = 0; i < COUNT_OF(types); i++)
		if (counts_type(pmu, types[i]))
			TRY(builtin_list(types[i], arena, events));
	return NULL;
}

static struct error *drop_shadowed(struct pmu *pmu, size_t first, struct named_events *events)
{
	size_t kept = first;

	for (size_t i = first; i < events->count; i++) {
		const struct named_event *event = &events->items[i], *in_sysfs = NULL;

		if (event->origin != ORIGIN_SYSFS)
			TRY(pmu_find_event(pmu, slice_of(event->name), &in_sysfs));
		if (!in_sysfs)
			events->items[kept++] = *event;
	}
	events->count = kept;
	return NULL;
}

struct error *catalog_list(struct pmus *pmus, struct pmu *pmu, enum event_sources sources,
			   struct arena *arena, struct named_events *events)
{
	const size_t first = events->count;

	if (sources & FROM_KERNEL)
		TRY(list_in_kernel(pmu, arena, events));
	if (sources & FROM_VENDOR)
		TRY(vendor_list_events(pmus, pmu, events));
	return drop_shadowed(pmu, first, events);
}
