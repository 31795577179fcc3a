/*
 * Folds a profile into a flame. Stacks first become paths in a trie of the profile's frames, so
 * that inlined calls and lines are looked at once for a path, not for each stack that shares it.
 */
#include "profile/collector.h"
#include "profile/flame_draft.h"
#include "profile/stack_table.h"

#define NONE UINT32_MAX

/* One of the profile's frames, inlined ones too, in the flame's terms. */
struct site {
	uint32_t function, line;
	bool is_accepted;
};

struct path {
	uint64_t own_samples, samples;
	uint32_t node;
	uint32_t line; /* at which it ends */
};

/* Where in the flame a context's stacks start, or where one stack ends. */
struct anchor {
	uint32_t series; /* NONE for an event that is left out */
	uint32_t path;
};

struct folding {
	struct flame_draft *draft;
	const struct profile *profile;
	const struct measures *measures;
	enum flame_side side;
	const struct renaming *renaming;
	struct text buffer;

	/* The labels of the paths are sites: first the profile's frames, then what is no code. */
	VECTOR(struct site) sites;
	struct anchor *anchors; /* by context */
	struct trie trie;
	VECTOR(struct path) paths;
	size_t first_new_node;
};

static void folding_deinit(struct folding *folding)
{
	text_deinit(&folding->buffer);
	vector_deinit(&folding->sites);
	free(folding->anchors);
	trie_deinit(&folding->trie);
	vector_deinit(&folding->paths);
}

static struct error *add_sites_of_frames(struct folding *folding)
{
	const struct filter *filter = folding->profile->query.filter;

	vector_for_each(frame, &folding->profile->frames) {
		struct site site = { .is_accepted = filter_accepts_code(filter, frame->at,
									frame_name(frame)) };

		TRY(flame_number_function(
			folding->draft,
			flame_function_of(frame, folding->renaming, &folding->buffer),
			&site.function));
		TRY(flame_number_line(folding->draft, frame, &site.line));
		TRY(vector_push(&folding->sites, site));
	}
	return text_status(&folding->buffer);
}

/* Extends the path by a frame that is no code. */
static struct error *descend_to_mark(struct folding *folding, uint32_t *path, const char *name,
				     enum flame_kind kind)
{
	uint32_t function;
	size_t site = folding->profile->frames.count;

	TRY(flame_number_function(folding->draft, (struct flame_function){ name, "", kind },
				  &function));
	while (folding->sites.count <= site + function)
		TRY(vector_push(
			&folding->sites,
			(struct site){ .function = (uint32_t)(folding->sites.count - site) }));
	return trie_descend(&folding->trie, path, (uint32_t)(site + function));
}

static struct error *number_series(struct folding *folding, struct flame_series series,
				   uint32_t *number)
{
	struct flame *flame = folding->draft->flame;

	TRY(strings_intern(&flame->strings, series.comm, strlen(series.comm), &series.comm));
	TRY(keys_intern(&folding->draft->series, &series, sizeof(series), number));
	return *number < flame->series.count ? NULL : vector_push(&flame->series, series);
}

static struct error *find_anchor(struct folding *folding, const struct context *context,
				 struct anchor *anchor)
{
	const struct flame *flame = folding->draft->flame;
	const char *comm = flame_command_of(context->comm, folding->renaming, &folding->buffer);
	uint32_t measure = 0;

	*anchor = (struct anchor){ NONE, TRIE_ROOT };
	while (measure < flame->measures.count &&
	       flame_find_measure(folding->measures, &flame->measures.items[measure]) !=
		       folding->measures->of_event[context->event])
		measure++;
	if (measure == flame->measures.count)
		return NULL;
	TRY(number_series(
		folding,
		(struct flame_series){ comm, folding->side, measure, context->pid, context->tid },
		&anchor->series));
	TRY(descend_to_mark(folding, &anchor->path, comm, FLAME_COMMAND));
	return context->is_cut ? descend_to_mark(folding, &anchor->path, "[cut stack]", FLAME_CUT)
			       : NULL;
}

static struct error *find_anchors(struct folding *folding)
{
	const struct profile *profile = folding->profile;

	TRY(allocated(folding->anchors =
			      calloc(profile->contexts.count + 1, sizeof(*folding->anchors))));
	for (size_t i = 0; i < profile->contexts.count; i++)
		TRY(find_anchor(folding, &profile->contexts.items[i], &folding->anchors[i]));
	return text_status(&folding->buffer);
}

/* Gives the stack's series and whole path. */
static struct error *add_stack(struct folding *folding, const struct sum *stack, struct anchor *end)
{
	const struct frame *frames = folding->profile->frames.items;
	const uint32_t *words = stack->words, leaf = words[STACK_LEAF];
	const bool repeats_leaf =
		stack->length > STACK_CALLCHAIN &&
		frame_repeats_leaf(&frames[words[STACK_CALLCHAIN]], &frames[leaf]);

