/* Names are any bytes, but most formats take well-formed UTF-8 and nothing else. */
#pragma once

#include "base/text.h"

/* The length of the character at the start of a terminated string, or 0 if it is ill-formed. */
size_t utf8_sequence_length(const uint8_t *bytes);

/* As text_add_name(), and bytes that are not UTF-8 become U+FFFD. */
void text_add_utf8_name(struct text *text, const char *name);
