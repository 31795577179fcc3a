#include <dwarf.h>

#include "support/unit.h"
#include "unwind/expression.h"

#define RUN(result, ...) \
	run((const uint8_t[]){ __VA_ARGS__ }, sizeof((const uint8_t[]){ __VA_ARGS__ }), result)
#define assert_yields(expected, ...)                                     \
	do {                                                             \
		uint64_t result;                                         \
		assert_int_equal(RUN(&result, __VA_ARGS__), STEP_TAKEN); \
		assert_int_equal(result, (uint64_t)(expected));          \
	} while (0)
#define assert_stops(outcome, ...) assert_int_equal(RUN(&(uint64_t){ 0 }, __VA_ARGS__), outcome)

/* Register 7 points to two words of stack, register 16 is 0x102b, and the others are unknown. */
static enum step run(const uint8_t *code, size_t size, uint64_t *result)
{
	static const uint64_t words[] = { 0x1122334455667788, 42 };
	const struct stack_copy copy = { { (const uint8_t *)words, sizeof(words) }, 0x7000 };
	const struct frame_registers frame = { BIT(7) | BIT(16), { [7] = 0x7000, [16] = 0x102b } };
	const struct cfi_rule rule = { code, .expression_size = (uint32_t)size };

	return cfi_expression_run(&rule, &frame, &copy, NULL, result);
}

TEST(a_linkage_table_has_pushed_a_word_from_its_eleventh_byte_on)
{
	assert_yields(0x7010, DW_OP_breg7, 8, DW_OP_breg16, 0, DW_OP_lit15, DW_OP_and, DW_OP_lit11,
		      DW_OP_ge, DW_OP_lit3, DW_OP_shl, DW_OP_plus);
	assert_yields(0x7008, DW_OP_breg7, 8, DW_OP_breg16, 0x7f, DW_OP_lit15, DW_OP_and,
		      DW_OP_lit11, DW_OP_ge, DW_OP_lit3, DW_OP_shl, DW_OP_plus);
}

TEST(arithmetic_is_that_of_the_standard)
{
	assert_yields(-2, DW_OP_lit3, DW_OP_lit5, DW_OP_minus);
	assert_yields(-3, DW_OP_const1s, 0xf9, DW_OP_lit2, DW_OP_div);
	assert_yields(INT64_MIN, DW_OP_lit1, DW_OP_const1u, 63, DW_OP_shl, DW_OP_consts, 0x7f,
		      DW_OP_div);
	assert_yields(1, DW_OP_lit7, DW_OP_lit3, DW_OP_mod);
	assert_yields(-4, DW_OP_const2s, 0xf0, 0xff, DW_OP_lit2, DW_OP_shra);
	assert_yields(3, DW_OP_lit0, DW_OP_not, DW_OP_const1u, 62, DW_OP_shr);
	assert_yields(1, DW_OP_lit1, DW_OP_neg, DW_OP_lit0, DW_OP_lt);
	assert_yields(305, DW_OP_lit5, DW_OP_neg, DW_OP_abs, DW_OP_plus_uconst, 0xac, 0x02);
	assert_yields(0x0d, DW_OP_lit6, DW_OP_lit3, DW_OP_xor, DW_OP_lit8, DW_OP_or);
}

TEST(the_stack_can_be_rearranged)
{
	assert_yields(2, DW_OP_lit1, DW_OP_lit2, DW_OP_lit3, DW_OP_rot);
	assert_yields(3, DW_OP_lit1, DW_OP_lit2, DW_OP_lit3, DW_OP_rot, DW_OP_drop, DW_OP_drop);
	assert_yields(1, DW_OP_lit1, DW_OP_lit2, DW_OP_swap);
	assert_yields(1, DW_OP_lit1, DW_OP_lit2, DW_OP_over);
	assert_yields(1, DW_OP_lit1, DW_OP_lit2, DW_OP_lit3, DW_OP_pick, 2);
	/* Doubles 1, five times. */
	assert_yields(32, DW_OP_lit1, DW_OP_lit5, DW_OP_swap, DW_OP_lit2, DW_OP_mul, DW_OP_swap,
		      DW_OP_lit1, DW_OP_minus, DW_OP_dup, DW_OP_bra, 0xf6, 0xff, DW_OP_drop);
}

TEST(only_the_copy_can_be_read)
{
	assert_yields(42, DW_OP_bregx, 7, 8, DW_OP_deref);
	assert_yields(0x7788, DW_OP_breg7, 0, DW_OP_deref_size, 2);
	assert_stops(STEP_OFF_COPY, DW_OP_breg7, 9, DW_OP_deref);
	assert_stops(STEP_FAILED, DW_OP_breg7, 0x7f, DW_OP_deref);
}

TEST(nonsense_fails)
{
	assert_stops(STEP_FAILED, DW_OP_breg3, 0);
	assert_stops(STEP_FAILED, DW_OP_lit1, DW_OP_plus);
	assert_stops(STEP_FAILED, DW_OP_lit1, DW_OP_lit0, DW_OP_div);
	assert_stops(STEP_FAILED, DW_OP_const4u, 1);
	assert_stops(STEP_FAILED, DW_OP_lit1, DW_OP_skip, 0xfd, 0xff);
	assert_stops(STEP_FAILED, DW_OP_lit1, DW_OP_skip, 0xfc, 0xff);
	assert_stops(STEP_FAILED, DW_OP_lit1, DW_OP_skip, 1, 0);
}

TEST(random_code_ends)
{
	uint64_t seed = 1, result;
	size_t successes = 0;

	for (int round = 0; round < 100000; round++) {
		uint8_t code[12] = { DW_OP_breg7, 0, DW_OP_lit9, DW_OP_dup, DW_OP_not };

		for (size_t i = 5; i < sizeof(code); i++)
			code[i] = (uint8_t)random_below(&seed, round % 2 ? 256 : DW_OP_lit4);
		successes += run(code, sizeof(code), &result) == STEP_TAKEN;
	}
	assert_in_range(successes, 1000, 90000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_linkage_table_has_pushed_a_word_from_its_eleventh_byte_on),
		cmocka_unit_test(arithmetic_is_that_of_the_standard),
		cmocka_unit_test(the_stack_can_be_rearranged),
		cmocka_unit_test(only_the_copy_can_be_read),
		cmocka_unit_test(nonsense_fails),
		cmocka_unit_test(random_code_ends),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
