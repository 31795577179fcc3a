#include "object/plt_stubs.h"

#include <elf.h>

/* Moves past the bytes if they come next. */
static bool skip_bytes(struct cursor *code, const char *bytes)
{
	const size_t size = strlen(bytes);

	return code->left >= size && memcmp(code->next, bytes, size) == 0 &&
	       cursor_bytes(code, size);
}

/* Moves past the next instruction if it has the pattern in the bits of the mask. */
static bool skip_word(struct cursor *code, uint32_t mask, uint32_t pattern, uint32_t *word)
{
	if (code->left < sizeof(*word))
		return false;
	*word = load_u32(code->next, code->swapped);
	return (*word & mask) == pattern && cursor_bytes(code, sizeof(*word));
}

static uint64_t sign_extend(uint64_t value, int bits)
{
	return (value ^ BIT(bits - 1)) - BIT(bits - 1);
}

static bool decode_x86_64(struct plt_site *site, uint64_t *slot)
{
	struct cursor *code = &site->code;
	const uint64_t end = site->address + code->left;

	skip_bytes(code, "\xf3\x0f\x1e\xfa"); /* endbr64 */
	if (skip_bytes(code, "\x41\xbb"))     /* mov $index, %r11d */
		cursor_u32(code);
	skip_bytes(code, "\xf2");	   /* bnd */
	if (!skip_bytes(code, "\xff\x25")) /* jmp *slot(%rip) */
		return false;
	*slot = sign_extend(cursor_u32(code), 32);
	*slot += end - code->left;
	return true;
}

static bool decode_i386(struct plt_site *site, uint64_t *slot)
{
	struct cursor *code = &site->code;

	skip_bytes(code, "\xf3\x0f\x1e\xfb"); /* endbr32 */
	if (skip_bytes(code, "\xff\x25"))     /* jmp *slot */
		*slot = cursor_u32(code);
	else if (skip_bytes(code, "\xff\xa3")) /* jmp *slot(%ebx) */
		*slot = (uint32_t)(site->got + cursor_u32(code));
	else
		return false;
	return true;
}

static bool decode_aarch64(struct plt_site *site, uint64_t *slot)
{
	struct cursor *code = &site->code;
	uint32_t page, load;

	code->swapped = false; /* instructions are little-endian in any file */

	const bool has_landing_pad = skip_word(code, 0xffffffff, 0xd503245f, &page); /* bti c */
	const uint64_t pc = site->address + (has_landing_pad ? 4 : 0);

	if (!skip_word(code, 0x9f00001f, 0x90000010, &page) || /* adrp x16, slot */
	    !skip_word(code, 0xffc003ff, 0xf9400211, &load))   /* ldr x17, [x16, :lo12:slot] */
		return false;

	const uint64_t pages = sign_extend((page >> 5 & 0x7ffff) << 2 | (page >> 29 & 3), 21);

	*slot = ((pc >> 12) + pages) << 12 | (load >> 10 & 0xfff) * 8;
	return true;
}

static uint32_t arm_immediate(uint32_t instruction)
{
	const uint32_t value = instruction & 0xff, rotation = (instruction >> 8 & 15) * 2;

	return value >> rotation | value << (-rotation & 31);
}

static bool decode_arm(struct plt_site *site, uint64_t *slot)
{
	struct cursor *code = &site->code;
	uint32_t word, target = (uint32_t)site->address + 8;

	code->swapped = false;				/* as on AArch64, since Armv6 */
	if (skip_word(code, 0x0000ffff, 0x4778, &word)) /* bx pc, for callers in Thumb state */
		target += 4;
	if (skip_word(code, 0xffffffff, 0xe59fc004, &word)) {	       /* ldr ip, distance */
		if (!skip_word(code, 0xffffffff, 0xe08cc00f, &word) || /* add ip, ip, pc */
		    !skip_word(code, 0xffffffff, 0xe59cf000, &word))   /* ldr pc, [ip] */
			return false;
		*slot = (uint32_t)(target + 4 + cursor_u32(code));
		return true;
	}
	if (!skip_word(code, 0xfffff000, 0xe28fc000, &word)) /* add ip, pc, #part */
		return false;
	do
		target += arm_immediate(word);
	while (skip_word(code, 0xfffff000, 0xe28cc000, &word)); /* add ip, ip, #part */
	if (!skip_word(code, 0xfffff000, 0xe5bcf000, &word))	/* ldr pc, [ip, #part]! */
		return false;
	*slot = (uint32_t)(target + (word & 0xfff));
	return true;
}

const struct plt_format *plt_format_of(uint16_t machine)
{
	static const struct plt_format formats[] = {
		{ EM_X86_64, 8, 16, R_X86_64_IRELATIVE, decode_x86_64 },
		{ EM_386, 8, 16, R_386_IRELATIVE, decode_i386 },
		{ EM_AARCH64, 4, 24, R_AARCH64_IRELATIVE, decode_aarch64 },
		{ EM_ARM, 4, 20, R_ARM_IRELATIVE, decode_arm },
	};

	for (size_t i = 0; i < COUNT_OF(formats); i++)
		if (formats[i].machine == machine)
			return &formats[i];
	return NULL;
}