	*end = folding->anchors[words[STACK_CONTEXT]];
	if (end->series == NONE || !folding->sites.items[leaf].is_accepted) {
		end->series = NONE;
		return NULL;
	}
	for (uint32_t word = stack->length; word-- > STACK_CALLCHAIN + (uint32_t)repeats_leaf;)
		TRY(trie_descend(&folding->trie, &end->path, words[word]));
	TRY(trie_descend(&folding->trie, &end->path, leaf));
	while (folding->paths.count < folding->trie.count)
		TRY(vector_push(&folding->paths, (struct path){ 0 }));
	folding->paths.items[end->path].own_samples += stack->cost.samples;
	return NULL;
}

/* Until the paths have their nodes, that is what the cells name. */
static struct error *add_worker(struct folding *folding, const struct collector *collector)
{
	const size_t least_size = sum_size_in_pool(STACK_CALLCHAIN);
	struct flame *flame = folding->draft->flame;
	AUTO_FREE struct anchor *ends =
		calloc(collector->stacks.pool.count / least_size + 1, sizeof(*ends));

	TRY(allocated(ends));
	sums_for_each(stack, &collector->stacks)
		TRY(add_stack(folding, stack,
			      &ends[sums_place_of(&collector->stacks, stack) / least_size]));
	TRY(vector_reserve(&flame->cells, collector->beats.count));
	vector_for_each(beat, &collector->beats) {
		const struct anchor end = ends[beat->stack / least_size];
		const uint32_t step = time_step_of(&flame->steps[folding->side], beat->time);

		if (end.series != NONE)
			flame->cells.items[flame->cells.count++] =
				(struct flame_cell){ end.series, step, end.path, beat->samples,
						     beat->period };
	}
	return NULL;
}

/* Lines move between builds, so the older one has a say only where the newer has nothing. */
static struct error *vote(struct folding *folding, uint32_t node, enum line_role role,
			  struct line_vote vote)
{
	struct flame_draft *draft = folding->draft;
	const uint32_t key[] = { node * LINE_ROLES + role, vote.line };

	if (!vote.line || !vote.samples || node < folding->first_new_node)
		return NULL;
	while (draft->votes.count <= key[0])
		TRY(vector_push(&draft->votes, (struct line_vote){ 0 }));

	struct line_vote *first = &draft->votes.items[key[0]];

	if (first->line && first->line != vote.line)
		return sums_add(&draft->other_votes, key, COUNT_OF(key),
				(struct cost){ .samples = vote.samples });
	*first = (struct line_vote){ vote.line, first->samples + vote.samples };
	return NULL;
}

static struct error *find_node(struct folding *folding, size_t number)
{
	const struct trie_node *step = &folding->trie.items[number];
	const struct expansion calls = step->label < folding->profile->frames.count
					       ? profile_expansion(folding->profile, step->label)
					       : (struct expansion){ step->label, 1 };
	struct path *path = &folding->paths.items[number];

	path->node = folding->paths.items[step->parent].node;
	path->line = folding->paths.items[step->parent].line;
	for (uint32_t i = calls.count; i--;) {
		const struct site *site = &folding->sites.items[calls.first + i];

		TRY(trie_descend(&folding->draft->calls, &path->node, site->function));
		TRY(vote(folding, path->node, LINE_OF_CALL,
			 (struct line_vote){ path->line, path->samples }));
		path->line = site->line;
	}
	return vote(folding, path->node, LINE_OF_OWN_SAMPLES,
		    (struct line_vote){ path->line, path->own_samples });
}

static struct error *find_nodes(struct folding *folding)
{
	struct path *paths = folding->paths.items;

	for (size_t i = folding->paths.count; i-- > 1;) {
		paths[i].samples += paths[i].own_samples;
		paths[folding->trie.items[i].parent].samples += paths[i].samples;
	}
	for (size_t i = 1; i < folding->paths.count; i++)
		if (paths[i].samples)
			TRY(find_node(folding, i));
	return NULL;
}

struct error *flame_fold(struct flame_draft *draft, const struct flame_source *source,
			 enum flame_side side, const struct renaming *renaming)
{
	const struct profile *profile = source->profile;
	CLEANUP(folding_deinit)
	struct folding folding = { draft, profile,  source->measures,
				   side,  renaming, .first_new_node = draft->calls.count };
	struct flame *flame = draft->flame;
	const size_t first_cell = flame->cells.count;
	struct time_range span = { 0 };

	for (uint32_t i = 0; i < profile->workers; i++)
		beats_widen_span(&profile->collectors[i].beats, &span);
	flame->steps[side] = time_steps_for(span);
	TRY(trie_init(&folding.trie));
	TRY(add_sites_of_frames(&folding));
	TRY(find_anchors(&folding));
	for (uint32_t i = 0; i < profile->workers; i++)
		TRY(add_worker(&folding, &profile->collectors[i]));
	TRY(find_nodes(&folding));
	for (size_t i = first_cell; i < flame->cells.count; i++)
		flame->cells.items[i].node = folding.paths.items[flame->cells.items[i].node].node;
	return NULL;
}
