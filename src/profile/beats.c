#include "profile/beats.h"

enum {
	/* Appending is much cheaper than looking for a beat to add to, so most never merge. */
	FEWEST_TO_MERGE = 1 << 20,
};

struct time_steps time_steps_for(struct time_range span)
{
	uint64_t length = NS_PER_MS;

	while (span.last / length - span.first / length >= MOST_TIME_STEPS)
		length *= 2;
	return (struct time_steps){ span.first - span.first % length, length,
				    (uint32_t)(span.last / length - span.first / length + 1) };
}

void beats_widen_span(const struct beats *beats, struct time_range *span)
{
	vector_for_each(beat, beats)
		time_range_widen(span, beat->time);
}

static struct error *merge(struct beats *beats)
{
	CLEANUP(sums_deinit) struct sums merged = { 0 };
	struct time_range span = { 0 };

	beats_widen_span(beats, &span);

	const struct time_steps steps = time_steps_for(span);

	vector_for_each(beat, beats) {
		const uint32_t key[] = { beat->stack, beat->tid,
					 beat->time ? 1 + time_step_of(&steps, beat->time) : 0 };

		TRY(sums_add(&merged, key, COUNT_OF(key),
			     (struct cost){ beat->period, beat->samples }));
	}
	beats->count = 0;
	sums_for_each(sum, &merged) {
		const uint32_t step = sum->words[2];
		/* Which time within the step it is cannot matter: steps only grow. */
		const uint64_t time = step ? MAX(steps.start + (step - 1) * steps.length, 1) : 0;

		beats->items[beats->count++] =
			(struct beat){ time, sum->cost.period, (uint32_t)sum->cost.samples,
				       sum->words[1], sum->words[0] };
	}
	beats->count_when_merged = beats->count;
	return NULL;
}

struct error *beats_add(struct beats *beats, struct beat beat)
{
	if (unlikely(beats->count >= FEWEST_TO_MERGE + 2 * beats->count_when_merged))
		TRY(merge(beats));
	return vector_push(beats, beat);
}

struct error *beats_spread(struct beats *beats, struct beat beat, struct time_range range)
{
	struct time_range *seen = &beats->spread;

	*seen = (struct time_range){ seen->last ? MIN(seen->first, range.first) : range.first,
				     MAX(seen->last, range.last) };

	const uint64_t step = time_steps_for(*seen).length;

	for (uint64_t left = time_range_length(range); left; left -= beat.period) {
		beat.time = range.last - left + 1;
		beat.period = MIN(left, step - beat.time % step);
		TRY(beats_add(beats, beat));
		beat.samples = 0;
	}
	return NULL;
}
