#include "profile/call_tree.h"

#define NO_BRANCH UINT32_MAX

/* The part of a path that is still to be placed in the tree. */
struct trail {
	const struct sum *path;
	uint32_t word;	 /* the next; outside the callchain once the trail has ended */
	uint32_t branch; /* that it takes at the node in hand */
};

/* A child in the making. */
struct limb {
	uint32_t function;
	struct cost cost;
	uint32_t trails, next_trail;
};

static struct error *start_trails(struct call_tree *tree, const struct histogram *histogram,
				  const struct appearances *appearances, bool from_callers)
{
	struct call_node root = { .trail_count = (uint32_t)appearances->count };

	tree->nodes.count = tree->steps.count = tree->trails.count = 0;
	vector_for_each(appearance, appearances) {
		const struct sum *path = appearance->path;
		const uint32_t end = from_callers ? path->length - 1 : PATH_CALLCHAIN;
		const uint32_t word = appearance->word == PATH_LEAF ? end : appearance->word;

		TRY(vector_push(&tree->trails, (struct trail){ path, word, NO_BRANCH }));
		cost_add(&root.total, path->cost);
	}
	TRY(vector_reserve(&tree->sorted, tree->trails.count));
	while (tree->branch_of_function.count < histogram->functions.count)
		TRY(vector_push(&tree->branch_of_function, NO_BRANCH));
	return vector_push(&tree->nodes, root);
}

/* Moves each of the node's trails one step on, and adds up where they went. */
static struct error *find_branches(struct call_tree *tree, const struct histogram *histogram,
				   struct call_node *node, bool from_callers)
{
	tree->branches.count = 0;
	for (uint32_t i = 0; i < node->trail_count; i++) {
		struct trail *trail = &tree->trails.items[node->first_trail + i];
		const struct cost cost = trail->path->cost;

		trail->branch = NO_BRANCH;
		if (trail->word < PATH_CALLCHAIN || trail->word == trail->path->length) {
			cost_add(&node->own, cost);
			continue;
		}

		const uint32_t function =
			histogram->sites.items[trail->path->words[trail->word]].function;
		uint32_t *branch = &tree->branch_of_function.items[function];

		if (*branch == NO_BRANCH) {
			TRY(vector_push(&tree->branches, (struct limb){ .function = function }));
			*branch = (uint32_t)tree->branches.count - 1;
		}
		trail->branch = *branch;
		trail->word = from_callers ? trail->word - 1 : trail->word + 1;
		cost_add(&tree->branches.items[*branch].cost, cost);
		tree->branches.items[*branch].trails++;
	}
	vector_for_each(branch, &tree->branches)
		tree->branch_of_function.items[branch->function] = NO_BRANCH;
	return NULL;
}

static int compare_nodes(const void *first, const void *second, void *grain)
{
	const struct call_node *a = first, *b = second;

	if (a->total.period != b->total.period)
		return COMPARE(b->total.period, a->total.period);
	return frame_compare(a->function, b->function, *(enum frame_grain *)grain);
}

/* Puts the trails of each child side by side, and drops the rest. */
static void share_out_trails(struct call_tree *tree, const struct call_node *node, uint32_t kept)
{
	struct trail *trails = &tree->trails.items[node->first_trail];

	for (uint32_t i = 0; i < node->trail_count; i++) {
		struct limb *branch = trails[i].branch == NO_BRANCH
					      ? NULL
					      : &tree->branches.items[trails[i].branch];

		if (branch && branch->trails)
			tree->sorted.items[branch->next_trail++] = trails[i];
	}
	memcpy(trails, tree->sorted.items, kept * sizeof(*trails));
}

/* A node's trails have just stepped over its own frame. */
static struct error *tally_steps(struct call_tree *tree, const struct histogram *histogram,
				 const struct call_node *node, bool from_callers)
{
	struct step_tally tally = { 0 };

	for (uint32_t i = 0; node->function && i < node->trail_count; i++) {
		const struct trail *trail = &tree->trails.items[node->first_trail + i];
		const uint32_t site =
			trail->path->words[from_callers ? trail->word + 1 : trail->word - 1];

		step_tally_add(&tally, &histogram->sites.items[site].frame->step,
			       trail->path->cost.samples);
	}
	return vector_push(&tree->steps, tally);
}

