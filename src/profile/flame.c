/* Puts what was folded in an order that depends on its content alone. */
#include "profile/flame_draft.h"

static void draft_deinit(struct flame_draft *draft)
{
	keys_deinit(&draft->functions);
	keys_deinit(&draft->lines);
	keys_deinit(&draft->series);
	trie_deinit(&draft->calls);
	vector_deinit(&draft->votes);
	sums_deinit(&draft->other_votes);
}

static int compare_functions(const void *first, const void *second)
{
	const struct flame_function *a = first, *b = second;

	if (a->name != b->name)
		return strcmp(a->name, b->name);
	if (a->module != b->module)
		return strcmp(a->module, b->module);
	return a->kind != b->kind ? COMPARE(a->kind, b->kind) : COMPARE(a->start, b->start);
}

static int compare_lines(const void *first, const void *second)
{
	const struct flame_line *a = first, *b = second;

	if (a->file == b->file)
		return COMPARE(a->number, b->number);
	return a->file && b->file ? strcmp(a->file, b->file) : COMPARE(!b->file, !a->file);
}

static int compare_series(const void *first, const void *second)
{
	const struct flame_series *a = first, *b = second;

	if (a->side != b->side)
		return COMPARE(a->side, b->side);
	if (a->measure != b->measure)
		return COMPARE(a->measure, b->measure);
	return a->tid != b->tid ? COMPARE(a->tid, b->tid) : strcmp(a->comm, b->comm);
}

/* Sorts distinct items, and gives an array, for free(), of where each went. */
static struct error *rank(void *items, size_t count, size_t size,
			  int (*compare)(const void *, const void *), uint32_t **ranks)
{
	AUTO_FREE char *before = calloc(count + 1, size);

	TRY(allocated(before));
	TRY(allocated(*ranks = calloc(count + 1, sizeof(**ranks))));
	if (!count)
		return NULL;
	memcpy(before, items, count * size);
	qsort(items, count, size, compare);
	for (size_t i = 0; i < count; i++) {
		const char *found = bsearch(before + i * size, items, count, size, compare);

		(*ranks)[i] = (uint32_t)((size_t)(found - (char *)items) / size);
	}
	return NULL;
}

#define RANK(vector, compare, ranks) \
	rank((vector)->items, (vector)->count, sizeof(*(vector)->items), compare, ranks)

/* Leaves the winner of each vote in place of the first line, under the line's new number. */
static void elect_lines(struct flame_draft *draft, const uint32_t *line_ranks)
{
	vector_for_each(vote, &draft->votes)
		vote->line = line_ranks[vote->line];
	sums_for_each(other, &draft->other_votes) {
		const struct line_vote rival = { line_ranks[other->words[1]], other->cost.samples };
		struct line_vote *best = &draft->votes.items[other->words[0]];

		if (rival.samples > best->samples ||
		    (rival.samples == best->samples && rival.line < best->line))
			*best = rival;
	}
}

static uint32_t elected_line(const struct flame_draft *draft, size_t node, enum line_role role)
{
	const size_t vote = node * LINE_ROLES + role;

	return vote < draft->votes.count ? draft->votes.items[vote].line : 0;
}

/*
 * Gives each node its distance in preorder from its parent, with siblings by function. Going
 * through all nodes by function meets each one's children in that order.
 */
static struct error *place_siblings(const struct flame_draft *draft, uint32_t *distances)
{
	struct links {
		uint32_t size, filled, next_of_function;
	};
	const struct trie *calls = &draft->calls;
	const size_t functions = draft->flame->functions.count;
	AUTO_FREE struct links *links = calloc(calls->count, sizeof(*links));
	AUTO_FREE uint32_t *first_of_function = calloc(functions + 1, sizeof(uint32_t));

	TRY(allocated(links));
	TRY(allocated(first_of_function));
	for (uint32_t node = (uint32_t)calls->count - 1; node; node--) {
		links[calls->items[node].parent].size += ++links[node].size;
		links[node].next_of_function = first_of_function[calls->items[node].label];
		first_of_function[calls->items[node].label] = node;
	}
	for (size_t function = 0; function < functions; function++) {
		for (uint32_t node = first_of_function[function]; node;
		     node = links[node].next_of_function) {
			uint32_t *filled = &links[calls->items[node].parent].filled;

			distances[node] = 1 + *filled;
			*filled += links[node].size;
		}
	}
	return NULL;
}

static struct error *order_nodes(struct flame_draft *draft, uint32_t *node_ranks)
{
	struct flame *flame = draft->flame;
	AUTO_FREE uint32_t *function_ranks = NULL;
	AUTO_FREE uint32_t *line_ranks = NULL;

