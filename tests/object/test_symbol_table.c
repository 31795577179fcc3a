#include "base/text.h"
#include "object/symbol_builder.h"
#include "support/unit.h"

#include <stdio.h>

enum {
	LABEL = MERIT_NOT_WEAK | MERIT_GLOBAL,
	WEAK = MERIT_TYPED,
	LOCAL = MERIT_TYPED | MERIT_NOT_WEAK,
	GLOBAL = LOCAL | MERIT_GLOBAL,
	UNSIZED_LIMIT = 0x100,
};

struct listed {
	const char *name;
	uint64_t address;
	uint32_t size;
	uint8_t merit;
};

#define AUTO_TABLE CLEANUP(symbol_table_deinit) struct symbol_table
#define TABLE_OF(...) \
	table_of((struct listed[]){ __VA_ARGS__ }, COUNT_OF(((struct listed[]){ __VA_ARGS__ })))

static struct symbol_table table_of(const struct listed *listed, size_t count)
{
	struct symbol_table table = { 0 };
	struct text names = { 0 };
	AUTO_DRAFTS drafts = { 0 };

	for (size_t i = 0; i < count; i++) {
		const struct symbol_draft draft = {
			.symbol = { listed[i].address,
				    listed[i].size ? listed[i].size : UNSIZED_LIMIT, names.length },
			.merit = listed[i].merit,
			.is_unsized = !listed[i].size,
		};

		text_add_bytes(&names, listed[i].name, strlen(listed[i].name) + 1);
		assert_ok(vector_push(&drafts, draft));
	}
	table.strings[0] = (struct string_table){ names.chars, names.length };
	table.own_strings = names.chars;
	assert_ok(symbol_table_build(&table, &drafts));
	return table;
}

static const char *name_at(const struct symbol_table *table, uint64_t address)
{
	const struct symbol *symbol = symbol_table_find(table, address);

	return symbol ? symbol_table_name(table, symbol) : "";
}

TEST(aliases_are_ranked_by_type_binding_underscores_and_length)
{
	static const struct listed better_then_worse[][2] = {
		{ { "__f", 16, 8, WEAK }, { "a_long_label", 16, 8, LABEL } },
		{ { "__f", 16, 8, LOCAL }, { "a_long_name", 16, 8, WEAK } },
		{ { "__f", 16, 8, GLOBAL }, { "a_long_name", 16, 8, LOCAL } },
		{ { "_f", 16, 8, GLOBAL }, { "__a_long_name", 16, 8, GLOBAL } },
		{ { "cfree@GLIBC_2.2.5", 16, 8, GLOBAL }, { "free", 16, 8, GLOBAL } },
	};

	for (size_t i = 0; i < COUNT_OF(better_then_worse); i++) {
		const struct listed *pair = better_then_worse[i];
		AUTO_TABLE forwards = TABLE_OF(pair[0], pair[1]);
		AUTO_TABLE backwards = TABLE_OF(pair[1], pair[0]);

		assert_string_equal(name_at(&forwards, 20), pair[0].name);
		assert_string_equal(name_at(&backwards, 20), pair[0].name);
	}
}

TEST(mangled_aliases_compete_as_they_will_be_printed)
{
	AUTO_TABLE table = TABLE_OF({ "plain", 16, 8, GLOBAL }, { "_Z1fSs", 16, 8, GLOBAL },
				    { "_Z6longerv", 16, 8, GLOBAL });

	assert_string_equal(name_at(&table, 16), "plain");
	assert_ok(symbol_table_enable_demangling(&table));
	assert_string_equal(name_at(&table, 16), "f(std::string)");
	assert_ptr_equal(name_at(&table, 16), name_at(&table, 23));
}

TEST(unsized_symbols_end_at_the_next_or_with_what_holds_them)
{
	AUTO_TABLE table = TABLE_OF({ "empty", 0x10, 0, GLOBAL }, { "start", 0x10, 0, LOCAL },
				    { "outer", 0x20, 0x20, GLOBAL }, { "loop", 0x30, 0, LABEL },
				    { "last", 0x80, 0, LABEL });

	assert_string_equal(name_at(&table, 0x0f), "");
	assert_string_equal(name_at(&table, 0x1f), "start");
	assert_string_equal(name_at(&table, 0x2f), "outer");
	assert_string_equal(name_at(&table, 0x3f), "loop");
	assert_string_equal(name_at(&table, 0x40), "");
	assert_string_equal(name_at(&table, 0x7f + UNSIZED_LIMIT), "last");
	assert_string_equal(name_at(&table, 0x80 + UNSIZED_LIMIT), "");
}

TEST(a_short_alias_leaves_the_rest_to_the_long_one)
{
	AUTO_TABLE table = TABLE_OF({ "head", 16, 4, GLOBAL }, { "whole", 16, 8, LOCAL });

	assert_string_equal(name_at(&table, 19), "head");
	assert_string_equal(name_at(&table, 20), "whole");
	assert_string_equal(name_at(&table, 24), "");
}

/* The latest to start of those that cover the address. */
static const struct listed *search_slowly(const struct listed *listed, size_t count,
					  uint64_t address)
{
	const struct listed *found = NULL;

	for (size_t i = 0; i < count; i++)
		if (address - listed[i].address < listed[i].size &&
		    (!found || listed[i].address > found->address))
			found = &listed[i];
	return found;
}

TEST(lookups_agree_with_a_linear_search)
{
	struct listed listed[200];
	char names[COUNT_OF(listed)][24];
	uint64_t seed = 1;

	for (int round = 0; round < 300; round++) {
		const size_t count = 1 + random_below(&seed, COUNT_OF(listed));
		const uint64_t longest = BIT(random_below(&seed, 12));
		const uint64_t clusters[] = { 0, random_next(&seed) >> 1, UINT64_MAX - BIT(16) };

		/* Nested, overlapping and aliased at random. Aliases share a size and a name. */
		for (size_t i = 0; i < count; i++) {
			uint64_t address =
				clusters[random_below(&seed, 3)] + random_below(&seed, 2000);
			uint64_t own_seed = address;

			sprintf(names[i], "at_%lx", address);
			listed[i] = (struct listed){ names[i], address,
						     1 + random_below(&own_seed, longest), GLOBAL };
		}

		AUTO_TABLE table = table_of(listed, count);

		for (int probe = 0; probe < 500; probe++) {
			const uint64_t address =
				clusters[random_below(&seed, 3)] + random_below(&seed, 4000) - 10;
			const struct listed *expected = search_slowly(listed, count, address);

			assert_string_equal(name_at(&table, address),
					    expected ? expected->name : "");
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(aliases_are_ranked_by_type_binding_underscores_and_length),
		cmocka_unit_test(mangled_aliases_compete_as_they_will_be_printed),
		cmocka_unit_test(unsized_symbols_end_at_the_next_or_with_what_holds_them),
		cmocka_unit_test(a_short_alias_leaves_the_rest_to_the_long_one),
		cmocka_unit_test(lookups_agree_with_a_linear_search),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
