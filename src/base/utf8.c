#include "base/utf8.h"

size_t utf8_sequence_length(const uint8_t *bytes)
{
	static const uint32_t least[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	const size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
	uint32_t point = bytes[0] & (0x7fU >> length);

	if (bytes[0] < 0x80)
		return 1;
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

void text_add_utf8_name(struct text *text, const char *name)
{
	const size_t start = text->length;

	for (const uint8_t *next = (const uint8_t *)name; *next;) {
		const size_t length = utf8_sequence_length(next);

		if (length)
			text_add_bytes(text, next, length);
		else
			text_add(text, "\xef\xbf\xbd");
		next += MAX(length, 1);
	}
	text_defuse_from(text, start);
}
