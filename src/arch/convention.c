#include "arch/convention.h"

#include <string.h>

enum {
	STUB_SIZE = 16,
};

static bool has_code(const uint8_t *table, size_t size, size_t at, const char *code)
{
	return at < size && size - at >= strlen(code) &&
	       memcmp(table + at, code, strlen(code)) == 0;
}

/* A stub that is not bound yet pushes its number, and jumps to the first, which pushes again. */
static uint32_t x86_stub_depth(const uint8_t *table, size_t size, size_t at)
{
	const size_t push_size = 5, start = at - at % STUB_SIZE;

	if (start == 0 && has_code(table, size, 0, "\xff\x35"))
		return at ? 16 : 8;
	if (at - start < push_size || !has_code(table, size, at - push_size, "\x68"))
		return 0;
	return has_code(table, size, at, "\xe9") || has_code(table, size, at, "\xf2\xe9") ? 8 : 0;
}

/* Only the first pushes: stp x16, x30, [sp, #-16]!, perhaps after a landing pad. */
static uint32_t aarch64_stub_depth(const uint8_t *table, size_t size, size_t at)
{
	for (size_t push = 0; push <= 4 && push < at && at < 2 * STUB_SIZE; push += 4)
		if (has_code(table, size, push, "\xf0\x7b\xbf\xa9"))
			return 16;
	return 0;
}

static const struct convention x86_64 = {
	.register_count = 17,
	/* rax, rdx, rcx, rbx, rsi, rdi, rbp, rsp, r8 to r15, rip */
	.sample_bits = (const uint8_t[]){ 0, 3, 2, 1, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23, 8 },
	.stack_pointer = 7,
	.frame_pointer = 6,
	.program_counter = 16,
	.return_column = 16,
	.record_is_at_top = true,
	.address_bits = (const uint8_t[]){ 64, 0 },
	.signal_return = {
		.code = "\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05", /* mov $15, %rax; syscall */
		.code_size = 9,
		.registers_offset = 40,
		.registers = (const uint8_t[]){ 8, 9, 10, 11, 12, 13, 14, 15, 5, 4, 6, 3, 1, 0, 2, 7, 16 },
	},
	.stub_depth = x86_stub_depth,
};

/* x0 to x30, sp and pc have the same order everywhere. */
static const uint8_t in_order[CONVENTION_REGISTERS] = {
	0,  1,	2,  3,	4,  5,	6,  7,	8,  9,	10, 11, 12, 13, 14, 15, 16,
	17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32,
};

static const struct convention aarch64 = {
	.register_count = 33,
	.sample_bits = in_order,
	.stack_pointer = 31,
	.frame_pointer = 29,
	.program_counter = 32,
	.return_column = 30,
	.address_bits = (const uint8_t[]){ 48, 47, 42, 39, 0 },
	.signal_return = {
		.code = "\x68\x11\x80\xd2\x01\x00\x00\xd4", /* mov x8, #139; svc #0 */
		.code_size = 8,
		.registers_offset = 312,
		.registers = in_order,
	},
	.stub_depth = aarch64_stub_depth,
};

const struct convention *convention_for(const char *arch)
{
	static const struct {
		const char *arch;
		const struct convention *convention;
	} known[] = { { "x86_64", &x86_64 }, { "aarch64", &aarch64 }, { "arm64", &aarch64 } };

	for (size_t i = 0; arch && i < COUNT_OF(known); i++)
		if (strcmp(known[i].arch, arch) == 0)
			return known[i].convention;
	return NULL;
}
