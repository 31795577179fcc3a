/* Charges samples to an annotation's rows. */
#include "profile/annotation.h"

uint32_t annotation_find_row(const struct annotation *annotation, uint64_t offset)
{
	size_t low = 0, high = annotation->instructions.count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;
		const struct instruction *instruction = &annotation->instructions.items[middle];
		const uint64_t start = instruction->address - annotation->address;

		if (offset < start)
			high = middle;
		else if (offset - start >= instruction->size)
			low = middle + 1;
		else
			return annotation->instruction_rows[middle];
	}
	return NO_ROW;
}

static struct cost *costs_of(struct annotation *annotation, size_t row)
{
	return &annotation->costs[row * annotation->event_count];
}

void annotation_charge(struct annotation *annotation, uint64_t offset, uint32_t event,
		       struct cost cost)
{
	const uint32_t row = annotation_find_row(annotation, offset);

	cost_add(&annotation->totals[event], cost);
	if (row != NO_ROW)
		cost_add(&costs_of(annotation, row)[event], cost);
}

void annotation_add_profile(struct annotation *annotation, const struct profile *profile,
			    struct context_test test)
{
	for (uint32_t event = 0; event < annotation->event_count; event++) {
		cost_add(&annotation->wholes[event],
			 profile->totals[annotation->first_event + event]);
		vector_for_each(stack, &profile->stacks[annotation->first_event + event]) {
			const uint32_t *words = (*stack)->words;
			const struct frame *leaf = &profile->frames.items[words[STACK_LEAF]];

			if (leaf->match.symbol == annotation->symbol &&
			    (!test.accepts ||
			     test.accepts(test.argument,
					  &profile->contexts.items[words[STACK_CONTEXT]])))
				annotation_charge(annotation, leaf->match.offset, event,
						  (*stack)->cost);
		}
	}
}

void annotation_clear(struct annotation *annotation)
{
	const size_t size = annotation->event_count * sizeof(struct cost);

	memset(annotation->costs, 0, annotation->rows.count * size);
	memset(annotation->totals, 0, size);
	memset(annotation->wholes, 0, size);
	vector_for_each(row, &annotation->rows) {
		row->branches = (struct branch_figures){ 0 };
		row->accesses = (struct access_figures){ 0 };
	}
}

static int compare_heat(const void *first, const void *second, void *context)
{
	const struct annotation *annotation = context;
	const uint32_t a = *(const uint32_t *)first, b = *(const uint32_t *)second;

	for (uint32_t event = 0; event < annotation->event_count; event++) {
		const int order = COMPARE(annotation_costs(annotation, b)[event].period,
					  annotation_costs(annotation, a)[event].period);

		if (order)
			return order;
	}
	return COMPARE(a, b);
}

static void note_figures(struct annotation *annotation, const struct annotation_row *row)
{
	annotation->has_branches |= row->branches.runs || row->branches.taken;
	annotation->has_predictions |= row->branches.judged != 0;
	annotation->has_cycles |= row->branches.timed != 0;
	annotation->has_latencies |= row->accesses.timed != 0;
	annotation->has_accesses |= row->accesses.accesses != 0;
}

void annotation_sum_up(struct annotation *annotation)
{
	struct cost *line = NULL;

	annotation->hot_rows.count = 0;
	for (uint32_t i = 0; i < annotation->rows.count; i++) {
		struct cost *costs = costs_of(annotation, i);
		bool is_hot = false;

		if (annotation->rows.items[i].kind != ROW_INSTRUCTION) {
			line = memset(costs, 0, annotation->event_count * sizeof(*costs));
			continue;
		}
		for (uint32_t event = 0; event < annotation->event_count; event++) {
			is_hot |= costs[event].samples || costs[event].period;
			if (line)
				cost_add(&line[event], costs[event]);
		}
		if (is_hot)
			annotation->hot_rows.items[annotation->hot_rows.count++] = i;
		note_figures(annotation, &annotation->rows.items[i]);
	}
	qsort_r(annotation->hot_rows.items, annotation->hot_rows.count, sizeof(uint32_t),
		compare_heat, annotation);
}
