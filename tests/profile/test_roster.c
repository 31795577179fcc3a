#include "profile/roster.h"
#include "support/unit.h"

static void copies_go_by_their_original(UNUSED void **state)
{
	static const char *const names[] = { "parse",
					     "parse.cold",
					     "parse.cold.1",
					     "parse.part.0.isra.0",
					     "parse.localalias",
					     "parse.__uniq.123.llvm.45",
					     "parse [clone .cold]" };

	for (size_t i = 0; i < COUNT_OF(names); i++)
		assert_int_equal(lasting_name(names[i]).length, strlen("parse"));
}

static void ordinary_dots_mark_no_copy(UNUSED void **state)
{
	assert_false(starts_with_copy_mark(".partition"));
	assert_false(starts_with_copy_mark(".coldStart"));
	assert_int_equal(lasting_name("cache.coldStart.cold").length, strlen("cache.coldStart"));
	assert_int_equal(lasting_name("").length, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(copies_go_by_their_original),
		cmocka_unit_test(ordinary_dots_mark_no_copy),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
