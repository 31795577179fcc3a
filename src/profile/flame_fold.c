/*
 * Folds a profile into a flame. Each worker's stacks first become paths in a trie of the profile's
 * frames, side by side. Inlined calls and lines are then looked at once for a path, not for each
 * stack that shares it.
 */
#include "profile/collector.h"
#include "profile/flame_draft.h"
#include "profile/stack_table.h"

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

/* Where in the flame a context's stacks go. */
struct anchor {
	struct flame_series series; /* without a thread; its measure is NO_MEASURE if none */
	uint32_t command;	    /* a site */
	uint32_t wait;		    /* the site that goes on top of its stacks, or 0 */
};

/* Where one stack went. */
struct landing {
	uint32_t context, path; /* the root, if it was left out */
};

/* One worker's stacks. The labels of the trie are sites. */
struct share {
	PER_THREAD struct trie trie;
	VECTOR(struct path) paths;
	struct landing *landings; /* by landing_at() */
};

struct folding {
	struct flame_draft *draft;
	const struct profile *profile;
	const struct measures *measures;
	enum flame_side side;
	const struct renaming *renaming;
	struct text buffer;

	VECTOR(struct site) sites; /* first the profile's frames, then what is no code */
	uint32_t cut_site;
	struct anchor *anchors; /* by context */
	struct share *shares;	/* by worker */
	size_t first_new_node;
};

