#include "profile/branch_loops.h"

/* No hardware keeps two turns of a longer one, and the search is cubic in it. */
enum {
	LONGEST_TURN = 64,
};

static bool are_equal(const struct folded_branch *a, const struct folded_branch *b, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (a[i].branch.from != b[i].branch.from || a[i].branch.to != b[i].branch.to)
			return false;
	return true;
}

/* The length of the shortest run that the branches end with twice, or 0. */
static size_t find_repeat(const struct folded_branches *folded)
{
	const struct folded_branch *end = folded->items + folded->count;

	for (size_t length = 1; length <= MIN(folded->count / 2, LONGEST_TURN); length++)
		if (are_equal(end - length, end - 2 * length, length))
			return length;
	return 0;
}

static void fold_repeat(struct folded_branches *folded, size_t length)
{
	struct folded_branch *turn = &folded->items[folded->count - 2 * length];

	turn->iterations = MAX(turn->iterations, 1) + 1;
	turn->loop_cycles = 0;
	for (size_t i = 0; i < length; i++) {
		turn[i].all_cycles += turn[length + i].all_cycles;
		turn->loop_cycles += turn[i].all_cycles;
	}
	folded->count -= length;
}

struct error *branches_fold(const struct branch_stack *stack, struct folded_branches *folded)
{
	size_t turn_end = 0, turn_length = 0; /* of the last fold */

	folded->count = 0;
	for (size_t i = 0; i < stack->count; i++) {
		const struct branch branch = branch_stack_at(stack, i);

		if (branch_is_empty(&branch))
			continue;
		TRY(vector_push(folded, (struct folded_branch){ .branch = branch,
								.all_cycles = branch.cycles }));
		for (size_t length; (length = find_repeat(folded)); turn_length = length) {
			fold_repeat(folded, length);
			turn_end = folded->count;
		}
	}

	/* The stack may end in the middle of one more turn. */
	const size_t rest = folded->count - turn_end;

	if (rest < turn_length &&
	    are_equal(&folded->items[turn_end - turn_length], &folded->items[turn_end], rest))
		folded->count = turn_end;
	return NULL;
}
