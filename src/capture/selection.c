#include "capture/selection.h"

#include "capture/cgroup_list.h"
#include "capture/counters.h"

enum audience {
	FOR_BOTH,
	FOR_THREADS,
	FOR_CPUS,
};

#define ALWAYS(name, metrics, audience)                    \
	{                                                  \
		name, metrics, 0, PRESENCE_SHOWN, audience \
	}
#define HARDWARE(detail, name, metrics)                                \
	{                                                              \
		name, metrics, detail, PRESENCE_IF_SUPPORTED, FOR_BOTH \
	}

/* In perf's order. Each event is counted once and in no group, which needs the fewest counters. */
static const struct default_event {
	const char *name;
	const char *metrics; /* may be null */
	uint32_t detail;
	enum presence presence;
	enum audience audience;
} default_events[] = {
	ALWAYS("context-switches", "cs_per_second", FOR_BOTH),
	ALWAYS("cpu-clock", "CPUs_utilized", FOR_CPUS),
	ALWAYS("cpu-migrations", "migrations_per_second", FOR_BOTH),
	ALWAYS("page-faults", "page_faults_per_second", FOR_BOTH),
	ALWAYS("task-clock", "CPUs_utilized", FOR_THREADS),
	HARDWARE(1, "L1-dcache-load-misses", "l1d_miss_rate"),
	HARDWARE(1, "L1-dcache-loads", NULL),
	HARDWARE(3, "L1-dcache-prefetch-misses", "l1_prefetch_miss_rate"),
	HARDWARE(3, "L1-dcache-prefetches", NULL),
	HARDWARE(2, "L1-icache-load-misses", "l1i_miss_rate"),
	HARDWARE(2, "L1-icache-loads", NULL),
	HARDWARE(1, "LLC-load-misses", "llc_miss_rate"),
	HARDWARE(1, "LLC-loads", NULL),
	HARDWARE(0, "branch-misses", "branch_miss_rate"),
	HARDWARE(0, "branches", "branch_frequency"),
	/* If there is no PMU at all, this one row says so. */
	ALWAYS("cpu-cycles", "cycles_frequency", FOR_BOTH),
	HARDWARE(0, "instructions", "insn_per_cycle"),
	HARDWARE(0, "stalled-cycles-frontend",
		 "frontend_cycles_idle,stalled_cycles_per_instruction"),
	HARDWARE(0, "stalled-cycles-backend", "backend_cycles_idle"),
	HARDWARE(2, "dTLB-load-misses", "dtlb_miss_rate"),
	HARDWARE(2, "dTLB-loads", NULL),
	HARDWARE(2, "iTLB-load-misses", "itlb_miss_rate"),
	HARDWARE(2, "iTLB-loads", NULL),
	{ "duration_time", NULL, 0, PRESENCE_HIDDEN, FOR_BOTH },
};

struct selector {
	struct selection *selection;
	const struct selection_options *options;
	struct pmus *pmus;
	struct pmu *core;    /* the only kind to count on, or null */
	size_t next_cgroup;  /* the first event that no -G has come to */
	struct text metrics; /* each followed by a comma */
};

static void selector_deinit(struct selector *selector)
{
	text_deinit(&selector->metrics);
}

static struct error *find_core(struct selector *selector, const char *type)
{
	const struct pmu_list *cores;
	AUTO_TEXT known = { 0 };

	TRY(pmus_cores(selector->pmus, &cores));
	vector_for_each(core, cores) {
		struct slice name = slice_of((*core)->name);

		if (slice_equals(name, type) ||
		    (slice_skip(&name, "cpu_") && slice_equals(name, type)))
			selector->core = *core;
		text_printf(&known, "%s%s", known.length ? ", " : "", (*core)->name);
	}
	if (selector->core)
		return NULL;
	return error_set_hint(error_create("--cputype: there is no core PMU '%s'", type),
			      "this machine has %s", text_string(&known));
}

/* Catches up with the requests that `text` has added. A PMU that it names is never excluded. */
static struct error *adopt_requests(struct selector *selector, const char *text,
				    enum presence presence)
{
	struct selection *selection = selector->selection;

	while (selection->count < selection->requests.count) {
		const struct pmu *pmu = selection->requests.items[selection->count]->pmu;
		const bool is_excluded = selector->core && pmu->is_core && pmu != selector->core &&
					 !strstr(text, pmu->name);

		TRY(vector_push(selection,
				(struct selected){ .presence = is_excluded ? PRESENCE_EXCLUDED
									   : presence }));
	}
	return NULL;
}

