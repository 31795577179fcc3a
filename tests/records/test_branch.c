#include "profile/branch_loops.h"
#include "support/unit.h"

enum {
	DEPTH = 32,
};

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

static void assert_folds_to(const char *letters, const char *expected)
{
	uint64_t words[DEPTH][WORDS_PER_BRANCH] = { 0 };
	const size_t count = strlen(letters);
	const struct branch_stack stack = { .count = count,
					    .entries = { (const uint8_t *)words,
							 count * WORDS_PER_BRANCH, false } };
	CLEANUP(free_indirect) struct folded_branches folded = { 0 };
	char found[2 * DEPTH + 1] = "", *end = found;

	for (size_t i = 0; i < count; i++)
		words[i][0] = (uint8_t)letters[i];
	assert_ok(branches_fold(&stack, &folded));
	vector_for_each(branch, &folded) {
		if (branch->iterations)
			*end++ = (char)('0' + branch->iterations);
		*end++ = (char)branch->branch.from;
	}
	assert_string_equal(found, expected);
}

TEST(loops_fold_from_the_inside)
{
	assert_folds_to("", "");
	assert_folds_to("abc", "abc");
	assert_folds_to("aaa", "3a");
	assert_folds_to("xababab", "x3ab");
	assert_folds_to("xabcabcab", "x2abc");
	assert_folds_to("abbcabbbbcy", "2a2bcy");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(flags_survive_but_reserved_bits_do_not),
		cmocka_unit_test(a_new_branch_has_no_flags),
		cmocka_unit_test(the_layout_is_the_kernels),
		cmocka_unit_test(loops_fold_from_the_inside),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
