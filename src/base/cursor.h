/*
 * The one way to read foreign bytes: bounds, alignment and byte order are handled here.
 *
 * A read past the end yields zeros and sets `overrun`, which stays set. So a parser reads a
 * whole structure and checks once; a loop over a count from the input checks as it goes, or
 * gets the count from cursor_count().
 */
#pragma once

#include <string.h>

#include "base/slice.h"

struct cursor {
	const uint8_t *next;
	size_t left;
	bool swapped; /* the bytes are big-endian */
	bool overrun;
};

/* An array of 64-bit words, still as the recording has them. */
struct words {
	const uint8_t *bytes;
	size_t count;
	bool swapped;
};

#define DEFINE_LOAD(bits)                                                          \
	static inline uint##bits##_t load_u##bits(const void *bytes, bool swapped) \
	{                                                                          \
		uint##bits##_t value;                                              \
		memcpy(&value, bytes, sizeof(value));                              \
		return unlikely(swapped) ? __builtin_bswap##bits(value) : value;   \
	}
DEFINE_LOAD(16)
DEFINE_LOAD(32)
DEFINE_LOAD(64)
#undef DEFINE_LOAD

static inline uint64_t words_at(struct words words, size_t index)
{
	return load_u64(words.bytes + index * sizeof(uint64_t), words.swapped);
}

static inline struct cursor cursor_over(const void *bytes, size_t size, bool swapped)
{
	return (struct cursor){ .next = bytes, .left = size, .swapped = swapped };
}

static inline bool cursor_has(struct cursor *cursor, uint64_t size)
{
	if (likely(size <= cursor->left))
		return true;
	cursor->overrun = true;
	cursor->left = 0;
	return false;
}

/* Null after an overrun. */
static inline const uint8_t *cursor_bytes(struct cursor *cursor, uint64_t size)
{
	const uint8_t *bytes = cursor->next;

	if (!cursor_has(cursor, size))
		return NULL;
	cursor->next += size;
	cursor->left -= size;
	return bytes;
}

#define DEFINE_READ(bits)                                                        \
	static inline uint##bits##_t cursor_u##bits(struct cursor *cursor)       \
	{                                                                        \
		if (!cursor_has(cursor, (bits) / 8))                             \
			return 0;                                                \
		cursor->next += (bits) / 8;                                      \
		cursor->left -= (bits) / 8;                                      \
		return load_u##bits(cursor->next - (bits) / 8, cursor->swapped); \
	}
DEFINE_READ(16)
DEFINE_READ(32)
DEFINE_READ(64)
#undef DEFINE_READ

static inline uint8_t cursor_u8(struct cursor *cursor)
{
	const uint8_t *byte = cursor_bytes(cursor, 1);

	return byte ? *byte : 0;
}

/* The count, if that many items of at least `item_size` bytes can follow; else an overrun. */
static inline size_t cursor_count(struct cursor *cursor, uint64_t count, size_t item_size)
{
	uint64_t size;

	if (__builtin_mul_overflow(count, item_size, &size))
		size = UINT64_MAX;
	return cursor_has(cursor, size) ? count : 0;
}

static inline struct words cursor_words(struct cursor *cursor, uint64_t count)
{
	const size_t checked = cursor_count(cursor, count, sizeof(uint64_t));
	const struct words words = { cursor->next, checked, cursor->swapped };

	cursor_bytes(cursor, checked * sizeof(uint64_t));
	return words;
}

/* Splits off the next `size` bytes. */
static inline struct cursor cursor_take(struct cursor *cursor, uint64_t size)
{
	const uint8_t *bytes = cursor_bytes(cursor, size);

	return (struct cursor){ bytes ? bytes : cursor->next, bytes ? size : 0, cursor->swapped,
				cursor->overrun };
}

/* Text in a field of `size` bytes, up to its first NUL if it has one. */
static inline struct slice cursor_text(struct cursor *cursor, uint64_t size)
{
	const char *chars = (const char *)cursor_bytes(cursor, size);

	return chars ? (struct slice){ chars, strnlen(chars, size) } : (struct slice){ "", 0 };
}
