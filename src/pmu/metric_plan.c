#include "pmu/metric_plan.h"

#include <ctype.h>
#include <math.h>

#include "base/suggest.h"
#include "pmu/metric_events.h"

struct metric_plan {
	struct metric_options options;
	struct metrics known; /* the user's own come first, so that they win */
	struct binder binder;
	VECTOR(struct metric_use) uses;
	double *scratch; /* enough for the inputs and steps of any one formula */
};

/* One entry of the list. */
struct wish {
	struct slice name;
	size_t own; /* the index of its metric if it is an expression, or else SIZE_MAX */
};

struct wishes {
	VECTOR_MEMBERS(struct wish);
};

void metric_plan_destroy(struct metric_plan *plan)
{
	if (!plan)
		return;
	vector_for_each(use, &plan->uses) {
		formula_deinit(&use->formula);
		vector_deinit(&use->requests);
	}
	vector_deinit(&plan->uses);
	vector_deinit(&plan->known);
	binder_deinit(&plan->binder);
	free(plan->scratch);
	free(plan);
}

/* Commas within an expression are in brackets, between two '@', or after a backslash. */
static size_t entry_length(const char *list)
{
	size_t length = 0;
	bool in_terms = false;

	for (int depth = 0; list[length]; length++) {
		const char character = list[length];

		if (character == ',' && depth <= 0 && !in_terms)
			break;
		depth += (character == '(') - (character == ')');
		in_terms ^= character == '@';
		length += character == '\\' && list[length + 1];
	}
	return length;
}

static size_t name_length(struct slice entry)
{
	size_t length = 0;

	while (length < entry.length &&
	       (isalnum((unsigned char)entry.chars[length]) || strchr("_.", entry.chars[length])))
		length++;
	return length;
}

static struct error *add_wish(struct metric_plan *plan, struct slice entry, struct wishes *wishes)
{
	struct arena *arena = &plan->binder.arena;
	struct slice name = { entry.chars, name_length(entry) };
	struct slice rest =
		slice_trim((struct slice){ name.chars + name.length, entry.length - name.length });

	if (!entry.length)
		return error_create("the list of metrics has an empty entry");
	if (!rest.length)
		return vector_push(wishes, (struct wish){ name, SIZE_MAX });
	if (!name.length || !slice_skip(&rest, "="))
		name = rest = entry;
	rest = slice_trim(rest);

	const struct metric own = { .name = arena_string(arena, name.chars, name.length),
				    .expression = arena_string(arena, rest.chars, rest.length),
				    .groups = "",
				    .scale = 1 };

	if (!own.name || !own.expression)
		return &error_no_memory;
	vector_for_each(earlier, &plan->known)
		if (strcasecmp(earlier->name, own.name) == 0)
			return error_create("the metric '%s' is defined twice", own.name);
	TRY(vector_push(wishes, (struct wish){ name, plan->known.count }));
	return vector_push(&plan->known, own);
}

static bool uses_core(const struct formula *formula)
{
	vector_for_each(input, &formula->inputs)
		if ((*input)->requests.items[0]->pmu->is_core)
			return true;
	return false;
}

static bool is_planned(const struct metric_plan *plan, const struct metric *metric)
{
	vector_for_each(use, &plan->uses)
		if (use->planned.metric == metric)
			return true;
	return false;
}

/* On a hybrid machine, it is enough that one kind of core has the metric's events. */
static struct error *plan_metric(struct metric_plan *plan, const struct metric *metric)
{
	AUTO(error) *first_error = NULL;
	const struct pmu_list *cores;

	if (is_planned(plan, metric))
		return NULL;
	TRY(pmus_cores(plan->binder.pmus, &cores));
	TRY(vector_reserve(&plan->uses, cores->count));
	vector_for_each(core, cores) {
		struct metric_use use = { .planned.metric = metric };

		if (metric->pmu && strcmp(metric->pmu, (*core)->name) != 0)
			continue;

		AUTO(error) *error = formula_bind(&plan->binder, metric, *core, &use.formula);

		if (error) {
			formula_deinit(&use.formula);
			if (!first_error)
				first_error = TAKE(error);
			continue;
		}
		use.planned.core = cores->count > 1 && uses_core(&use.formula) ? *core : NULL;
		TRY(vector_push(&plan->uses, use));
		if (!use.planned.core)
			break;
	}
	return is_planned(plan, metric) ? NULL : TAKE(first_error);
}

static struct error *unknown_metric(struct metric_plan *plan, struct slice name)
{
	struct suggestion suggestion = { .typed = name };

