#include <json.h>

#include "base/json.h"
#include "support/unit.h"

static void assert_becomes(const char *string, const char *expected)
{
	AUTO_TEXT text = { 0 };

	text_add_json_string(&text, string);
	assert_string_equal(text_string(&text), expected);
}

TEST(what_is_not_utf8_is_replaced)
{
	assert_becomes("\xc3\xa9\xe2\x82\xac\xf0\x9f\x90\xa7",
		       "\"\xc3\xa9\xe2\x82\xac\xf0\x9f\x90\xa7\"");
	assert_becomes("cut \xe2\x82", "\"cut \\ufffd\\ufffd\"");
	assert_becomes("\xc0\xaf", "\"\\ufffd\\ufffd\"");			/* too long */
	assert_becomes("\xed\xa0\x80", "\"\\ufffd\\ufffd\\ufffd\"");		/* a surrogate */
	assert_becomes("\xf4\x90\x80\x80", "\"\\ufffd\\ufffd\\ufffd\\ufffd\""); /* too high */
}

TEST(a_parser_gets_every_ascii_character_back)
{
	char all[128] = { 0 };
	AUTO_TEXT text = { 0 };

	for (char character = 0; character < 127; character++)
		all[(int)character] = (char)(character + 1);
	text_add_json_string(&text, all);
	assert_null(strpbrk(text_string(&text), "\n\033"));

	struct json_object *parsed = json_tokener_parse(text_string(&text));

	assert_string_equal(json_object_get_string(parsed), all);
	json_object_put(parsed);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(what_is_not_utf8_is_replaced),
		cmocka_unit_test(a_parser_gets_every_ascii_character_back),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
