#include "object/demangle.h"
#include "support/unit.h"

static void assert_demangled(const char *name, const char *expected)
{
	AUTO_TEXT text = { 0 };

	text_add(&text, ">");
	demangle(name, &text);
	assert_string_equal(text_string(&text) + 1, expected);
}

TEST(what_is_not_mangled_stays)
{
	static const char *const names[] = { "",
					     "f",
					     "i",
					     "Ss",
					     "_",
					     "_Z",
					     "_R",
					     "_Zebra",
					     "_RealName",
					     "a$uf6$b",
					     "\xff\xfe",
					     "f@plt",
					     "memcpy@@GLIBC_2.14",
					     "_GLOBAL__sub_I_main" };

	for (size_t i = 0; i < COUNT_OF(names); i++)
		assert_demangled(names[i], names[i]);
}

TEST(cxx_names_keep_their_parameters)
{
	assert_demangled("_Z5orderi", "order(int)");
	assert_demangled("_ZNK3app3KeyILi4EE4sizeEv", "app::Key<4>::size() const");
	assert_demangled("_Z5orderi.cold", "order(int) [clone .cold]");
	assert_demangled("_Znwm@plt", "operator new(unsigned long)@plt");
	assert_demangled("_Znwm@@GLIBCXX_3.4", "operator new(unsigned long)");
}

TEST(rust_names_lose_their_hashes)
{
	assert_demangled("_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write");
	assert_demangled("_ZN1r3run17h0123456789abcdefE.llvm.1234", "r::run");
	assert_demangled("_ZN1r3run17h0123456789abcdefE.cold", "r::run.cold");
	assert_demangled("_ZN1r13gr$uf6$$udf$e17h0123456789abcdefE", "r::größe");
	assert_demangled("_ZN1r16a$u4e2d$$u20000$17h0123456789abcdefE", "r::a中\U00020000");
	assert_demangled("_RINvCs1234_1r1gAhj4_E", "r::g::<[u8; 4]>");
	assert_demangled("_RNvCs1234_1r3run.llvm.12.warm", "r::run.llvm.12.warm");
	assert_demangled("_RINvCs1234_1r1gKo7ffffffffffffffffffe_E",
			 "r::g::<0x7ffffffffffffffffffe>");
}

TEST(names_of_several_kilobytes_are_demangled)
{
	AUTO_TEXT cxx = { 0 }, rust = { 0 }, expected = { 0 };

	text_add(&cxx, "_ZN");
	text_add(&rust, "_R");
	for (int i = 0; i < 200; i++)
		text_add(&rust, i ? "Nv" : "");
	text_add(&rust, "C");
	for (int i = 0; i < 200; i++) {
		text_printf(&cxx, "20level_%014d", i);
		text_printf(&rust, "20level_%014d", i);
		text_printf(&expected, "%slevel_%014d", i ? "::" : "", i);
	}
	text_add(&cxx, "E");
	assert_demangled(text_string(&cxx), text_string(&expected));
	assert_demangled(text_string(&rust), text_string(&expected));
}

TEST(names_that_would_never_end_stay_mangled)
{
	AUTO_TEXT doubling = { 0 }, deep = { 0 };

	/* Each parameter is a pair of the one before. */
	text_add(&doubling, "_Z1f1PIiiE");
	for (const char *digit = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXY"; *digit; digit++)
		text_printf(&doubling, "S_IS%c_S%c_E", *digit, *digit);
	assert_demangled(text_string(&doubling), text_string(&doubling));
	for (size_t length = 8000; length < 10 * MIB; length *= 30) {
		deep.length = 0;
		text_add(&deep, "_Z1f");
		text_repeat(&deep, 'P', length);
		text_add(&deep, "i");
		assert_demangled(text_string(&deep), text_string(&deep));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(what_is_not_mangled_stays),
		cmocka_unit_test(cxx_names_keep_their_parameters),
		cmocka_unit_test(rust_names_lose_their_hashes),
		cmocka_unit_test(names_of_several_kilobytes_are_demangled),
		cmocka_unit_test(names_that_would_never_end_stay_mangled),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
