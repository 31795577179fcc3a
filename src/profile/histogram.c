#include "profile/histogram.h"

#include "base/hash.h"

#define NONE UINT32_MAX

/* How a row is found. */
struct row_link {
	uint32_t context, code;
	const struct sum *last_path; /* so that recursion counts once */
};

/* What is needed only while the paths are being made. */
struct folding {
	const struct profile *profile;
	struct histogram *histogram;
	/* By the profile's contexts and frames: one more than the number, or 0 for none yet. */
	uint32_t *context_numbers, *site_numbers;
	struct keys contexts, codes, functions, sites;
	bool sites_are_functions; /* as in the usual report, which then needs only that table */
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
	return (frame_name(frame) || !query->hide_unresolved) &&
	       (!filter_has_code(query->filter) ||
		filter_accepts_code(query->filter, frame->at, frame_name(frame)));
}

static struct error *number_site(struct folding *folding, const struct frame *frame,
				 uint32_t *number)
{
	struct histogram *histogram = folding->histogram;
	const bool has_row =
		profile_is_of_branches(folding->profile) || is_accepted(&histogram->query, frame);
	struct site site = { .frame = frame, .code = NONE };

	frame_identify(&folding->identity, frame, histogram->query.grain);
	TRY(number_identity(folding, &folding->functions, &site.function));
	if (site.function == histogram->functions.count)
		TRY(vector_push(&histogram->functions, frame));
	if (folding->sites_are_functions) {
		*number = site.function;
		site.code = has_row ? site.function : NONE;
	} else {
		if (has_row)
			TRY(number_subject(folding, (struct subject){ .frame = frame },
					   &site.code));

		const struct {
			uint32_t function, code;
			struct step step;
		} key = { site.function, site.code, frame->step };

		histogram->has_steps |= frame->step.role != STEP_NONE;
		TRY(keys_intern(&folding->sites, &key, sizeof(key), number));
	}
	return *number < histogram->sites.count ? NULL : vector_push(&histogram->sites, site);
}

static bool are_sites_functions(const struct histogram_query *query, const struct profile *profile)
{
	bool has_symbol = false;

	for (size_t i = 0; i < query->key_count; i++) {
		const enum sort_key_id key = query->keys[i];

		if (sort_keys[key].is_of_code && key != KEY_SYMBOL && key != KEY_DSO)
			return false;
		has_symbol |= key == KEY_SYMBOL;
	}
	return has_symbol && query->grain == BY_FUNCTION && !(profile->query.needs & NEEDS_HISTORY);
}

static inline struct error *add_site(struct folding *folding, uint32_t frame)
{
	uint32_t *site = &folding->site_numbers[frame];

	if (unlikely(!*site)) {
		TRY(number_site(folding, &folding->profile->frames.items[frame], site));
		++*site;
	}
	return vector_push(&folding->path, *site - 1);
}

static bool is_unresolved(const struct profile *profile, const struct context *context,
			  const struct frame *leaf)
{
	return !leaf->match.symbol ||
	       (profile_is_of_branches(profile) && !context->detail->place->match.symbol);
}

static struct error *fold_stack(struct folding *folding, const struct sum *stack)
{
	struct histogram *histogram = folding->histogram;
	const struct context *context =
		&folding->profile->contexts.items[stack->words[STACK_CONTEXT]];
	const uint32_t event = context->event - histogram->query.first_event;

	uint32_t *context_number = &folding->context_numbers[stack->words[STACK_CONTEXT]];
	const struct frame *leaf = &folding->profile->frames.items[stack->words[STACK_LEAF]];

	if (histogram->query.hide_unresolved && is_unresolved(folding->profile, context, leaf)) {
		cost_add(&histogram->hidden[event], stack->cost);
		return NULL;
	}
	/* A branch passes the filter if either of its ends does. */
	if (profile_is_of_branches(folding->profile) && !is_accepted(&histogram->query, leaf) &&
	    !is_accepted(&histogram->query, context->detail->place))
		return NULL;
	if (!*context_number) {
		TRY(number_context(folding, context, context_number));
		++*context_number;
	}
	folding->path.count = 0;
	TRY(vector_push(&folding->path, *context_number - 1));
	TRY(vector_push(&folding->path, event));
	TRY(add_site(folding, stack->words[STACK_LEAF]));
	for (uint32_t word = STACK_CALLCHAIN; word < stack->length; word++) {
		const struct expansion expansion =
			profile_expansion(folding->profile, stack->words[word]);

		for (uint32_t i = 0; i < expansion.count; i++)
			TRY(add_site(folding, expansion.first + i));
	}
	return sums_add(&histogram->paths, folding->path.items, folding->path.count, stack->cost);
}

static struct error *fold_stacks(struct histogram *histogram, const struct profile *profile)
{
	CLEANUP(folding_deinit)
	struct folding folding = { .profile = profile,
				   .histogram = histogram,
				   .sites_are_functions =
					   are_sites_functions(&histogram->query, profile) };

	TRY(allocated(folding.context_numbers =
			      calloc(profile->contexts.count + 1, sizeof(uint32_t))));
	TRY(allocated(folding.site_numbers = calloc(profile->frames.count + 1, sizeof(uint32_t))));
	for (uint32_t event = 0; event < histogram->query.event_count; event++)
		vector_for_each(stack, &profile->stacks[histogram->query.first_event + event])
			TRY(fold_stack(&folding, *stack));
	sums_close(&histogram->paths);
	return NULL;
}

