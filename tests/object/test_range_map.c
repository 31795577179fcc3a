#include "object/range_map.h"
#include "support/unit.h"

TEST(the_highest_number_wins_however_ranges_overlap)
{
	enum {
		SPACE = 200,
		FLOOR = 5
	};
	uint64_t seed = 1;

	for (int round = 0; round < 2000; round++) {
		CLEANUP(range_map_deinit) struct range_map map = { .floor = FLOOR };
		uint32_t painted[2 * SPACE] = { 0 }, found;

		for (uint64_t left = random_below(&seed, 30); left; left--) {
			const uint64_t start = random_below(&seed, SPACE);
			const uint64_t end = start + random_below(&seed, left % 3 ? 10 : SPACE);
			const uint32_t number = 1 + random_below(&seed, 50);

			assert_ok(range_map_add(&map, start, end, number));
			for (uint64_t at = start; start >= FLOOR && at < end; at++)
				painted[at] = MAX(painted[at], number);
		}
		range_map_finish(&map);
		for (uint64_t at = 0; at < COUNT_OF(painted); at++)
			assert_int_equal(range_map_find(&map, at, &found) ? found : 0, painted[at]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_highest_number_wins_however_ranges_overlap),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
