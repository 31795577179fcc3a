/* Strings and numbers for JSON that is written by hand. */
#pragma once

#include "base/text.h"

/*
 * With its quotes. Bytes that are not UTF-8, as in a name that was cut short, become U+FFFD.
 * A null pointer becomes null.
 */
void text_add_json_string(struct text *text, const char *string);
/* To three decimals. JSON has neither infinities nor NAN, so they become null. */
void text_add_json_number(struct text *text, double number);