static struct error *add_row(struct histogram *histogram, struct row_link link,
			     const struct frame *frame)
{
	TRY(index_add(&histogram->rows_by_key, hash_pair(link.context, link.code),
		      histogram->rows.count));
	TRY(vector_push(&histogram->links, link));
	for (uint32_t event = 0; event < histogram->query.event_count; event++)
		TRY(vector_push(&histogram->costs, (struct row_cost){ 0 }));
	if (histogram->has_steps)
		TRY(vector_push(&histogram->steps, (struct step_tally){ 0 }));
	return vector_push(&histogram->rows,
			   (struct subject){ histogram->contexts.items[link.context], frame });
}

/* Gives NONE if that word of the path has no row, or if the path has met the row already. */
static inline struct error *visit_row(struct histogram *histogram, const struct sum *path,
				      uint32_t word, uint32_t *row)
{
	const struct site *site = &histogram->sites.items[path->words[word]];
	const struct row_link wanted = { path->words[PATH_CONTEXT], site->code, path };
	struct probe probe =
		index_probe(&histogram->rows_by_key, hash_pair(wanted.context, wanted.code));

	*row = NONE;
	if (site->code == NONE)
		return NULL;
	for (uint32_t number; probe_next(&probe, &number);) {
		struct row_link *link = &histogram->links.items[number];

		if (link->context == wanted.context && link->code == wanted.code) {
			*row = link->last_path == path ? NONE : number;
			link->last_path = path;
			return NULL;
		}
	}
	*row = (uint32_t)histogram->rows.count;
	return add_row(histogram, wanted, site->frame);
}

static void charge_steps(struct histogram *histogram, const struct sum *path, uint32_t row)
{
	for (uint32_t word = PATH_CALLCHAIN; word < path->length; word++)
		step_tally_add(&histogram->steps.items[row],
			       &histogram->sites.items[path->words[word]].frame->step,
			       path->cost.samples);
}

static struct error *charge_rows(struct histogram *histogram, const struct sum *path)
{
	const struct cost cost = path->cost;
	const size_t events = histogram->query.event_count, event = path->words[PATH_EVENT];
	uint32_t row;

	TRY(visit_row(histogram, path, PATH_LEAF, &row));

	bool is_counted = row != NONE;

	if (is_counted) {
		struct row_cost *sum = &histogram->costs.items[row * events + event];
		const uint16_t cpumode =
			histogram->sites.items[path->words[PATH_LEAF]].frame->cpumode;

		if (histogram->has_steps)
			charge_steps(histogram, path, row);
		cost_add(&sum->self, cost);
		sum->inclusive = add_saturating(sum->inclusive, cost.period);
		sum->height = MAX(sum->height, path->length - PATH_CALLCHAIN);
		sum->kernel = add_saturating(sum->kernel,
					     cpumode == PERF_RECORD_MISC_KERNEL ? cost.period : 0);
		sum->user = add_saturating(sum->user,
					   cpumode == PERF_RECORD_MISC_USER ? cost.period : 0);
	}
	for (uint32_t height = histogram->query.with_children ? path->length - PATH_CALLCHAIN : 0;
	     height; height--) {
		TRY(visit_row(histogram, path, PATH_LEAF + height, &row));
		if (row == NONE)
			continue;

		struct row_cost *sum = &histogram->costs.items[row * events + event];

		sum->inclusive = add_saturating(sum->inclusive, cost.period);
		sum->height = MAX(sum->height, height);
		is_counted = true;
	}
	if (is_counted)
		cost_add(&histogram->accepted[event], cost);
	return NULL;
}

struct error *histogram_create(const struct profile *profile, const struct histogram_query *query,
			       struct histogram **result)
{
	AUTO(histogram) *histogram = calloc(1, sizeof(*histogram));

	TRY(allocated(histogram));
	histogram->query = *query;
	TRY(allocated(histogram->accepted = calloc(query->event_count, sizeof(struct cost))));
	TRY(allocated(histogram->hidden = calloc(query->event_count, sizeof(struct cost))));
	TRY(fold_stacks(histogram, profile));
	sums_for_each(path, &histogram->paths)
		TRY(charge_rows(histogram, path));
	*result = TAKE(histogram);
	return NULL;
}

struct error *histogram_find_appearances(struct histogram *histogram, const bool *wanted,
					 bool outermost, struct appearances *lists)
{
	vector_for_each(link, &histogram->links)
		link->last_path = NULL;
	sums_for_each(path, &histogram->paths) {
		const uint32_t depth = path->length - PATH_CALLCHAIN;
		const uint32_t callers = histogram->query.with_children ? depth : 0;

		if (path->words[PATH_EVENT] != 0 || !depth)
			continue;
		/* The leaf goes first, so that its own samples show whole stacks. */
		for (uint32_t step = 0; step <= callers; step++) {
			const uint32_t word =
				step && outermost ? path->length - step : PATH_LEAF + step;
			uint32_t row;

			TRY(visit_row(histogram, path, word, &row));
			if (row != NONE && wanted[row])
				TRY(vector_push(&lists[row], (struct appearance){ path, word }));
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
	vector_deinit(&histogram->steps);
	free(histogram->accepted);
	free(histogram->hidden);
	vector_deinit(&histogram->sites);
	vector_deinit(&histogram->functions);
	sums_deinit(&histogram->paths);
	vector_deinit(&histogram->contexts);
	vector_deinit(&histogram->links);
	index_deinit(&histogram->rows_by_key);
	free(histogram);
}
