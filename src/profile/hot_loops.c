#include "profile/hot_loops.h"

static const struct frame *frame_of(const struct flow *flow, uint32_t number)
{
	return &flow->profile->frames.items[number];
}

static bool share_a_function(const struct frame *a, const struct frame *b)
{
	return a->at.object == b->at.object && a->match.symbol == b->match.symbol;
}

/* Calls and returns go backward too. Without a type, it takes other evidence. */
static bool is_back_edge(const struct flow *flow, const struct hop *hop)
{
	const struct branch branch = branch_decode(0, 0, hop->flags);

	if (hop->to == NO_FRAME || branch.not_taken)
		return false;

	const struct frame *from = frame_of(flow, hop->from), *to = frame_of(flow, hop->to);
	const struct branch_site *site = &flow->sites.items[flow_first_site_from(flow, from->at)];

	if (!share_a_function(from, to) || to->at.offset > from->at.offset)
		return false;
	if (branch.type != BRANCH_UNKNOWN)
		return branch.type == BRANCH_CONDITIONAL || branch.type == BRANCH_UNCONDITIONAL;
	return site->is_conditional || site->block_start == to ||
	       (to->match.symbol && to->match.offset);
}

/* The oldest branch of a stack has no run before it, so counting it would favour the repeats. */
static uint64_t fair_count(const struct flow *flow, const struct hop *hop)
{
	return !flow->has_runs || flow_run_start(flow, hop) ? hop->count : 0;
}

static int compare_loops(const void *first, const void *second)
{
	const struct loop *a = first, *b = second;
	const int by_head = location_compare(a->head->at, b->head->at);

	return by_head ? by_head : location_compare(a->latch->at, b->latch->at);
}

static struct error *list_loops(const struct flow *flow, struct loops *loops)
{
	size_t distinct = 0;

	vector_for_each(hop, flow->hops)
		if (is_back_edge(flow, hop))
			TRY(vector_push(loops, (struct loop){ .head = frame_of(flow, hop->to),
							      .latch = frame_of(flow, hop->from),
							      .repeats = fair_count(flow, hop) }));
	vector_sort(loops, compare_loops);
	vector_for_each(edge, loops) {
		struct loop *last = distinct ? &loops->items[distinct - 1] : NULL;

		if (last && location_compare(last->head->at, edge->head->at) == 0) {
			last->latch = edge->latch;
			last->repeats += edge->repeats;
		} else {
			loops->items[distinct++] = *edge;
		}
	}
	loops->count = distinct;
	return NULL;
}

static size_t first_loop_after(const struct loops *loops, struct location at)
{
	size_t low = 0, high = loops->count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (location_compare(loops->items[middle].head->at, at) <= 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Code that moves forward enters the loops whose heads it passes, unless it passes their ends. */
static void count_entries(struct loops *loops, struct location from, struct location to,
			  bool is_jump, uint64_t count)
{
	for (size_t i = first_loop_after(loops, from); i < loops->count; i++) {
		struct loop *loop = &loops->items[i];

		if (location_compare(loop->head->at, to) > 0)
			break;
		if (!is_jump || to.offset <= loop->latch->at.offset)
			loop->entries += count;
	}
}

static void count_entries_of_hop(const struct flow *flow, struct loops *loops,
				 const struct hop *hop)
{
	const struct frame *start = flow_run_start(flow, hop), *from = frame_of(flow, hop->from);
	const uint8_t type = branch_decode(0, 0, hop->flags).type;

	if (!start)
		return;
	count_entries(loops, start->at, from->at, false, hop->count);
	if (hop->to == NO_FRAME || is_back_edge(flow, hop))
		return;

	const struct frame *to = frame_of(flow, hop->to);
	const bool is_call = type == BRANCH_CALL || type == BRANCH_INDIRECT_CALL ||
			     (to->match.symbol && !to->match.offset);
	const bool is_jump =
		type == BRANCH_UNKNOWN
			? to->match.symbol ||
				  flow->sites.items[flow_first_site_from(flow, from->at)]
					  .is_conditional
			: type <= BRANCH_INDIRECT;

	if (is_call)
		count_entries(loops, (struct location){ to->at.object, to->at.offset - 1 }, to->at,
			      true, hop->count);
	else if (is_jump && share_a_function(from, to))
		count_entries(loops, from->at, to->at, true, hop->count);
}

static void add_up_sites(const struct flow *flow, struct loop *loop)
{
	const size_t last = flow_first_site_from(flow, loop->latch->at);

	for (size_t i = flow_first_site_from(flow, loop->head->at); i <= last; i++) {
		loop->branches += flow->sites.items[i].recorded;
		loop->runs += flow->sites.items[i].taken;
		loop->timed += flow->sites.items[i].timed;
		loop->cycles += flow->sites.items[i].cycles;
	}
	/* Each time that the latch is passed, the loop has been entered once. */
	if (flow->samples_single_branches)
		loop->entries = flow->sites.items[last].not_taken;
}

struct error *loops_find(const struct flow *flow, struct loops *loops)
{
	TRY(list_loops(flow, loops));
	if (flow->has_runs)
		vector_for_each(hop, flow->hops)
			count_entries_of_hop(flow, loops, hop);
	vector_for_each(loop, loops)
		add_up_sites(flow, loop);
	return NULL;
}
