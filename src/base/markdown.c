#include "base/markdown.h"

#include <string.h>

#include "base/utf8.h"

/* It is fenced with more backticks than it holds in a row. */
void text_add_markdown_code(struct text *text, const char *name, size_t limit, bool is_in_table)
{
	AUTO_TEXT clean = { 0 };
	size_t fence = 1;

	text_add_utf8_name(&clean, name);
	text_cut_from(&clean, 0, limit);
	text->failed |= clean.failed;
	for (const char *next = text_string(&clean); *next; next++)
		fence = MAX(fence, strspn(next, "`") + 1);
	text_repeat(text, '`', fence);
	text_add(text, fence > 1 ? " " : "");
	for (const char *next = text_string(&clean); *next; next++) {
		/* Dialects disagree on whether a backslash can undo the one that guards a bar. */
		if (is_in_table && next[0] == '\\' && next[1] == '|')
			text_add(text, "\\ ");
		else if (is_in_table && *next == '|')
			text_add(text, "\\|");
		else
			text_add_char(text, *next);
	}
	text_add(text, fence > 1 || !clean.length ? " " : "");
	text_repeat(text, '`', fence);
}
