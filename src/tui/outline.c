#include "tui/outline.h"

static void drop_entries(struct outline *outline)
{
	vector_for_each(entry, &outline->entries)
		vector_deinit(&entry->twigs);
	outline->entries.count = 0;
	free(TAKE(outline->sums));
}

void outline_deinit(struct outline *outline)
{
	drop_entries(outline);
	vector_deinit(&outline->entries);
	folds_deinit(&outline->folds);
}

static bool reaches_limit(const struct table_row *row, double percent)
{
	const struct table *table = row->level->table;

	vector_for_each(event, &table->members)
		if (table_row_period(row, *event) >=
		    period_at_percent(table->totals.items[*event].period, percent))
			return true;
	return false;
}

/* A row of a hierarchy passes if one below it does, so the lines are judged from the last. */
static void sift(struct outline *outline, struct sieve *sieve, bool *passes)
{
	const struct table *table = &outline->listing->table;
	bool has_child[KEY_COUNT + 1] = { 0 };

	for (size_t i = table->lines.count; i--;) {
		const struct table_row *row = table->lines.items[i].row;
		const uint32_t depth = table->lines.items[i].depth;

		if (!row)
			continue;
		passes[i] = has_child[depth];
		has_child[depth] = false;
		if (depth + 1 == table->level_count) {
			passes[i] = sieve_zooms_accept(sieve, row_subject(row)) &&
				    sieve_search_accepts(sieve, row);
			for (uint32_t event = 0; passes[i] && event < table->event_count; event++)
				cost_add(&outline->sums[event], table_row_costs(row)[event].self);
		}
		if (depth)
			has_child[depth - 1] |= passes[i];
		passes[i] &= reaches_limit(row, sieve->percent_limit);
	}
}

static bool can_open(const struct listing *listing, const struct table_row *row)
{
	return row->level != listing_leaves(listing) ||
	       (listing->options.graph.form != GRAPH_NONE && table_row_costs(row)->height);
}

static struct error *add_entries(struct outline *outline, const bool *passes)
{
	const struct table *table = &outline->listing->table;
	struct outline_entry above[KEY_COUNT + 1] = { { .mark = MARK_OPEN,
							.inherited = outline->folds.of_all } };

	for (size_t i = 0; i < table->lines.count; i++) {
		const struct table_line *line = &table->lines.items[i];
		const struct outline_entry *parent = &above[line->depth];
		struct outline_entry *entry = &above[line->depth + 1];

		*entry = (struct outline_entry){ line->row, 0, line->depth, MARK_NONE,
						 .inherited = parent->inherited };
		if (!passes[i] || parent->mark != MARK_OPEN)
			continue;
		entry->hash = row_hash(line->row, parent->hash);
		if (can_open(outline->listing, line->row))
			entry->mark = folds_is_open(&outline->folds, entry->hash, &entry->inherited)
					      ? MARK_OPEN
					      : MARK_CLOSED;
		TRY(vector_push(&outline->entries, *entry));
	}
	return NULL;
}

static int compare_by_event(const void *first, const void *second, void *event)
{
	const struct table_row *a = ((const struct outline_entry *)first)->row;
	const struct table_row *b = ((const struct outline_entry *)second)->row;
	const uint64_t period_a = table_row_period(a, *(uint32_t *)event);
	const uint64_t period_b = table_row_period(b, *(uint32_t *)event);

	return period_a != period_b ? COMPARE(period_b, period_a) : COMPARE(a, b);
}

struct error *outline_arrange(struct outline *outline, struct listing *listing, struct sieve *sieve)
{
	const struct table *table = &listing->table;
	AUTO_FREE bool *passes = calloc(table->lines.count + 1, sizeof(*passes));

	drop_entries(outline);
	outline->listing = listing;
	outline->least_period =
		period_at_percent(table->totals.items[0].period, sieve->percent_limit);
	TRY(allocated(passes));
	TRY(allocated(outline->sums = calloc(table->event_count, sizeof(*outline->sums))));
	sift(outline, sieve, passes);
	TRY(add_entries(outline, passes));
	if (outline->ranking_event && outline->ranking_event < table->event_count &&
	    table->level_count == 1 && outline->entries.count)
		qsort_r(outline->entries.items, outline->entries.count,
			sizeof(*outline->entries.items), compare_by_event, &outline->ranking_event);
	return text_status(&sieve->scratch);
}

/* A node, and where its line goes. */
struct fork {
	const struct call_node *node;
	uint64_t hash;
	uint32_t depth, parent;
	struct fold inherited;
};

static struct error *add_twig(const struct listing *listing, struct outline_entry *entry,
			      struct fork at, enum mark mark, bool starts_limb)
{
	const struct call_tree *tree = &listing->tree;
	struct twig twig = { .function = at.node->function,
			     .hash = at.hash,
			     .cost = at.node->total,
			     .parent_period = tree->nodes.items[at.node->parent].total.period,
			     .depth = at.depth,
			     .parent = at.parent,
			     .mark = mark,
			     .starts_limb = starts_limb };

	if (tree->steps.count)
		twig.steps = tree->steps.items[at.node - tree->nodes.items];
	return vector_push(&entry->twigs, twig);
}

void twig_add_name(struct text *out, const struct outline *outline, const struct twig *twig)
{
	call_graph_add_frame(out, twig->function, outline->listing->options.graph.grain);
	step_tally_add_text(out, &twig->steps);
}

