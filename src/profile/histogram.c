#include "profile/histogram.h"

#define NONE UINT32_MAX

/* What is needed only while the paths are being made. */
struct folding {
	const struct profile *profile;
	struct histogram *histogram;
	uint32_t *context_numbers, *site_numbers; /* by the profile's contexts and frames */
	struct keys contexts, codes, functions, sites;
	struct text identity;
	VECTOR(uint32_t) path;
};

static void folding_deinit(struct folding *folding)
{
	free(folding->context_numbers);
	free(folding->site_numbers);
	keys_deinit(&folding->contexts);
	keys_deinit(&folding->codes);
	keys_deinit(&folding->functions);
	keys_deinit(&folding->sites);
	text_deinit(&folding->identity);
	vector_deinit(&folding->path);
}

static struct error *number_identity(struct folding *folding, struct keys *keys, uint32_t *number)
{
	struct text *identity = &folding->identity;
	const size_t size = identity->length;
	const char *bytes = text_string(identity);

	identity->length = 0;
	TRY(text_status(identity));
	return keys_intern(keys, bytes, size, number);
}

/* By the keys of the code if the subject has a frame, and by the others if not. */
static struct error *number_subject(struct folding *folding, struct subject subject,
				    uint32_t *number)
{
	const struct histogram_query *query = &folding->histogram->query;
	const bool is_code = subject.frame;

	for (size_t i = 0; i < query->key_count; i++)
		if (sort_keys[query->keys[i]].is_of_code == is_code)
			sort_keys[query->keys[i]].identify(&folding->identity, subject);
	return number_identity(folding, is_code ? &folding->codes : &folding->contexts, number);
}

static struct error *number_context(struct folding *folding, const struct context *context,
				    uint32_t *number)
{
	struct histogram *histogram = folding->histogram;

	TRY(number_subject(folding, (struct subject){ .context = context }, number));
	return *number < histogram->contexts.count ? NULL
						   : vector_push(&histogram->contexts, context);
}

static bool is_accepted(const struct histogram_query *query, const struct frame *frame)
{
	return (frame->match.symbol || !query->hide_unresolved) &&
	       (!filter_has_code(query->filter) || filter_accepts_code(query->filter, frame->at));
}

static struct error *number_site(struct folding *folding, const struct frame *frame,
				 uint32_t *number)
{
	struct histogram *histogram = folding->histogram;
	struct site site = { .frame = frame, .code = NONE };

	frame_identify_function(&folding->identity, frame);
	TRY(number_identity(folding, &folding->functions, &site.function));
	if (site.function == histogram->functions.count)
		TRY(vector_push(&histogram->functions, frame));
	if (is_accepted(&histogram->query, frame))
		TRY(number_subject(folding, (struct subject){ .frame = frame }, &site.code));

	const uint32_t key[] = { site.function, site.code };

	TRY(keys_intern(&folding->sites, key, sizeof(key), number));
	return *number < histogram->sites.count ? NULL : vector_push(&histogram->sites, site);
}

static inline struct error *add_site(struct folding *folding, uint32_t frame)
{
	uint32_t *number = &folding->site_numbers[frame];

	if (unlikely(*number == NONE))
		TRY(number_site(folding, &folding->profile->frames.items[frame], number));
	return vector_push(&folding->path, *number);
}

static struct error *fold_stack(struct folding *folding, const struct stack *stack)
{
	struct histogram *histogram = folding->histogram;
	const struct context *context = &folding->profile->contexts.items[stack->context];
	const uint32_t event = context->event - histogram->query.first_event;
	uint32_t *context_number = &folding->context_numbers[stack->context];
	uint32_t number;

	if (event >= histogram->query.event_count)
		return NULL;
	if (*context_number == NONE)
		TRY(number_context(folding, context, context_number));
	folding->path.count = 0;
	TRY(vector_push(&folding->path, *context_number));
	TRY(vector_push(&folding->path, event));
	TRY(add_site(folding, stack->leaf));
	for (uint32_t i = 0; i < stack->depth; i++)
		TRY(add_site(folding, stack->callchain[i]));

	TRY(keys_intern(&histogram->paths, folding->path.items,
			folding->path.count * sizeof(uint32_t), &number));
	if (number == histogram->path_costs.count)
		return vector_push(&histogram->path_costs, stack->cost);
	cost_add(&histogram->path_costs.items[number], stack->cost);
	return NULL;
}

static uint32_t *allocate_unnumbered(size_t count)
{
	uint32_t *numbers = reallocarray(NULL, count + 1, sizeof(*numbers));

	return numbers ? memset(numbers, 0xff, count * sizeof(*numbers)) : NULL;
}

static struct error *fold_stacks(struct histogram *histogram, const struct profile *profile)
{
	CLEANUP(folding_deinit)
	struct folding folding = { .profile = profile, .histogram = histogram };

