#include "base/short_name.h"
#include "support/unit.h"

static void assert_becomes(const char *name, const char *expected)
{
	AUTO_TEXT text = { 0 };

	text_add_short_name(&text, name);
	assert_string_equal(text_string(&text), expected);
}

TEST(cpp_loses_types_templates_parameters_and_namespaces)
{
	assert_becomes("order(int)", "order");
	assert_becomes("void std::vector<int, std::allocator<int> >::_M_realloc_insert<int const&>("
		       "int*, int const&) [clone .isra.0]",
		       "vector::_M_realloc_insert");
	assert_becomes("(anonymous namespace)::Parser::name[abi:cxx11]() const &", "Parser::name");
	assert_becomes("char const* find<((3)>(2))>(char const*)", "find");
	assert_becomes("decltype (({parm#1}.get)()) peek<Box>(Box&)", "peek");
	assert_becomes("a::Tree<int>::~Tree()", "Tree::~Tree");
	assert_becomes("operator delete(void*, unsigned long)@plt", "operator delete@plt");
}

TEST(operators_keep_their_signs)
{
	assert_becomes("std::ostream& std::operator<< <char>(std::ostream&, char)",
		       "std::operator<<");
	assert_becomes("bool operator==<int>(A<int>, A<int>)", "operator==");
	assert_becomes("a::Key::operator<(a::Key const&) const", "Key::operator<");
	assert_becomes("Ptr<int>::operator->() const", "Ptr::operator->");
	assert_becomes("std::hash<int>::operator()(int) const", "hash::operator()");
	assert_becomes("Row::operator char const*() const", "Row::operator char const*");
	assert_becomes("void sort<&(Key::operator>(Key))>(Key*)", "sort");
}

TEST(closures_are_named_after_their_function)
{
	assert_becomes(
		"a::Pool::run(int) const::{lambda(Task<int>&)#2}::operator()(Task<int>&) const",
		"Pool::run::{lambda#2}");
	assert_becomes("main::$_0::operator()() const", "main::$_0");
	assert_becomes("std::rt::lang_start::{{closure}}", "rt::lang_start::{{closure}}");
	assert_becomes("std::rt::lang_start::<()>::{closure#0}", "rt::lang_start::{closure#0}");
}

TEST(rust_methods_are_named_after_their_type)
{
	assert_becomes("<alloc::vec::Vec<T,A> as core::ops::drop::Drop>::drop", "Vec::drop");
	assert_becomes("<&mut a::Reader>::next", "Reader::next");
	assert_becomes("<[u8; 4] as core::fmt::Debug>::fmt", "Debug::fmt");
	assert_becomes("core::slice::<impl [T]>::sort", "slice::sort");
	assert_becomes("core::ptr::drop_in_place<fn(u8) -> u8>", "ptr::drop_in_place");
	assert_becomes("app::db::load.llvm.42", "db::load.llvm.42");
}

TEST(other_names_stay_whole)
{
	static const char *const names[] = {
		"",
		"memcpy",
		"spin.part.0",
		"main.(*Server).Serve",
		"JS:*fib /app/fib.js:1:13",
		"py::<module>:/app/main.py",
		"int java.lang.String.hashCode()",
		"Ljava/lang/String;::hashCode",
		"two words",
		"open<(",
		"</script>",
	};

	for (size_t i = 0; i < COUNT_OF(names); i++)
		assert_becomes(names[i], names[i]);
}

TEST(any_mix_of_pieces_gives_a_name)
{
	static const char *const pieces[] = { "a",	  "::",	 "<",	 ">",  "(",  ")",
					      "{",	  "}",	 "[",	 "]",  " ",  "@",
					      "operator", "$_0", " as ", "->", "::", "." };
	uint64_t seed = 1;

	for (int round = 0; round < 20000; round++) {
		AUTO_TEXT name = { 0 };
		AUTO_TEXT shortened = { 0 };

		for (uint64_t i = 1 + random_below(&seed, 12); i; i--)
			text_add(&name, pieces[random_below(&seed, COUNT_OF(pieces))]);
		text_add_short_name(&shortened, text_string(&name));
		/* At worst, two separators are added. */
		assert_in_range(shortened.length, 1, name.length + strlen("::::"));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(cpp_loses_types_templates_parameters_and_namespaces),
		cmocka_unit_test(operators_keep_their_signs),
		cmocka_unit_test(closures_are_named_after_their_function),
		cmocka_unit_test(rust_methods_are_named_after_their_type),
		cmocka_unit_test(other_names_stay_whole),
		cmocka_unit_test(any_mix_of_pieces_gives_a_name),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
