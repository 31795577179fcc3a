#include "pipeline/stitcher.h"

#include "base/hash.h"

/* Wrong guesses in a recursion could otherwise pile up for ever. */
enum {
	MOST_BORROWED_CALLS = 1024,
};

static struct error *find_thread(struct stitcher *stitcher, uint32_t tid, struct seen_stack **found)
{
	struct probe probe = index_probe(&stitcher->threads_by_tid, hash_word(tid));

	for (uint32_t i; probe_next(&probe, &i);) {
		*found = &stitcher->threads.items[i];
		if ((*found)->tid == tid)
			return NULL;
	}
	TRY(vector_push(&stitcher->threads, (struct seen_stack){ .tid = tid }));
	*found = vector_last(&stitcher->threads);
	return index_add(&stitcher->threads_by_tid, hash_word(tid), stitcher->threads.count - 1);
}

static struct seen_call call_from_oldest(const struct branch_stack *stack, size_t age)
{
	const size_t index = stack->count - 1 - age;
	const struct branch branch = branch_stack_at(stack, index);

	return (struct seen_call){ branch.from, branch.to, branch_stack_flags(stack, index) };
}

/* How many of the last stack's calls lie below the oldest of this one. */
static size_t count_calls_below(const struct seen_stack *last, const struct branch_stack *stack,
				uint32_t depth)
{
	if (!stack->count || stack->count > depth || stack->hardware_index >= depth ||
	    last->newest_slot >= depth)
		return 0;

	const size_t oldest_slot = (stack->hardware_index + depth - (stack->count - 1)) % depth;
	const size_t newer_then = (last->newest_slot + depth - oldest_slot) % depth;

	if (newer_then >= last->recorded)
		return 0;

	const size_t below = last->calls.count - 1 - newer_then;
	const struct seen_call oldest = call_from_oldest(stack, 0);

	return memcmp(&oldest, &last->calls.items[below], sizeof(oldest)) == 0 ? below : 0;
}

struct error *stitcher_add(struct stitcher *stitcher, uint32_t tid,
			   const struct branch_stack *stack)
{
	struct seen_stack *last;

	TRY(find_thread(stitcher, tid, &last));

	const size_t below = count_calls_below(last, stack, stitcher->depth);

	last->calls.count = below <= MOST_BORROWED_CALLS ? below : 0;
	stitcher->older.count = 0;
	for (size_t i = last->calls.count; i--;)
		TRY(vector_push(&stitcher->older, last->calls.items[i].from));
	for (size_t age = 0; age < stack->count; age++)
		TRY(vector_push(&last->calls, call_from_oldest(stack, age)));
	last->recorded = stack->count;
	last->newest_slot = stack->hardware_index;
	return NULL;
}

void stitcher_deinit(struct stitcher *stitcher)
{
	vector_for_each(thread, &stitcher->threads)
		vector_deinit(&thread->calls);
	vector_deinit(&stitcher->threads);
	index_deinit(&stitcher->threads_by_tid);
	vector_deinit(&stitcher->older);
}