	vector_for_each(metric, &plan->known) {
		suggestion_consider(&suggestion, metric->name);
		for (struct slice rest = slice_of(metric->groups), group;
		     slice_split(&rest, ";", &group);) {
			const char *copy =
				arena_string(&plan->binder.arena, group.chars, group.length);

			TRY(allocated(copy));
			suggestion_consider(&suggestion, copy);
		}
	}

	struct error *error = error_create("unknown metric or group '%.*s'", SLICE_ARGS(name));

	error = error_set_hint(error, "'brisk list metric' shows them%s",
			       pmus_options(plan->binder.pmus)->vendor_folder
				       ? ""
				       : "; Intel's and Arm's need --vendor-events FOLDER");
	return suggestion_attach(&suggestion, "", error);
}

static struct error *plan_group(struct metric_plan *plan, struct slice name)
{
	AUTO(error) *first_error = NULL;
	size_t planned = 0, left_out = 0;

	vector_for_each(metric, &plan->known) {
		if (!slice_equals(name, "all") && !metric_is_in_group(metric, name))
			continue;

		AUTO(error) *error = plan_metric(plan, metric);

		if (error == &error_no_memory)
			return error;
		planned += !error;
		left_out += error != NULL;
		if (!first_error)
			first_error = TAKE(error);
	}
	if (!planned)
		return first_error ? TAKE(first_error) : unknown_metric(plan, name);
	if (first_error)
		notice(pmus_options(plan->binder.pmus)->notices,
		       "leaving out %zu of the %zu metrics of '%.*s'; the first is %.*s", left_out,
		       planned + left_out, SLICE_ARGS(name),
		       (int)strcspn(first_error->message, "\n"), first_error->message);
	return NULL;
}

static struct error *plan_wish(struct metric_plan *plan, struct wish wish)
{
	bool is_metric = false;

	if (wish.own != SIZE_MAX)
		return plan_metric(plan, &plan->known.items[wish.own]);
	/* Each kind of core may have its own metric of the name. */
	vector_for_each(metric, &plan->known) {
		if (!slice_equals_any_case(wish.name, metric->name))
			continue;
		is_metric = true;
		TRY(plan_metric(plan, metric));
		if (!metric->pmu)
			break;
	}
	return is_metric ? NULL : plan_group(plan, wish.name);
}

static struct error *fill(struct metric_plan *plan, const char *list, struct requests *requests)
{
	CLEANUP(free_indirect) struct wishes wishes = { 0 };
	size_t room = 1;

	do {
		const struct slice entry = { list, entry_length(list) };

		TRY(add_wish(plan, slice_trim(entry), &wishes));
		list += entry.length;
	} while (*list++);
	TRY(metrics_list(plan->binder.pmus, &plan->known));
	vector_for_each(wish, &wishes)
		TRY(plan_wish(plan, *wish));
	vector_for_each(use, &plan->uses)
		room = MAX(room, use->formula.inputs.count + use->formula.steps.count);
	TRY(allocated(plan->scratch = calloc(room, sizeof(*plan->scratch))));
	return metric_events_place(&plan->binder, plan->uses.items, plan->uses.count, requests);
}

struct error *metric_plan_create(struct pmus *pmus, const char *list,
				 const struct metric_options *options, struct requests *requests,
				 struct metric_plan **plan)
{
	AUTO(metric_plan) *created = calloc(1, sizeof(*created));

	TRY(allocated(created));
	created->options = *options;
	created->binder = (struct binder){ .pmus = pmus,
					   .options = &created->options,
					   .known = &created->known,
					   .request_strings = &requests->arena };
	TRY(fill(created, list, requests));
	*plan = TAKE(created);
	return NULL;
}

size_t metric_plan_count(const struct metric_plan *plan)
{
	return plan->uses.count;
}

const struct planned_metric *metric_plan_at(const struct metric_plan *plan, size_t index)
{
	return &plan->uses.items[index].planned;
}

bool metric_plan_evaluate(struct metric_plan *plan, size_t index, const double *counts,
			  double *value)
{
	const struct metric_use *use = &plan->uses.items[index];
	const struct formula *formula = &use->formula;
	double *inputs = plan->scratch;

	for (size_t i = 0, next = 0; i < formula->inputs.count; i++) {
		inputs[i] = 0;
		for (size_t unit = 0; unit < formula->inputs.items[i]->requests.count; unit++)
			inputs[i] += counts[use->requests.items[next++]->index];
	}

	const double result = use->planned.metric->scale *
			      formula_evaluate(formula, inputs, inputs + formula->inputs.count);

	*value = isfinite(result) ? result : 0;
	return isfinite(result);
}