static void folding_deinit(struct folding *folding)
{
	text_deinit(&folding->buffer);
	vector_deinit(&folding->sites);
	free(folding->anchors);
	for (uint32_t i = 0; folding->shares && i < folding->profile->workers; i++) {
		trie_deinit(&folding->shares[i].trie);
		vector_deinit(&folding->shares[i].paths);
		free(folding->shares[i].landings);
	}
	free(folding->shares);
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

/* For a frame that is no code. */
static struct error *add_mark(struct folding *folding, const char *name, enum flame_kind kind,
			      uint32_t *number)
{
	struct site site = { 0 };

	TRY(flame_number_function(folding->draft, (struct flame_function){ name, "", kind, 0 },
				  &site.function));
	*number = (uint32_t)folding->sites.count;
	return vector_push(&folding->sites, site);
}

static struct error *number_series(struct folding *folding, struct flame_series series,
				   uint32_t *number)
{
	struct flame *flame = folding->draft->flame;

	TRY(keys_intern(&folding->draft->series, &series, sizeof(series), number));
	return *number < flame->series.count ? NULL : vector_push(&flame->series, series);
}

static struct error *find_anchor(struct folding *folding, const struct context *context,
				 struct anchor *anchor)
{
	struct flame *flame = folding->draft->flame;
	const char *comm = flame_command_of(context->comm, folding->renaming, &folding->buffer);
	uint32_t measure = 0;

	*anchor = (struct anchor){ .series.measure = NO_MEASURE };
	while (measure < flame->measures.count &&
	       flame_find_measure(folding->measures, &flame->measures.items[measure]) !=
		       folding->measures->of_event[context->event])
		measure++;
	if (measure == flame->measures.count)
		return NULL;
	TRY(strings_intern(&flame->strings, comm, strlen(comm), &comm));
	anchor->series = (struct flame_series){ comm, folding->side, measure, 0 };
	if (context->is_cut && !folding->cut_site)
		TRY(add_mark(folding, "[cut stack]", FLAME_CUT, &folding->cut_site));
	if (context->state == STATE_BLOCKED)
		TRY(add_mark(folding, "[blocked]", FLAME_BLOCKED, &anchor->wait));
	if (context->state == STATE_PREEMPTED)
		TRY(add_mark(folding, "[preempted]", FLAME_PREEMPTED, &anchor->wait));
	return add_mark(folding, comm, FLAME_COMMAND, &anchor->command);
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

static struct error *add_stack(const struct folding *folding, struct share *share,
			       const struct sum *stack, struct landing *landing)
{
	const struct frame *frames = folding->profile->frames.items;
	const uint32_t *words = stack->words, leaf = words[STACK_LEAF];
	const struct anchor *anchor = &folding->anchors[words[STACK_CONTEXT]];
	uint32_t path = TRIE_ROOT, innermost_caller = STACK_CALLCHAIN;

	if (anchor->series.measure == NO_MEASURE || !folding->sites.items[leaf].is_accepted)
		return NULL;
	if (stack->length > STACK_CALLCHAIN &&
	    frame_repeats_leaf(&frames[words[STACK_CALLCHAIN]], &frames[leaf]))
		innermost_caller++;
	TRY(trie_descend(&share->trie, &path, anchor->command));
	if (folding->profile->contexts.items[words[STACK_CONTEXT]].is_cut)
		TRY(trie_descend(&share->trie, &path, folding->cut_site));
	for (uint32_t word = stack->length; word > innermost_caller; word--)
		TRY(trie_descend(&share->trie, &path, words[word - 1]));
	TRY(trie_descend(&share->trie, &path, leaf));
	if (anchor->wait)
		TRY(trie_descend(&share->trie, &path, anchor->wait));
	while (share->paths.count < share->trie.count)
		TRY(vector_push(&share->paths, (struct path){ 0 }));
	share->paths.items[path].own_samples += stack->cost.samples;
	*landing = (struct landing){ words[STACK_CONTEXT], path };
	return NULL;
}

/* No two stacks lie closer in their pool than this sets them apart. */
static size_t landing_at(size_t place)
{
	return place / sum_size_in_pool(STACK_CALLCHAIN);
}

static struct error *make_share(void *context, uint32_t thread, size_t worker)
{
	const struct folding *folding = context;
	const struct sums *stacks = &folding->profile->collectors[worker].stacks;
	struct share *share = &folding->shares[worker];

	(void)thread;
	TRY(trie_init(&share->trie));
	TRY(allocated(share->landings =
			      calloc(landing_at(stacks->pool.count) + 1, sizeof(struct landing))));
	sums_for_each(stack, stacks)
		TRY(add_stack(folding, share, stack,
			      &share->landings[landing_at(sums_place_of(stacks, stack))]));

	struct path *paths = share->paths.items;

	for (size_t i = share->paths.count; i-- > 1;) {
		paths[i].samples += paths[i].own_samples;
		paths[share->trie.items[i].parent].samples += paths[i].samples;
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

static struct error *find_node(struct folding *folding, struct share *share, size_t number)
{
	const struct trie_node *step = &share->trie.items[number];
	const struct expansion calls = step->label < folding->profile->frames.count
					       ? profile_expansion(folding->profile, step->label)
					       : (struct expansion){ step->label, 1 };
	struct path *path = &share->paths.items[number];

	path->node = share->paths.items[step->parent].node;
	path->line = share->paths.items[step->parent].line;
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

static struct error *add_cells(struct folding *folding, const struct share *share,
			       const struct beats *beats)
{
	struct flame *flame = folding->draft->flame;
	struct flame_series last = { 0 }; /* beats of one thread come in long runs */
	uint32_t number = 0;

	TRY(vector_reserve(&flame->cells, beats->count));
	vector_for_each(beat, beats) {
		const struct landing landing = share->landings[landing_at(beat->stack)];
		struct flame_series series = folding->anchors[landing.context].series;

		if (landing.path == TRIE_ROOT)
			continue;
		series.tid = beat->tid;
		if (memcmp(&series, &last, sizeof(series)) != 0)
			TRY(number_series(folding, last = series, &number));
		flame->cells.items[flame->cells.count++] = (struct flame_cell){
			number, time_step_of(&flame->steps[folding->side], beat->time),
			share->paths.items[landing.path].node, beat->samples, beat->period
		};
	}
	return NULL;
}

struct error *flame_fold(struct flame_draft *draft, const struct flame_source *source,
			 enum flame_side side, const struct renaming *renaming)
{
	const struct profile *profile = source->profile;
	CLEANUP(folding_deinit)
	struct folding folding = { draft, profile,  source->measures,
				   side,  renaming, .first_new_node = draft->calls.count };
	struct time_range span = { 0 };

	for (uint32_t i = 0; i < profile->workers; i++)
		beats_widen_span(&profile->collectors[i].beats, &span);
	draft->flame->steps[side] = time_steps_for(span);
	TRY(add_sites_of_frames(&folding));
	TRY(find_anchors(&folding));
	TRY(allocated(folding.shares = threads_allocate(profile->workers, sizeof(struct share))));
	TRY(threads_for_each(profile->workers, profile->workers, make_share, &folding));
	for (uint32_t i = 0; i < profile->workers; i++) {
		struct share *share = &folding.shares[i];

		for (size_t path = 1; path < share->paths.count; path++)
			TRY(find_node(&folding, share, path));
		TRY(add_cells(&folding, share, &profile->collectors[i].beats));
	}
	return NULL;
}
