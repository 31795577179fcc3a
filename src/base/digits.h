/* Numbers to digits without printf, for what is printed millions of times. */
#pragma once

#include <string.h>

#include "base/compiler.h"

enum {
	HEX_WORD_WIDTH = 16,
};

static inline size_t count_digits(uint64_t value)
{
	static const uint64_t powers[] = {
		0,
		10,
		100,
		1000,
		10000,
		100000,
		1000000,
		10000000,
		100000000,
		1000000000,
		10000000000,
		100000000000,
		1000000000000,
		10000000000000,
		100000000000000,
		1000000000000000,
		10000000000000000,
		100000000000000000,
		1000000000000000000,
		10000000000000000000U,
	};
	/* 1233 / 4096 is just below log10(2). */
	const size_t estimate = (size_t)(64 - __builtin_clzll(value | 1)) * 1233 >> 12;

	return estimate + (value >= powers[estimate]);
}

/* Writes the digits so that they end at `end`, and returns their start. */
static inline char *format_decimal_before(char *end, uint64_t value)
{
	static const char pairs[] = "00010203040506070809101112131415161718192021222324"
				    "25262728293031323334353637383940414243444546474849"
				    "50515253545556575859606162636465666768697071727374"
				    "75767778798081828384858687888990919293949596979899";

	for (; value >= 100; value /= 100)
		memcpy(end -= 2, &pairs[value % 100 * 2], 2);
	if (value >= 10)
		memcpy(end -= 2, &pairs[value * 2], 2);
	else
		*--end = (char)('0' + value);
	return end;
}

/* As "%16lx" does, with no NUL and no branch. */
static inline void format_hex_word(char out[HEX_WORD_WIDTH], uint64_t value)
{
	typedef int8_t bytes __attribute__((vector_size(HEX_WORD_WIDTH)));
	typedef uint64_t words __attribute__((vector_size(HEX_WORD_WIDTH)));
	const bytes columns = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15 };
	const uint64_t reversed = __builtin_bswap64(value);
	words nibbles = { (uint32_t)reversed, reversed >> 32 };

	/* Spread the bytes apart, and then give each half of a byte one of its own. */
	nibbles = (nibbles | nibbles << 16) & 0x0000ffff0000ffff;
	nibbles = (nibbles | nibbles << 8) & 0x00ff00ff00ff00ff;
	nibbles = (nibbles >> 4 | nibbles << 8) & 0x0f0f0f0f0f0f0f0f;

	bytes digits = (bytes)nibbles + '0' + (((bytes)nibbles > 9) & ('a' - '9' - 1));

	digits -= (columns < (int8_t)(__builtin_clzll(value | 1) / 4)) & ('0' - ' ');
	memcpy(out, &digits, sizeof(digits));
}