static struct error *add_children(struct call_tree *tree, const struct histogram *histogram,
				  uint32_t parent, const struct call_tree_query *query)
{
	struct call_node node = tree->nodes.items[parent];
	uint32_t kept = 0;

	if (histogram->has_steps)
		TRY(tally_steps(tree, histogram, &node, query->from_callers));
	TRY(find_branches(tree, histogram, &node, query->from_callers));
	node.first_child = (uint32_t)tree->nodes.count;
	vector_for_each(branch, &tree->branches) {
		const uint64_t period = branch->cost.period;

		if (period < query->minimum_period ||
		    (double)period <
			    query->minimum_share * (double)(node.total.period - node.own.period)) {
			branch->trails = 0;
			continue;
		}
		TRY(vector_push(&tree->nodes,
				(struct call_node){
					.function = histogram->functions.items[branch->function],
					.total = branch->cost,
					.parent = parent,
					.first_trail = node.first_trail + kept,
					.trail_count = branch->trails,
					.stretch = branch->trails == node.trail_count ? 1 : 0 }));
		branch->next_trail = kept;
		kept += branch->trails;
		node.child_count++;
	}
	if (node.child_count > 1 || (kept && kept < node.trail_count))
		share_out_trails(tree, &node, kept);
	qsort_r(tree->nodes.items + node.first_child, node.child_count, sizeof(node), compare_nodes,
		&(enum frame_grain){ histogram->query.grain });
	tree->nodes.items[parent] = node;
	return NULL;
}

/* How many of the next `most` sites the two trails have in common. */
static uint32_t count_common_sites(const struct trail *a, const struct trail *b, uint32_t most,
				   bool from_callers)
{
	const uint32_t left =
		from_callers ? b->word + 1 - PATH_CALLCHAIN : b->path->length - b->word;
	const uint32_t *sites_a = &a->path->words[a->word], *sites_b = &b->path->words[b->word];
	const ptrdiff_t step = from_callers ? -1 : 1;
	uint32_t common = 0;

	most = MIN(most, left);
	if (memcmp(from_callers ? sites_a + 1 - most : sites_a,
		   from_callers ? sites_b + 1 - most : sites_b, most * sizeof(*sites_a)) == 0)
		return most;
	while (sites_a[step * common] == sites_b[step * common])
		common++;
	return common;
}

/*
 * Adds the nodes that all the trails go through next, and leaves the last of them to be branched.
 * Reading each trail in a row, not all of them for each node, is what makes deep stacks bearable.
 */
static struct error *add_stretch(struct call_tree *tree, const struct histogram *histogram,
				 uint32_t parent, bool from_callers, bool *has_added)
{
	struct call_node node = tree->nodes.items[parent];
	struct trail *trails = &tree->trails.items[node.first_trail];
	uint32_t length = 2 * node.stretch;

	for (uint32_t i = 0; length && i < node.trail_count; i++)
		length = count_common_sites(trails, &trails[i], length, from_callers);
	*has_added = length;
	node.stretch += length;
	for (uint32_t i = 0; i < length; i++) {
		const uint32_t site =
			trails->path->words[from_callers ? trails->word - i : trails->word + i];

		tree->nodes.items[parent].first_child = (uint32_t)tree->nodes.count;
		tree->nodes.items[parent].child_count = 1;
		node.parent = parent;
		node.function = histogram->functions.items[histogram->sites.items[site].function];
		parent = (uint32_t)tree->nodes.count;
		TRY(vector_push(&tree->nodes, node));
	}
	for (uint32_t i = 0; length && i < node.trail_count; i++)
		trails[i].word = from_callers ? trails[i].word - length : trails[i].word + length;
	return NULL;
}

struct error *call_tree_build(struct call_tree *tree, const struct histogram *histogram,
			      const struct appearances *appearances,
			      const struct call_tree_query *query)
{
	TRY(start_trails(tree, histogram, appearances, query->from_callers));
	for (uint32_t node = 0; node < tree->nodes.count; node++) {
		bool is_done = tree->nodes.items[node].child_count;

		if (!is_done && !histogram->has_steps)
			TRY(add_stretch(tree, histogram, node, query->from_callers, &is_done));
		if (!is_done)
			TRY(add_children(tree, histogram, node, query));
	}
	return NULL;
}

void call_tree_deinit(struct call_tree *tree)
{
	vector_deinit(&tree->nodes);
	vector_deinit(&tree->steps);
	vector_deinit(&tree->trails);
	vector_deinit(&tree->sorted);
	vector_deinit(&tree->branches);
	vector_deinit(&tree->branch_of_function);
}
