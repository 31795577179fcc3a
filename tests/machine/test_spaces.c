#include "machine/spaces.h"
#include "support/unit.h"

enum {
	ADDRESSES = 200,
	VERSIONS = 1500,
};

/* For each address, the bias of its mapping, or 0. */
struct model {
	uint32_t space;
	uint16_t owners[ADDRESSES];
};

static void check_version(const struct spaces *spaces, const struct model *model)
{
	for (uint64_t address = 0; address < ADDRESSES; address++) {
		const struct extent found = spaces_find(spaces, model->space, address);

		assert_int_equal(found.mapping ? found.mapping->bias : 0, model->owners[address]);
		assert_in_range(address, found.start, found.end - 1);
		assert_int_equal(model->owners[found.start], model->owners[address]);
		assert_int_equal(model->owners[MIN(found.end, ADDRESSES) - 1],
				 model->owners[address]);
	}
}

TEST(every_sealed_version_keeps_its_own_mappings)
{
	CLEANUP(spaces_deinit) struct spaces spaces = { 0 };
	static struct model versions[VERSIONS];
	static uint64_t any_object;
	uint64_t seed = 3;
	uint16_t owner = 0;

	for (size_t i = 1; i < VERSIONS; i++) {
		struct model *model = &versions[i];

		*model = versions[random_below(&seed, 4) ? i - 1 : random_below(&seed, i)];
		for (uint64_t left = 1 + random_below(&seed, 3); left; left--) {
			const uint64_t start = random_below(&seed, ADDRESSES);
			const uint64_t length =
				random_below(&seed, random_below(&seed, 9) ? 8 : 90);
			const uint64_t end = MIN(start + length, ADDRESSES);
			const bool is_hole = random_below(&seed, 10) == 0;
			struct object *object = is_hole ? NULL : (struct object *)&any_object;

			assert_ok(spaces_map(
				&spaces, &model->space,
				(struct mapping){ start, end, ++owner, .object = object }));
			for (uint64_t address = start; address < end; address++)
				model->owners[address] = is_hole ? 0 : owner;
		}
		spaces_seal(&spaces);
	}
	for (size_t i = 0; i < VERSIONS; i++)
		check_version(&spaces, &versions[i]);
}

TEST(functions_show_through_anonymous_memory_only)
{
	CLEANUP(spaces_deinit) struct spaces spaces = { 0 };
	static uint64_t any_object;
	struct model model = { 0 };
	uint16_t functions[ADDRESSES] = { 0 }, mappings[ADDRESSES] = { 0 };
	uint64_t seed = 5;

	for (size_t owner = 1; owner < VERSIONS; owner++) {
		/* Owners take turns: anonymous memory, a file, a function. */
		const uint64_t start = random_below(&seed, ADDRESSES - 20);
		const struct mapping mapping = { start, start + random_below(&seed, 20), owner,
						 (struct object *)&any_object,
						 .is_anonymous = owner % 3 == 0 };
		const bool is_function = owner % 3 == 2;

		assert_ok((is_function ? spaces_map_function : spaces_map)(&spaces, &model.space,
									   mapping));
		for (uint64_t address = start; address < mapping.end; address++) {
			(is_function ? functions : mappings)[address] = (uint16_t)owner;
			model.owners[address] = functions[address] && mappings[address] % 3 == 0
							? functions[address]
							: mappings[address];
		}
		check_version(&spaces, &model);
	}
}

TEST(history_costs_a_few_nodes_for_each_mapping)
{
	CLEANUP(spaces_deinit) struct spaces spaces = { .seed = 1 };
	const size_t count = 20000;
	uint32_t space = EMPTY_SPACE;

	for (uint64_t i = 0; i < count; i++) {
		assert_ok(spaces_map(&spaces, &space,
				     (struct mapping){ i * 2, i * 2 + 1, 0, .object = NULL }));
		spaces_seal(&spaces);
	}
	assert_in_range(spaces.nodes.count, count, 30 * count);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_sealed_version_keeps_its_own_mappings),
		cmocka_unit_test(functions_show_through_anonymous_memory_only),
		cmocka_unit_test(history_costs_a_few_nodes_for_each_mapping),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
