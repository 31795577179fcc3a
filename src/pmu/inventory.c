#include "pmu/inventory.h"

#include <fnmatch.h>
#include <inttypes.h>

#include "pmu/catalog.h"
#include "pmu/syntax.h"
#include "pmu/terms.h"
#include "pmu/tracefs.h"

enum part {
	HARDWARE = 1 << 0,
	CACHE = 1 << 1,
	SOFTWARE = 1 << 2, /* and the tool's events */
	OF_PMUS = 1 << 3,  /* named by sysfs or the vendor */
	TRACEPOINTS = 1 << 4,
	SYNTAX = 1 << 5,
	GROUPS = 1 << 6,
	METRICS = 1 << 7,
	GROUPED_METRICS = 1 << 8,
	ALL_EVENTS = HARDWARE | CACHE | SOFTWARE | OF_PMUS | TRACEPOINTS,
};

static const struct {
	const char *word;
	uint32_t parts;
} categories[] = {
	{ "hw", HARDWARE },
	{ "hardware", HARDWARE },
	{ "sw", SOFTWARE },
	{ "software", SOFTWARE },
	{ "cache", CACHE },
	{ "hwcache", CACHE },
	{ "pmu", OF_PMUS | SOFTWARE },
	{ "tracepoint", TRACEPOINTS },
	{ "metric", METRICS },
	{ "metrics", METRICS },
	{ "metricgroup", GROUPS },
	{ "metricgroups", GROUPS },
};

struct survey {
	struct inventory *inventory;
	struct pmus *pmus;
	const struct inventory_options *options;
	uint32_t parts;
	const char *glob; /* may be null */
};

static bool matches(const struct survey *survey, const char *name)
{
	return !survey->glob || (name && fnmatch(survey->glob, name, FNM_CASEFOLD) == 0);
}

static bool wants_pmu(const struct survey *survey, const char *name)
{
	return !survey->options->pmu || pmu_name_matches(name, survey->options->pmu);
}

static struct error *add(const struct survey *survey, struct entry entry)
{
	if (matches(survey, entry.name) || matches(survey, entry.alias) ||
	    matches(survey, entry.topic))
		return vector_push(survey->inventory, entry);
	return NULL;
}

static int compare_text(const char *a, const char *b)
{
	return strcmp(a ? a : "", b ? b : "");
}

static int compare_entries(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;
	int order = compare_text(a->topic, b->topic);

	if (!order)
		order = COMPARE(a->kind, b->kind);
	/* Without a topic, the events of core PMUs come first. Only they have an alias. */
	if (!order)
		order = COMPARE(!a->alias, !b->alias);
	if (!order && !a->topic && a->kind == ENTRY_EVENT)
		order = strverscmp(a->pmu, b->pmu);
	if (!order)
		order = strcmp(a->name, b->name);
	return order ? order : compare_text(a->pmu, b->pmu);
}

/* Sorts the entries from `first` on, and drops repeats. */
static void tidy(struct inventory *inventory, size_t first)
{
	size_t kept = first + 1;

	if (inventory->count <= kept)
		return;
	qsort(inventory->items + first, inventory->count - first, sizeof(*inventory->items),
	      compare_entries);
	for (size_t i = kept; i < inventory->count; i++)
		if (compare_entries(&inventory->items[i], &inventory->items[kept - 1]) != 0)
			inventory->items[kept++] = inventory->items[i];
	inventory->count = kept;
}

static uint32_t parts_of(const struct pmu *pmu, const struct named_event *event)
{
	struct builtin builtin;
	uint32_t parts = event->origin == ORIGIN_LEGACY ? 0 : OF_PMUS;

	if (event->origin == ORIGIN_BUILT_IN)
		return SOFTWARE;
	/* Where sysfs has its own "instructions", that is the hardware event. */
	if (pmu->is_core && builtin_find(slice_of(event->name), &builtin))
		parts |= builtin.type == PERF_TYPE_HARDWARE ? HARDWARE : CACHE;
	return parts;
}

static struct error *is_wanted(const struct survey *survey, struct pmu *pmu,
			       const struct named_event *event, bool *wanted)
{
	struct resolver resolver = { .pmus = survey->pmus, .arena = &survey->inventory->arena };
	struct request request = { .pmu = pmu };

	*wanted = survey->parts & parts_of(pmu, event) &&
		  (survey->options->deprecated || !event->deprecated);
	if (!*wanted || event->origin != ORIGIN_LEGACY)
		return NULL;
	TRY(terms_apply(&resolver, event, slice_of(""), &request));
	*wanted = !pmu->is_assumed && pmus_support(survey->pmus, &request.attr);
	return NULL;
}

/* "cpu/NAME,umask=?/" */
static const char *full_name(struct arena *arena, const char *pmu, const struct named_event *event)
{
	AUTO_TEXT parameters = { 0 };
	struct term term;

	for (struct slice rest = slice_of(event->terms); syntax_next_term(&rest, &term);)
		if (slice_equals(term.value, "?"))
			text_printf(&parameters, ",%.*s=?", SLICE_ARGS(term.name));
	return parameters.failed ? NULL
				 : arena_printf(arena, "%s/%s%s/", pmu, event->name,
						text_string(&parameters));
}

