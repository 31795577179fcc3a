#include "base/json.h"

/* The length of the well-formed UTF-8 sequence that starts with a byte above 0x7f, or 0. */
static size_t sequence_length(const uint8_t *bytes)
{
	static const uint32_t least[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	const size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
	uint32_t point = bytes[0] & (0x7fU >> length);

	if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
		return 0;
	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		point = point << 6 | (bytes[i] & 0x3f);
	}

	const bool is_surrogate = point >= 0xd800 && point <= 0xdfff;

	return point >= least[length] && point <= 0x10ffff && !is_surrogate ? length : 0;
}

void text_add_json_string(struct text *text, const char *string)
{
	text_add_char(text, '"');
	for (const uint8_t *next = (const uint8_t *)string; *next;) {
		const size_t length = *next < 0x80 ? 1 : sequence_length(next);

		if (!length)
			text_add(text, "\\ufffd");
		else if (*next == '"' || *next == '\\')
			text_printf(text, "\\%c", *next);
		else if (*next < ' ' || *next == 0x7f)
			text_printf(text, "\\u%04x", *next);
		else
			text_add_bytes(text, next, length);
		next += MAX(length, 1);
	}
	text_add_char(text, '"');
}
