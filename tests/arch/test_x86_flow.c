/* Instructions that no running test could safely hold. Branches are tested on real programs. */
#include "arch/x86_flow.h"
#include "support/unit.h"

#define CODE(bytes) (const uint8_t *)(bytes), sizeof(bytes) - 1

static enum x86_flow flow_of(size_t word_size, const uint8_t *code, size_t size)
{
	const struct zydis *zydis;

	assert_ok(zydis_load(&zydis));
	return x86_decode(zydis, word_size, code, size, 0x1000).flow;
}

TEST(what_cannot_be_followed_is_opaque)
{
	static const struct {
		const char *name;
		const uint8_t *code;
		size_t size, word_size;
	} cases[] = {
		{ "syscall", CODE("\x0f\x05"), 8 },
		{ "sysenter", CODE("\x0f\x34"), 4 },
		{ "int 0x80", CODE("\xcd\x80"), 8 },
		{ "int3", CODE("\xcc"), 8 },
		{ "int1", CODE("\xf1"), 8 },
		{ "into", CODE("\xce"), 4 },
		{ "iretq", CODE("\x48\xcf"), 8 },
		{ "far return", CODE("\xcb"), 8 },
		{ "far call", CODE("\xff\x18"), 8 },
		{ "far jump", CODE("\xea\0\0\0\0\x33\0"), 4 },
		{ "16-bit jump", CODE("\x66\xeb\x01"), 8 },
		{ "16-bit address", CODE("\x67\xff\x27"), 4 },
		{ "xbegin", CODE("\xc7\xf8\0\0\0\0"), 8 },
		{ "xabort", CODE("\xc6\xf8\0"), 8 },
		{ "xend", CODE("\x0f\x01\xd5"), 8 },
		{ "pushf", CODE("\x9c"), 8 },
		{ "popf", CODE("\x9d"), 4 },
		{ "mov to ss", CODE("\x8e\xd0"), 8 },
		{ "pop ss", CODE("\x17"), 4 },
		{ "half a call", CODE("\xe8\0\0"), 8 },
		{ "nothing", CODE(""), 8 },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++)
		if (flow_of(cases[i].word_size, cases[i].code, cases[i].size) != X86_OPAQUE)
			fail_msg("%s is not opaque", cases[i].name);
}

TEST(the_prefixes_that_compilers_put_on_branches_change_nothing)
{
	assert_int_equal(flow_of(8, CODE("\x66\x66\x48\xe8\0\0\0\0")), X86_CALL); /* for TLS */
	assert_int_equal(flow_of(8, CODE("\x67\xe8\0\0\0\0")), X86_CALL);
	assert_int_equal(flow_of(4, CODE("\x67\xe8\0\0\0\0")), X86_CALL); /* a relaxed GOT call */
	assert_int_equal(flow_of(8, CODE("\xf2\xff\x25\0\0\0\0")), X86_INDIRECT_JUMP);
	assert_int_equal(flow_of(8, CODE("\xf3\xc3")), X86_RETURN);
	assert_int_equal(flow_of(8, CODE("\x2e\x74\x01")), X86_CONDITIONAL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(what_cannot_be_followed_is_opaque),
		cmocka_unit_test(the_prefixes_that_compilers_put_on_branches_change_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
