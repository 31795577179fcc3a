#include "base/json.h"

#include <math.h>

#include "base/utf8.h"

void text_add_json_string(struct text *text, const char *string)
{
	if (!string) {
		text_add(text, "null");
		return;
	}
	text_add_char(text, '"');
	for (const uint8_t *next = (const uint8_t *)string; *next;) {
		const size_t length = utf8_sequence_length(next);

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

void text_add_json_number(struct text *text, double number)
{
	if (isfinite(number))
		text_printf(text, "%.3f", number);
	else
		text_add(text, "null");
}
