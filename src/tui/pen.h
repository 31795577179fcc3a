/*
 * Writes text into a stretch of one line of the screen, and never past its end. It counts in
 * cells, of which a character takes none, one or two. What the terminal could not show, or would
 * obey, becomes a '?'.
 */
#pragma once

#include "base/text.h"
#include "tui/screen.h"

struct pen {
	struct screen *screen;
	int y, x;
	int start, end;	  /* of the stretch; `x` is before its start if the text is scrolled */
	bool is_selected; /* overrides every style */
};

/* For the whole width. */
struct pen pen_on_line(struct screen *screen, int y);
/* For the next `width` cells, which the first pen skips. */
struct pen pen_take(struct pen *pen, int width);

static inline int pen_room(const struct pen *pen)
{
	return MAX(pen->end - pen->x, 0);
}

void pen_write(struct pen *pen, enum style style, const char *text);
PRINTF_LIKE(3, 4) void pen_printf(struct pen *pen, enum style style, const char *format, ...);
/* Ends with an ellipsis if it does not fit. */
void pen_write_cut(struct pen *pen, enum style style, const char *text);
/* For a label that may hold a function's name: first drops its signature, then its scopes. */
void pen_write_name(struct pen *pen, enum style style, const char *label);
/* At the end of the stretch, which then ends before it. Does nothing if it does not fit. */
void pen_write_last(struct pen *pen, enum style style, const char *text);
void pen_repeat(struct pen *pen, enum style style, const char *glyph, int count);
/* Blanks up to the end. */
void pen_fill(struct pen *pen, enum style style);

/* Of the "[k] " that says whose code a function is; 0 if the label has none. */
size_t name_mode_length(const char *label);
int cells_of(const char *text);
/* The bytes at the start of the text that fit into so many cells. */
size_t bytes_in_cells(const char *text, int cells);

/* Red from 5%, and green from 0.5%, as in perf. */
enum style style_of_percent(double percent);
/* Whether a search finds the text. Letter case matters only if the search has a capital. */
bool search_finds(const char *search, const char *text);