	TRY(RANK(&flame->functions, compare_functions, &function_ranks));
	TRY(RANK(&flame->lines, compare_lines, &line_ranks));
	elect_lines(draft, line_ranks);
	vector_for_each(call, &draft->calls)
		call->label = function_ranks[call->label];
	TRY(place_siblings(draft, node_ranks));
	TRY(vector_reserve(&flame->nodes, draft->calls.count));
	flame->nodes.count = draft->calls.count;
	flame->nodes.items[TRIE_ROOT] = (struct flame_node){ 0 };
	for (size_t i = 1; i < draft->calls.count; i++) {
		const struct trie_node *call = &draft->calls.items[i];

		node_ranks[i] += node_ranks[call->parent];
		flame->nodes.items[node_ranks[i]] =
			(struct flame_node){ node_ranks[call->parent], call->label,
					     elected_line(draft, i, LINE_OF_CALL),
					     elected_line(draft, i, LINE_OF_OWN_SAMPLES) };
	}
	return NULL;
}

static inline uint32_t field_of(const struct flame_cell *cell, size_t offset)
{
	return *(const uint32_t *)((const char *)cell + offset);
}

/* A stable counting sort by the field at `offset`, whose values are below `limit`. */
static struct error *sort_cells(const struct flame_cell *from, struct flame_cell *to, size_t count,
				size_t offset, size_t limit)
{
	AUTO_FREE size_t *starts = calloc(limit + 1, sizeof(*starts));

	TRY(allocated(starts));
	for (size_t i = 0; i < count; i++)
		starts[field_of(&from[i], offset) + 1]++;
	for (size_t value = 1; value < limit; value++)
		starts[value] += starts[value - 1];
	for (size_t i = 0; i < count; i++)
		to[starts[field_of(&from[i], offset)]++] = from[i];
	return NULL;
}

static struct error *merge_cells(struct flame *flame)
{
	const size_t count = flame->cells.count;
	struct flame_cell *cells = flame->cells.items, *last = NULL;
	AUTO_FREE struct flame_cell *sorted = calloc(count + 1, sizeof(*sorted));

	TRY(allocated(sorted));
	TRY(sort_cells(cells, sorted, count, offsetof(struct flame_cell, node),
		       flame->nodes.count));
	TRY(sort_cells(sorted, cells, count, offsetof(struct flame_cell, step), MOST_TIME_STEPS));
	TRY(sort_cells(cells, sorted, count, offsetof(struct flame_cell, series),
		       flame->series.count));
	flame->cells.count = 0;
	for (const struct flame_cell *cell = sorted; cell < sorted + count; cell++) {
		if (last && memcmp(last, cell, offsetof(struct flame_cell, samples)) == 0) {
			last->samples += cell->samples;
			last->period = add_saturating(last->period, cell->period);
		} else {
			last = &cells[flame->cells.count++];
			*last = *cell;
		}
	}
	return NULL;
}

static struct error *put_in_order(struct flame_draft *draft)
{
	struct flame *flame = draft->flame;
	AUTO_FREE uint32_t *node_ranks = calloc(draft->calls.count, sizeof(*node_ranks));
	AUTO_FREE uint32_t *series_ranks = NULL;

	TRY(allocated(node_ranks));
	TRY(order_nodes(draft, node_ranks));
	TRY(RANK(&flame->series, compare_series, &series_ranks));
	vector_for_each(cell, &flame->cells) {
		cell->series = series_ranks[cell->series];
		cell->node = node_ranks[cell->node];
	}
	return merge_cells(flame);
}

static struct error *choose_measures(struct flame *flame, const struct flame_source *sources)
{
	const struct measures *new = sources[FLAME_NEW].measures;
	const struct measures *old = sources[flame->sides - 1].measures;

	for (uint32_t i = 0; i < new->count; i++) {
		const uint32_t partner = flame_find_measure(old, &new->items[i]);

		if (partner != NO_MEASURE && flame_find_measure(new, &old->items[partner]) == i)
			TRY(vector_push(&flame->measures, new->items[i]));
	}
	if (flame->measures.count)
		return NULL;
	return error_set_hint(
		error_create("the recordings share no event: the old one has %s and the new one %s",
			     old->items[0].name, new->items[0].name),
		"record both with the same -e");
}

struct error *flame_build(struct flame *flame, const struct flame_source *sources, uint32_t sides)
{
	CLEANUP(draft_deinit) struct flame_draft draft = { .flame = flame };
	struct renaming renaming = { 0 };
	uint32_t unknown_line;

	flame->sides = sides;
	TRY(choose_measures(flame, sources));
	TRY(trie_init(&draft.calls));
	TRY(flame_number_line(&draft, &(struct frame){ 0 }, &unknown_line));
	TRY(flame_fold(&draft, &sources[FLAME_NEW], FLAME_NEW, &renaming));
	if (sides > FLAME_OLD) {
		TRY(flame_find_renaming(sources, &renaming));
		TRY(flame_fold(&draft, &sources[FLAME_OLD], FLAME_OLD, &renaming));
	}
	return put_in_order(&draft);
}

void flame_deinit(struct flame *flame)
{
	vector_deinit(&flame->measures);
	vector_deinit(&flame->functions);
	vector_deinit(&flame->lines);
	vector_deinit(&flame->nodes);
	vector_deinit(&flame->series);
	vector_deinit(&flame->cells);
	strings_deinit(&flame->strings);
}