	TRY(allocated(folding.context_numbers = allocate_unnumbered(profile->contexts.count)));
	TRY(allocated(folding.site_numbers = allocate_unnumbered(profile->frames.count)));
	vector_for_each(stack, &profile->stacks)
		TRY(fold_stack(&folding, stack));
	return NULL;
}

/* Gives NONE if the site has no row, or if this path has met the row already. */
static struct error *visit_row(struct histogram *histogram, uint32_t path_number,
			       const struct path *path, uint32_t site_number, uint32_t *row)
{
	const struct site *site = &histogram->sites.items[site_number];
	const uint32_t key[] = { path->context, site->code };

	*row = NONE;
	if (site->code == NONE)
		return NULL;
	TRY(keys_intern(&histogram->row_numbers, key, sizeof(key), row));
	if (*row == histogram->rows.count) {
		TRY(vector_push(
			&histogram->rows,
			(struct subject){ histogram->contexts.items[path->context], site->frame }));
		TRY(vector_push(&histogram->last_paths, NONE));
		for (uint32_t event = 0; event < histogram->query.event_count; event++)
			TRY(vector_push(&histogram->costs, (struct row_cost){ 0 }));
	}
	if (histogram->last_paths.items[*row] == path_number)
		*row = NONE;
	else
		histogram->last_paths.items[*row] = path_number;
	return NULL;
}

static struct error *charge_rows(struct histogram *histogram, uint32_t number)
{
	const struct cost cost = histogram->path_costs.items[number];
	const size_t events = histogram->query.event_count;
	uint32_t depth, row;
	const struct path *path = histogram_path(histogram, number, &depth);

	TRY(visit_row(histogram, number, path, path->leaf, &row));
	if (row != NONE) {
		struct row_cost *sum = &histogram->costs.items[row * events + path->event];
		const uint16_t cpumode = histogram->sites.items[path->leaf].frame->cpumode;

		cost_add(&histogram->accepted.items[path->event], cost);
		cost_add(&sum->self, cost);
		sum->inclusive += cost.period;
		sum->kernel += cpumode == PERF_RECORD_MISC_KERNEL ? cost.period : 0;
		sum->user += cpumode == PERF_RECORD_MISC_USER ? cost.period : 0;
	}
	for (uint32_t i = 0; histogram->query.with_children && i < depth; i++) {
		TRY(visit_row(histogram, number, path, path->callchain[i], &row));
		if (row != NONE)
			histogram->costs.items[row * events + path->event].inclusive += cost.period;
	}
	return NULL;
}

struct error *histogram_create(const struct profile *profile, const struct histogram_query *query,
			       struct histogram **result)
{
	AUTO(histogram) *histogram = calloc(1, sizeof(*histogram));

	TRY(allocated(histogram));
	histogram->query = *query;
	for (uint32_t event = 0; event < query->event_count; event++)
		TRY(vector_push(&histogram->accepted, (struct cost){ 0 }));
	TRY(fold_stacks(histogram, profile));
	for (uint32_t path = 0; path < histogram->path_costs.count; path++)
		TRY(charge_rows(histogram, path));
	*result = TAKE(histogram);
	return NULL;
}

struct error *histogram_find_appearances(struct histogram *histogram, const bool *wanted,
					 bool outermost, struct appearances *lists)
{
	vector_for_each(last, &histogram->last_paths)
		*last = NONE;
	for (uint32_t number = 0; number < histogram->path_costs.count; number++) {
		uint32_t depth, row;
		const struct path *path = histogram_path(histogram, number, &depth);

		if (path->event != 0 || !depth)
			continue;
		TRY(visit_row(histogram, number, path, path->leaf, &row));
		if (row != NONE && wanted[row])
			TRY(vector_push(&lists[row], (struct appearance){ number, WHOLE_PATH }));
		for (uint32_t i = 0; histogram->query.with_children && i < depth; i++) {
			const uint32_t position = outermost ? depth - 1 - i : i;

			TRY(visit_row(histogram, number, path, path->callchain[position], &row));
			if (row != NONE && wanted[row])
				TRY(vector_push(&lists[row],
						(struct appearance){ number, position }));
		}
	}
	return NULL;
}

void histogram_destroy(struct histogram *histogram)
{
	if (!histogram)
		return;
	vector_deinit(&histogram->rows);
	vector_deinit(&histogram->costs);
	vector_deinit(&histogram->accepted);
	vector_deinit(&histogram->sites);
	vector_deinit(&histogram->functions);
	keys_deinit(&histogram->paths);
	vector_deinit(&histogram->path_costs);
	vector_deinit(&histogram->contexts);
	keys_deinit(&histogram->row_numbers);
	vector_deinit(&histogram->last_paths);
	free(histogram);
}