static struct error *add_events(struct selector *selector, const char *text, enum presence presence)
{
	TRY(requests_parse(&selector->selection->requests, selector->pmus, text));
	return adopt_requests(selector, text, presence);
}

/* One name is for all the events that have none yet. Several go to them in turn. */
static struct error *assign_cgroups(struct selector *selector, const char *list)
{
	struct selection *selection = selector->selection;

	for (struct slice rest = slice_of(list), entry; slice_split(&rest, ",", &entry);) {
		const char *name =
			arena_string(&selection->requests.arena, entry.chars, entry.length);

		TRY(allocated(name));
		if (selector->next_cgroup == selection->count)
			return error_set_hint(
				error_create("-G: there is no event left for the cgroup '%s'",
					     name),
				"-G follows the -e that it is for; --for-each-cgroup counts all "
				"events in each cgroup");
		do
			selection->items[selector->next_cgroup++].cgroup = *name ? name : NULL;
		while (!strchr(list, ',') && selector->next_cgroup < selection->count);
	}
	return NULL;
}

static struct error *take_step(struct selector *selector, const struct selection_step *step)
{
	switch (step->kind) {
	case SELECT_EVENTS:
		return add_events(selector, step->text, PRESENCE_SHOWN);
	case SELECT_FILTER:
		return requests_add_filter(&selector->selection->requests, step->text);
	default:
		return assign_cgroups(selector, step->text);
	}
}

static struct error *add_default_events(struct selector *selector, uint32_t least_detail)
{
	const struct selection_options *options = selector->options;
	const enum audience other = options->metric.counts_cpus ? FOR_THREADS : FOR_CPUS;

	for (size_t i = 0; i < COUNT_OF(default_events); i++) {
		const struct default_event *event = &default_events[i];

		if (event->detail < least_detail || event->detail > options->detail ||
		    event->audience == other)
			continue;
		/* With -M, each metric gets its events in a group of their own. */
		if (!options->metrics)
			TRY(add_events(selector, event->name, event->presence));
		if (event->metrics)
			text_printf(&selector->metrics, "%s,", event->metrics);
	}
	return text_status(&selector->metrics);
}

static struct error *plan_metrics(struct selector *selector)
{
	struct selection *selection = selector->selection;
	struct metric_options options = selector->options->metric;

	if (selector->options->metrics)
		text_printf(&selector->metrics, "%s,", selector->options->metrics);
	else
		options.no_group = true;
	TRY(text_status(&selector->metrics));
	if (!selector->metrics.length)
		return NULL;
	selector->metrics.length--;
	TRY(metric_plan_create(selector->pmus, text_string(&selector->metrics), &options,
			       &selection->requests, &selection->plan));
	TRY(adopt_requests(selector, "", PRESENCE_SHOWN));
	/* A metric of constants alone still needs a row to stand in. */
	return selection->count ? NULL : add_events(selector, "duration_time", PRESENCE_SHOWN);
}

struct error *selection_init(struct selection *selection, const struct selection_options *options,
			     struct pmus *pmus)
{
	CLEANUP(selector_deinit) struct selector selector = { selection, options, .pmus = pmus };

	if (options->core_type)
		TRY(find_core(&selector, options->core_type));
	vector_for_each(step, &options->steps)
		TRY(take_step(&selector, step));
	if (options->each_cgroup && selector.next_cgroup)
		return error_create("-G and --for-each-cgroup both choose cgroups: use one");
	if (options->each_cgroup)
		TRY(error_add_context(cgroup_list_expand(options->each_cgroup,
							 &selection->requests.arena,
							 &selection->each_cgroup),
				      "--for-each-cgroup"));
	if (!options->nothing)
		TRY(add_default_events(&selector, selection->count || options->metrics));
	return plan_metrics(&selector);
}

void selection_deinit(struct selection *selection)
{
	metric_plan_destroy(selection->plan);
	vector_deinit(&selection->each_cgroup);
	vector_deinit(selection);
	requests_deinit(&selection->requests);
}

bool selection_has_cgroups(const struct selection *selection)
{
	vector_for_each(selected, selection)
		if (selected->cgroup)
			return true;
	return selection->each_cgroup.count;
}

bool selection_is_uncore(const struct selection *selection)
{
	bool has_uncore = false;

	vector_for_each(request, &selection->requests) {
		if (!is_uncore((*request)->pmu) && (*request)->tool != TOOL_DURATION_TIME)
			return false;
		has_uncore |= !(*request)->tool;
	}
	return has_uncore;
}