static struct error *add_limbs(struct outline *outline, struct outline_entry *entry,
			       struct fork fork);

/* Functions that all the samples pass through are listed straight down, as in perf. */
static struct error *add_below(struct outline *outline, struct outline_entry *entry,
			       struct fork fork)
{
	const struct listing *listing = outline->listing;

	while (fork.node->child_count == 1) {
		const struct call_node *child = &listing->tree.nodes.items[fork.node->first_child];

		if (child->total.samples != fork.node->total.samples)
			break;
		fork.node = child;
		fork.hash = function_hash(child->function, listing->options.graph.grain, fork.hash);
		TRY(add_twig(listing, entry, fork, MARK_NONE, !entry->twigs.count));
	}
	fork.depth += entry->twigs.count != 0;
	return add_limbs(outline, entry, fork);
}

static struct error *add_limbs(struct outline *outline, struct outline_entry *entry,
			       struct fork fork)
{
	const struct graph_options *graph = &outline->listing->options.graph;
	const uint32_t count = graph->print_limit ? MIN(graph->print_limit, fork.node->child_count)
						  : fork.node->child_count;

	for (uint32_t i = 0; i < count; i++) {
		struct fork limb = fork;
		enum mark mark = MARK_NONE;

		limb.node = &outline->listing->tree.nodes.items[fork.node->first_child + i];
		limb.hash = function_hash(limb.node->function, graph->grain, fork.hash);
		if (limb.node->child_count)
			mark = folds_is_open(&outline->folds, limb.hash, &limb.inherited)
				       ? MARK_OPEN
				       : MARK_CLOSED;
		TRY(add_twig(outline->listing, entry, limb, mark, true));
		limb.parent = (uint32_t)entry->twigs.count;
		if (mark == MARK_OPEN)
			TRY(add_below(outline, entry, limb));
	}
	return NULL;
}

static struct error *grow_twigs(struct outline *outline, struct outline_entry *entry)
{
	struct listing *listing = outline->listing;

	if (entry->has_twigs || entry->mark != MARK_OPEN ||
	    entry->row->level != listing_leaves(listing))
		return NULL;

	const uint64_t least = period_at_percent(table_row_period(entry->row, 0),
						 listing->options.graph.threshold);
	const struct call_tree_query query = { .from_callers = outline->from_callers,
					       .minimum_period =
						       MAX(least, outline->least_period) };
	const struct frame *named = row_function(entry->row);

	entry->has_twigs = true;
	TRY(listing_build_tree(listing, entry->row, &query));

	const struct call_node *top = listing->tree.nodes.items;

	/* The row says its own name. */
	if (named && top->child_count == 1 &&
	    frame_compare(named, top[top->first_child].function, BY_FUNCTION) == 0 &&
	    listing->options.graph.grain == BY_FUNCTION)
		top += top->first_child;
	TRY(add_below(
		outline, entry,
		(struct fork){ top, entry->hash + outline->from_callers, 0, 0, entry->inherited }));
	return entry->twigs.count ? NULL
				  : vector_push(&entry->twigs, (struct twig){ .mark = MARK_NONE });
}

static struct error *find_last_line(struct outline *outline, size_t entry, size_t *line)
{
	TRY(grow_twigs(outline, &outline->entries.items[entry]));
	*line = outline->entries.items[entry].twigs.count;
	return NULL;
}

struct error *outline_move(struct outline *outline, struct position *at, int64_t *steps)
{
	for (size_t last; *steps > 0 && outline->entries.count; --*steps) {
		TRY(find_last_line(outline, at->entry, &last));
		if (at->line < last)
			at->line++;
		else if (at->entry + 1 < outline->entries.count)
			*at = (struct position){ at->entry + 1, 0 };
		else
			break;
	}
	for (; *steps < 0 && (at->line || at->entry); ++*steps) {
		if (at->line)
			at->line--;
		else
			TRY(find_last_line(outline, --at->entry, &at->line));
	}
	return NULL;
}

struct error *outline_find_end(struct outline *outline, struct position *position)
{
	*position = (struct position){ MAX(outline->entries.count, 1) - 1, 0 };
	return outline->entries.count ? find_last_line(outline, position->entry, &position->line)
				      : NULL;
}

struct position outline_parent(const struct outline *outline, struct position at)
{
	const uint32_t depth = outline->entries.items[at.entry].depth;

	if (at.line)
		return (struct position){ at.entry, outline_twig(outline, at)->parent };
	while (depth && outline->entries.items[at.entry].depth >= depth)
		at.entry--;
	return at;
}

struct bookmark outline_bookmark(const struct outline *outline, struct position at)
{
	const uint64_t row = outline->entries.count ? outline->entries.items[at.entry].hash : 0;

	return (struct bookmark){ row, at.line ? outline_twig(outline, at)->hash : row };
}

struct error *outline_seek(struct outline *outline, struct bookmark bookmark,
			   struct position *position)
{
	vector_for_each(entry, &outline->entries) {
		if (entry->hash != bookmark.row)
			continue;
		TRY(grow_twigs(outline, entry));
		*position = (struct position){ (size_t)(entry - outline->entries.items), 0 };
		vector_for_each(twig, &entry->twigs)
			if (twig->hash == bookmark.line)
				position->line = 1 + (size_t)(twig - entry->twigs.items);
		break;
	}
	return NULL;
}
