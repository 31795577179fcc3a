#include "profile/beats.h"
#include "support/unit.h"

enum {
	STACKS = 3,
	THREADS = 2,
	SAMPLES = 2500000, /* enough for two merges */
};

struct grid {
	struct cost costs[MOST_TIME_STEPS][STACKS][THREADS];
};

static void count(struct grid *grid, const struct time_steps *steps, struct beat beat)
{
	cost_add(&grid->costs[time_step_of(steps, beat.time)][beat.stack][beat.tid],
		 (struct cost){ beat.period, beat.samples });
}

/* The recording grows ever longer, and a few of its samples have no time. */
static struct beat make_beat(uint64_t *seed, uint64_t number)
{
	return (struct beat){ .time = number % 1000 ? NS_PER_S + number * number : 0,
			      .period = random_below(seed, 1000),
			      .samples = 1,
			      .tid = (uint32_t)random_below(seed, THREADS),
			      .stack = (uint32_t)random_below(seed, STACKS) };
}

TEST(merging_bounds_the_memory_and_moves_no_sample)
{
	static struct grid expected, found;
	CLEANUP(free_indirect) struct beats beats = { 0 };
	struct time_range span = { 0 };
	uint64_t seed = 1;

	for (uint64_t i = 0; i < SAMPLES; i++)
		assert_ok(beats_add(&beats, make_beat(&seed, i)));
	assert_true(beats.count < SAMPLES / 4);
	beats_widen_span(&beats, &span);

	const struct time_steps steps = time_steps_for(span);

	assert_in_range(steps.count, MOST_TIME_STEPS / 2, MOST_TIME_STEPS);
	seed = 1;
	for (uint64_t i = 0; i < SAMPLES; i++)
		count(&expected, &steps, make_beat(&seed, i));
	vector_for_each(beat, &beats)
		count(&found, &steps, *beat);
	assert_memory_equal(&found, &expected, sizeof(found));
}

TEST(steps_hold_any_span)
{
	assert_int_equal(time_steps_for((struct time_range){ 0 }).count, 1);
	assert_int_equal(time_steps_for((struct time_range){ 1, 10 * NS_PER_MS - 1 }).count, 10);
	assert_in_range(time_steps_for((struct time_range){ 1, UINT64_MAX }).count,
			MOST_TIME_STEPS / 2, MOST_TIME_STEPS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(merging_bounds_the_memory_and_moves_no_sample),
		cmocka_unit_test(steps_hold_any_span),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
