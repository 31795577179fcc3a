#include "tui/flame_layout.h"

#include "tui/pen.h"

void flame_layout_deinit(struct flame_layout *layout)
{
	vector_deinit(&layout->focus);
	vector_deinit(&layout->boxes);
	vector_deinit(&layout->paths);
	vector_deinit(&layout->focused);
	vector_deinit(&layout->hashes);
	call_tree_deinit(&layout->tree);
}

static struct error *gather_row(struct flame_layout *layout, struct listing *listing,
				const struct table_row *row)
{
	const struct appearances *appearances;

	TRY(listing_find_paths(listing, row, &appearances));
	vector_for_each(appearance, appearances) {
		if (appearance->word != PATH_LEAF)
			continue;
		TRY(vector_push(&layout->paths, *appearance));
		cost_add(&layout->total, appearance->path->cost);
	}
	return NULL;
}

struct error *flame_layout_gather(struct flame_layout *layout, struct listing *listing,
				  struct sieve *sieve)
{
	const struct level *leaves = listing_leaves(listing);

	layout->histogram = leaves->histogram;
	layout->paths.count = layout->hashes.count = 0;
	layout->total = (struct cost){ 0 };
	vector_for_each(function, &layout->histogram->functions)
		TRY(vector_push(&layout->hashes,
				function_hash(*function, layout->histogram->query.grain, 0)));
	vector_for_each(row, &leaves->rows)
		if (table_row_costs(row)->self.samples &&
		    sieve_zooms_accept(sieve, row_subject(row)))
			TRY(gather_row(layout, listing, row));
	return NULL;
}

static uint32_t function_at(const struct flame_layout *layout, const struct sum *path, size_t step)
{
	const size_t word = layout->is_inverted ? PATH_CALLCHAIN + step : path->length - 1 - step;

	return layout->histogram->sites.items[path->words[word]].function;
}

/* How far the path keeps to the way to the focus. */
static size_t count_shared(const struct flame_layout *layout, const struct sum *path)
{
	const size_t most = MIN(layout->focus.count, path->length - PATH_CALLCHAIN);
	size_t step = 0;

	while (step < most &&
	       layout->hashes.items[function_at(layout, path, step)] == layout->focus.items[step])
		step++;
	return step;
}

static struct error *find_focused(struct flame_layout *layout, uint64_t *period)
{
	size_t deepest = 0;

	layout->focused.count = 0;
	vector_for_each(appearance, &layout->paths) {
		const size_t shared = count_shared(layout, appearance->path);

		if (shared < deepest)
			continue;
		if (shared > deepest)
			*period = layout->focused.count = 0;
		deepest = shared;
		*period = add_saturating(*period, appearance->path->cost.period);
		TRY(vector_push(&layout->focused, *appearance));
	}
	layout->focus.count = deepest;
	return NULL;
}

static int cell_at(uint64_t period, uint64_t whole, int width)
{
	return (int)((__uint128_t)MIN(period, whole) * (unsigned)width / whole);
}

struct error *flame_layout_place(struct flame_layout *layout, int width)
{
	AUTO_VECTOR(uint64_t) starts = { 0 }; /* by box: the period to its left */
	uint64_t whole = 0;

	TRY(find_focused(layout, &whole));
	whole = MAX(whole, 1);
	TRY(call_tree_build(
		&layout->tree, layout->histogram, &layout->focused,
		&(struct call_tree_query){ .from_callers = !layout->is_inverted,
					   .minimum_period = (whole - 1) / (uint64_t)width + 1 }));

	layout->boxes.count = 0;
	for (uint32_t i = 0; i < layout->tree.nodes.count; i++) {
		const struct call_node *node = &layout->tree.nodes.items[i];
		struct box box = { .function = node->function,
				   .cost = node->total,
				   .parent = node->parent };
		uint64_t start = 0;

		if (i) {
			start = i == layout->tree.nodes.items[node->parent].first_child
					? starts.items[node->parent]
					: starts.items[i - 1] + node[-1].total.period;
			box.hash = function_hash(node->function, layout->histogram->query.grain, 0);
			box.depth = layout->boxes.items[node->parent].depth + 1;
		}
		box.x = cell_at(start, whole, width);
		box.width =
			i ? cell_at(add_saturating(start, node->total.period), whole, width) - box.x
			  : width;
		box.callees_end = cell_at(
			add_saturating(start, node->total.period - node->own.period), whole, width);
		TRY(vector_push(&starts, start));
		TRY(vector_push(&layout->boxes, box));
	}
	return NULL;
}

struct error *flame_layout_trace(const struct flame_layout *layout, uint32_t box,
				 struct box_path *path)
{
	const struct box *boxes = layout->boxes.items;

	path->count = 0;
	TRY(vector_reserve(path, boxes[box].depth));
	path->count = boxes[box].depth;
	for (; box; box = boxes[box].parent)
		path->items[boxes[box].depth - 1] = boxes[box].hash;
	return NULL;
}

uint32_t flame_layout_follow(const struct flame_layout *layout, const struct box_path *path)
{
	uint32_t found = 0;

	for (uint32_t i = 1; i < layout->boxes.count; i++) {
		const struct box *box = &layout->boxes.items[i];

		if (box->parent == found && box->depth <= path->count &&
		    box->hash == path->items[box->depth - 1])
			found = i;
	}
	return found;
}

struct error *flame_layout_match(const struct flame_layout *layout, const char *search,
				 uint64_t *period)
{
	const struct histogram *histogram = layout->histogram;
	AUTO_FREE bool *matches = calloc(histogram->functions.count + 1, sizeof(*matches));

	TRY(allocated(matches));
	for (size_t i = 0; i < histogram->functions.count; i++) {
		const char *name = frame_name(histogram->functions.items[i]);

		matches[i] = name && search_finds(search, name);
	}
	*period = 0;
	vector_for_each(appearance, &layout->focused) {
		const struct sum *path = appearance->path;
		size_t step = path->length - PATH_CALLCHAIN;

		while (step && !matches[function_at(layout, path, step - 1)])
			step--;
		*period = add_saturating(*period, step ? path->cost.period : 0);
	}
	return NULL;
}
