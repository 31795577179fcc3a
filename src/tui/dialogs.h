/* What takes the keys for a moment: a menu, a question, a page of text. */
#pragma once

#include "tui/pen.h"

#define NO_CHOICE SIZE_MAX

/* Draws the screen that a dialog lies on, again after each key. */
struct backdrop {
	struct screen *screen;
	struct error *(*draw)(void *context);
	void *context;
};

/* Erases the screen. If it is too small for anything, says so on it and returns false. */
bool page_begin(struct screen *screen);
/* In the last column, if there is more than fits. */
void page_draw_scroll_bar(struct screen *screen, int y, int height, size_t first, size_t shown,
			  size_t total);

/* How many lines a key moves by, or 0 if it is not such a key. */
int64_t lines_of_key(int key, int page);
/* Moves among `count` things, but not past either end. */
size_t move_within(size_t position, int64_t steps, size_t count);

/* The items are the lines of a text. Gives NO_CHOICE if the user backs out. */
FALLIBLE dialog_choose(const struct backdrop *backdrop, const char *title, struct text *items,
		       size_t *choice);
/* Edits the answer on the last line. If the user backs out, it is left empty. */
FALLIBLE dialog_ask(const struct backdrop *backdrop, const char *question, struct text *answer);
/* Long lines wrap, and go on under their first tab if they have one. */
FALLIBLE dialog_read(struct screen *screen, const char *title, const char *text);