static struct error *add_event(const struct survey *survey, const struct pmu *pmu,
			       const char *pmu_name, const struct named_event *event)
{
	struct arena *arena = &survey->inventory->arena;
	struct entry entry = {
		.kind = ENTRY_EVENT,
		.name = event->name,
		.pmu = pmu_name,
		.topic = event->topic,
		.description = event->description,
		.long_description = event->long_description,
		.encoding = arena_printf(arena, "%s/%s/", pmu_name, event->terms),
		.unit = event->unit,
		.scale = event->scale,
		.deprecated = event->deprecated,
	};

	TRY(allocated(entry.encoding));
	if (event->origin == ORIGIN_SYSFS) {
		const char **name = pmu->is_core ? &entry.alias : &entry.name;

		TRY(allocated(*name = full_name(arena, pmu_name, event)));
	}
	return add(survey, entry);
}

static struct error *add_events_from(const struct survey *survey, struct pmu *pmu, const char *name,
				     enum event_sources sources)
{
	CLEANUP(free_indirect) struct named_events events = { 0 };

	TRY(catalog_list(survey->pmus, pmu, sources, &survey->inventory->arena, &events));
	vector_for_each(event, &events) {
		bool wanted;

		TRY(is_wanted(survey, pmu, event, &wanted));
		if (wanted)
			TRY(add_event(survey, pmu, name, event));
	}
	return NULL;
}

static struct error *add_kernel_events(const struct survey *survey, struct pmu *pmu,
				       const char *name)
{
	return add_events_from(survey, pmu, name, FROM_KERNEL);
}

static struct error *add_vendor_events(const struct survey *survey, struct pmu *pmu,
				       const char *name)
{
	return add_events_from(survey, pmu, name, FROM_VENDOR);
}

/* "cpu/event=0..255,edge,.../modifier", with at most `most` terms. */
static const char *raw_syntax(struct arena *arena, const char *pmu,
			      const struct pmu_formats *formats, size_t most)
{
	AUTO_TEXT terms = { 0 };

	for (size_t i = 0; i < MIN(formats->count, most); i++) {
		const uint64_t maximum = pmu_format_maximum(&formats->items[i]);

		text_printf(&terms, "%s%s", i ? "," : "", formats->items[i].name);
		if (maximum > 1)
			text_printf(&terms, maximum < 1024 ? "=0..%" PRIu64 : "=0..%#" PRIx64,
				    maximum);
	}
	return terms.failed ? NULL
			    : arena_printf(arena, "%s/%s%s/modifier", pmu, text_string(&terms),
					   formats->count > most ? ",..." : "");
}

static struct error *add_raw_syntax(const struct survey *survey, struct pmu *pmu, const char *name)
{
	struct arena *arena = &survey->inventory->arena;
	struct entry entry = { .kind = ENTRY_RAW };
	const struct pmu_formats *formats;
	const struct pmu_caps *caps;

	if (pmu->is_assumed && pmu->is_core)
		return NULL;
	TRY(pmu_formats(pmu, &formats));
	TRY(pmu_caps(pmu, &caps));
	TRY(allocated(entry.name = raw_syntax(arena, name, formats, 3)));
	TRY(allocated(entry.encoding = raw_syntax(arena, name, formats, SIZE_MAX)));
	entry.caps = caps->count ? caps : NULL;
	return add(survey, entry);
}

/* Visits each wanted PMU, or one unit for all, under the name to show. */
static struct error *for_each_pmu(const struct survey *survey, bool every_unit,
				  struct error *(*visit)(const struct survey *survey,
							 struct pmu *pmu, const char *name))
{
	const struct pmu *previous = NULL;
	const struct pmu_list *all;

	TRY(pmus_all(survey->pmus, &all));
	vector_for_each(each, all) {
		struct pmu *pmu = *each;
		/* Free-running units each count something else. */
		const bool merge =
			!every_unit && !pmu->is_core && !strstr(pmu->name, "_free_running");
		const char *name = pmu->name;

		if (!wants_pmu(survey, name) ||
		    (merge && previous && pmu_same_family(previous, pmu)))
			continue;
		if (merge)
			TRY(allocated(name = arena_string(&survey->inventory->arena, name,
							  pmu_family_length(name))));
		TRY(visit(survey, pmu, name));
		previous = pmu;
	}
	return NULL;
}

static struct error *add_tracepoint(const struct survey *survey, const char *root,
				    struct tracepoint tracepoint)
{
	struct inventory *inventory = survey->inventory;
	const size_t before = inventory->count;
	const char *name =
		arena_printf(&inventory->arena, "%s:%s", tracepoint.system, tracepoint.name);
	uint64_t id;

	TRY(allocated(name));
	TRY(add(survey,
		(struct entry){ .kind = ENTRY_TRACEPOINT, .name = name, .pmu = "tracepoint" }));
	if (inventory->count == before)
		return NULL;

	struct entry *entry = vector_last(inventory);

