#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/file.h"
#include "base/vector.h"

bool text_grow(struct text *text, size_t extra)
{
	/* One byte more, so that text_string() always has room. */
	if (text->failed || extra == SIZE_MAX ||
	    vector_grow(&text->chars, &text->capacity, text->length, MAX(extra + 1, 64), 1))
		text->failed = true;
	return !text->failed;
}

void text_repeat(struct text *text, char character, size_t count)
{
	if (text_reserve(text, count)) {
		memset(text->chars + text->length, character, count);
		text->length += count;
	}
}

void text_printf(struct text *text, const char *format, ...)
{
	for (size_t needed = 32; text_reserve(text, needed);) {
		const size_t room = text->capacity - text->length;
		va_list arguments;

		va_start(arguments, format);
		const int length = vsnprintf(text->chars + text->length, room, format, arguments);
		va_end(arguments);
		if (length < 0) {
			text->failed = true;
			return;
		}
		needed = (size_t)length;
		if (needed < room) {
			text->length += needed;
			return;
		}
	}
}

void text_add_hex(struct text *text, uint64_t value, int width)
{
	size_t digits = (size_t)(67 - __builtin_clzll(value | 1)) / 4;
	char *end = text_open_field(text, digits, width, ' ');

	for (; end && digits; digits--, value >>= 4)
		*--end = "0123456789abcdef"[value & 15];
}

static inline char defuse(char character)
{
	return (char)((uint8_t)character < ' ' || character == 0x7f ? '?' : character);
}

void text_defuse_from(struct text *text, size_t start)
{
	for (size_t i = start; i < text->length; i++)
		text->chars[i] = defuse(text->chars[i]);
}

void text_add_name(struct text *text, const char *name, int width)
{
	const size_t length = strlen(name);
	char *end = text_open_field(text, length, width, ' ');

	if (!end)
		return;

	char *copy = end - length;

	for (size_t i = 0; i < length; i++)
		copy[i] = defuse(name[i]);
}

void text_pad_from(struct text *text, size_t start, int width)
{
	const size_t length = text->length - start, size = (size_t)abs(width);

	if (length >= size)
		return;
	text_repeat(text, ' ', size - length);
	if (width > 0 && !text->failed) {
		memmove(text->chars + start + size - length, text->chars + start, length);
		memset(text->chars + start, ' ', size - length);
	}
}

void text_trim_end(struct text *text)
{
	while (text->length && text->chars[text->length - 1] == ' ')
		text->length--;
}

const char *text_string(struct text *text)
{
	if (!text->chars)
		return "";
	text->chars[text->length] = '\0';
	return text->chars;
}

struct error *text_status(const struct text *text)
{
	return text->failed ? &error_no_memory : NULL;
}

struct error *text_flush(struct text *text, int fd)
{
	const size_t length = text->length;

	TRY(text_status(text));
	text->length = 0;
	return file_write(fd, text->chars, length, "the output");
}

void text_deinit(struct text *text)
{
	free(text->chars);
	*text = (struct text){ 0 };
}
