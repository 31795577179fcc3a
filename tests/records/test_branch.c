#include "records/branch.h"
#include "support/unit.h"

TEST(flags_survive_but_reserved_bits_do_not)
{
	uint64_t seed = 1;

	for (int i = 0; i < 10000; i++) {
		const uint64_t word = random_next(&seed);
		const struct branch branch = branch_decode(1, 2, word);

		assert_int_equal(branch_encode_flags(&branch), word & (BIT(BRANCH_FLAG_BITS) - 1));
	}
}

TEST(a_new_branch_has_no_flags)
{
	const struct branch branch = branch_make(UINT64_MAX, UINT64_MAX);

	assert_int_equal(branch_encode_flags(&branch), 0);
}

/* The kernel's own bit fields say where each flag lies. */
TEST(the_layout_is_the_kernels)
{
	const struct perf_branch_entry entry = { .predicted = 1,
						 .abort = 1,
						 .cycles = 0x8001,
						 .type = 9,
						 .spec = 2,
						 .new_type = 5,
						 .priv = 6 };
	const struct branch_stack stack = {
		.count = 1, .entries = { (const uint8_t *)&entry, WORDS_PER_BRANCH, false }
	};
	const struct branch branch = branch_stack_at(&stack, 0);

	assert_true(branch.predicted && branch.aborted && !branch.mispredicted &&
		    !branch.in_transaction && !branch.not_taken);
	assert_int_equal(branch.cycles, 0x8001);
	assert_int_equal(branch.type, 9);
	assert_int_equal(branch.speculation, 2);
	assert_int_equal(branch.new_type, 5);
	assert_int_equal(branch.privilege, 6);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(flags_survive_but_reserved_bits_do_not),
		cmocka_unit_test(a_new_branch_has_no_flags),
		cmocka_unit_test(the_layout_is_the_kernels),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