	if (survey->options->tracepoint_ids) {
		TRY(tracefs_read_id(root, tracepoint, &id));
		TRY(allocated(entry->encoding = arena_printf(
				      &inventory->arena, "tracepoint/config=%#" PRIx64 "/", id)));
	}
	if (survey->options->tracepoint_fields)
		TRY(tracefs_describe(root, tracepoint, &inventory->arena,
				     &entry->long_description));
	return NULL;
}

static struct error *add_tracepoints(const struct survey *survey, const char *system,
				     const char *name)
{
	AUTO_TRACEPOINTS found = { 0 };
	const char *root;
	AUTO(error) *absent = tracefs_find(survey->pmus, &root);

	if (absent && (survey->parts == TRACEPOINTS || !absent->hint))
		return TAKE(absent);
	if (absent) {
		notice(pmus_options(survey->pmus)->notices, "tracepoints are left out: %s; %s",
		       absent->message, absent->hint);
		return NULL;
	}
	TRY(tracefs_match(root, system, name, &survey->inventory->arena, &found));
	vector_for_each(tracepoint, &found)
		TRY(add_tracepoint(survey, root, *tracepoint));
	return NULL;
}

static struct error *add_metric(const struct survey *survey, const struct metric *metric)
{
	struct entry entry = { .kind = ENTRY_METRIC,
			       .name = metric->name,
			       .pmu = metric->pmu,
			       .description = metric->description,
			       .long_description = metric->long_description,
			       .unit = metric->unit,
			       .scale = metric->scale,
			       .metric = metric };

	if (survey->parts & METRICS)
		return add(survey, entry);
	for (struct slice rest = slice_of(metric->groups), group;
	     slice_split(&rest, ";", &group);) {
		const char *name = group.length ? arena_string(&survey->inventory->arena,
							       group.chars, group.length)
						: "No_group";

		TRY(allocated(name));
		entry.kind = ENTRY_GROUPED_METRIC;
		entry.topic = name;
		if (survey->parts & GROUPED_METRICS)
			TRY(add(survey, entry));
		else if (group.length)
			TRY(add(survey, (struct entry){ .kind = ENTRY_GROUP, .name = name }));
	}
	return NULL;
}

static struct error *add_metrics(const struct survey *survey)
{
	struct inventory *inventory = survey->inventory;
	const size_t first = inventory->count;

	if (!inventory->metrics.count)
		TRY(metrics_list(survey->pmus, &inventory->metrics));
	vector_for_each(metric, &inventory->metrics)
		if (wants_pmu(survey, metric->pmu ? metric->pmu : "cpu"))
			TRY(add_metric(survey, metric));
	tidy(inventory, first);
	return NULL;
}

static struct error *add_syntax(const struct survey *survey)
{
	const bool everything = !survey->options->pmu;

	if (everything)
		TRY(add(survey, (struct entry){ .kind = ENTRY_RAW, .name = "rNNN" }));
	TRY(for_each_pmu(survey, survey->options->every_unit, add_raw_syntax));
	return everything ? add(survey, (struct entry){ .kind = ENTRY_BREAKPOINT,
							.name = "mem:<addr>[/len][:access]" })
			  : NULL;
}

static struct error *add_parts(const struct survey *survey)
{
	const size_t first = survey->inventory->count;

	if (survey->parts & ALL_EVENTS & ~(uint32_t)TRACEPOINTS)
		TRY(for_each_pmu(survey, survey->options->every_unit, add_kernel_events));
	if (survey->parts & OF_PMUS)
		TRY(for_each_pmu(survey, false, add_vendor_events));
	if (survey->parts & TRACEPOINTS && wants_pmu(survey, "tracepoint"))
		TRY(add_tracepoints(survey, "*", "*"));
	tidy(survey->inventory, first);
	if (survey->parts & SYNTAX)
		TRY(add_syntax(survey));
	return survey->parts & (GROUPS | METRICS | GROUPED_METRICS) ? add_metrics(survey) : NULL;
}

struct error *inventory_add(struct inventory *inventory, struct pmus *pmus,
			    const struct inventory_options *options, const char *word)
{
	struct survey survey = { inventory, pmus, options, ALL_EVENTS | GROUPED_METRICS, NULL };
	const char *colon = word ? strchr(word, ':') : NULL;

	if (!word) {
		survey.parts |= SYNTAX;
		return add_parts(&survey);
	}
	if (colon) {
		const char *system = arena_string(&inventory->arena, word, (size_t)(colon - word));

		TRY(allocated(system));
		survey.parts = TRACEPOINTS;
		return add_tracepoints(&survey, *system ? system : "*", colon[1] ? colon + 1 : "*");
	}
	for (size_t i = 0; i < COUNT_OF(categories); i++) {
		if (strcmp(word, categories[i].word) == 0) {
			survey.parts = categories[i].parts;
			return add_parts(&survey);
		}
	}
	TRY(allocated(survey.glob = arena_printf(&inventory->arena, "*%s*", word)));
	return add_parts(&survey);
}

void inventory_deinit(struct inventory *inventory)
{
	vector_deinit(inventory);
	vector_deinit(&inventory->metrics);
	arena_deinit(&inventory->arena);
}
