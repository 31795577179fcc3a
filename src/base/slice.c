#include "base/slice.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <strings.h>

enum {
	LONGEST_NUMBER = 63,
};

bool ends_with(const char *string, const char *suffix)
{
	const size_t length = strlen(string), suffix_length = strlen(suffix);

	return length >= suffix_length && strcmp(string + length - suffix_length, suffix) == 0;
}

bool slice_equals(struct slice slice, const char *string)
{
	return strlen(string) == slice.length &&
	       (!slice.length || memcmp(slice.chars, string, slice.length) == 0);
}

bool slice_is_prefix_of(struct slice slice, const char *string)
{
	return strlen(string) >= slice.length &&
	       (!slice.length || strncasecmp(slice.chars, string, slice.length) == 0);
}

bool slice_equals_any_case(struct slice slice, const char *string)
{
	return strlen(string) == slice.length && slice_is_prefix_of(slice, string);
}

bool slice_skip(struct slice *slice, const char *prefix)
{
	const size_t length = strlen(prefix);

	if (slice->length < length || memcmp(slice->chars, prefix, length) != 0)
		return false;
	slice->chars += length;
	slice->length -= length;
	return true;
}

struct slice slice_trim(struct slice slice)
{
	while (slice.length && isspace((unsigned char)slice.chars[0])) {
		slice.chars++;
		slice.length--;
	}
	while (slice.length && isspace((unsigned char)slice.chars[slice.length - 1]))
		slice.length--;
	return slice;
}

bool slice_split(struct slice *rest, const char *separators, struct slice *piece)
{
	size_t length = 0;

	if (!rest->chars)
		return false;
	while (length < rest->length &&
	       !(rest->chars[length] && strchr(separators, rest->chars[length])))
		length++;
	*piece = (struct slice){ rest->chars, length };
	*rest = length == rest->length
			? (struct slice){ 0 }
			: (struct slice){ rest->chars + length + 1, rest->length - length - 1 };
	return true;
}

static bool copy_number(struct slice slice, char copy[LONGEST_NUMBER + 1])
{
	if (!slice.length || slice.length > LONGEST_NUMBER)
		return false;
	memcpy(copy, slice.chars, slice.length);
	copy[slice.length] = '\0';
	return true;
}

struct error *slice_to_u64(struct slice slice, int base, uint64_t *value)
{
	char copy[LONGEST_NUMBER + 1], *end = NULL;

	if (copy_number(slice, copy) && isxdigit((unsigned char)copy[0])) {
		if (base == 0)
			base = strncasecmp(copy, "0x", 2) == 0 ? 16 : 10;
		errno = 0;
		*value = strtoull(copy, &end, base);
		if (errno == ERANGE)
			return error_create("%s does not fit in 64 bits", copy);
		if (end == copy + slice.length)
			return NULL;
	}
	return error_create("'%.*s' is not a whole number", SLICE_ARGS(slice));
}

struct error *slice_to_double(struct slice slice, double *value)
{
	char copy[LONGEST_NUMBER + 1], *end = NULL;

	if (copy_number(slice, copy)) {
		*value = strtod(copy, &end);
		if (end == copy + slice.length && isfinite(*value))
			return NULL;
	}
	return error_create("'%.*s' is not a number", SLICE_ARGS(slice));
}
