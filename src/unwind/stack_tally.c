#include "unwind/stack_tally.h"

static struct error *cover_objects(struct stack_tally *tally, size_t count)
{
	while (tally->by_object.count < count)
		TRY(vector_push(&tally->by_object, (struct end_counts){ 0 }));
	return NULL;
}

struct error *stack_tally_count(struct stack_tally *tally, enum stack_end end,
				const struct object *object)
{
	tally->all.of[end]++;
	if (!object)
		return NULL;
	TRY(cover_objects(tally, (size_t)object_index(object) + 1));
	tally->by_object.items[object_index(object)].of[end]++;
	return NULL;
}

static void add_counts(struct end_counts *sum, const struct end_counts *counts)
{
	for (size_t end = 0; end < STACK_ENDS; end++)
		sum->of[end] += counts->of[end];
}

struct error *stack_tally_merge(struct stack_tally *tally, const struct stack_tally *other)
{
	TRY(cover_objects(tally, other->by_object.count));
	add_counts(&tally->all, &other->all);
	for (size_t i = 0; i < other->by_object.count; i++)
		add_counts(&tally->by_object.items[i], &other->by_object.items[i]);
	return NULL;
}

void stack_tally_deinit(struct stack_tally *tally)
{
	vector_deinit(&tally->by_object);
}
