#include "tui/pen.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/short_name.h"
#include "base/slice.h"
#include "views/colour.h"

struct glyph {
	wchar_t character;
	int cells;
	size_t bytes;
};

/* These would reorder the rest of the line. */
static bool changes_direction(wchar_t character)
{
	return (character >= 0x202a && character <= 0x202e) ||
	       (character >= 0x2066 && character <= 0x2069);
}

/* The text must not be empty. */
static struct glyph first_glyph(const char *text)
{
	struct glyph glyph = { *text, 1, 1 };

	if (likely(*text >= ' ' && *text <= '~'))
		return glyph;
	glyph.bytes = mbrtowc(&glyph.character, text, strnlen(text, MB_LEN_MAX), &(mbstate_t){ 0 });
	if (glyph.bytes > MB_LEN_MAX)
		return (struct glyph){ '?', 1, 1 };
	glyph.cells = wcwidth(glyph.character);
	if (glyph.cells < 0 || changes_direction(glyph.character))
		return (struct glyph){ '?', 1, glyph.bytes };
	return glyph;
}

int cells_of(const char *text)
{
	int cells = 0;

	while (*text && cells < INT_MAX / 4) {
		const struct glyph glyph = first_glyph(text);

		cells += glyph.cells;
		text += glyph.bytes;
	}
	return cells;
}

size_t bytes_in_cells(const char *text, int cells)
{
	size_t bytes = 0;

	while (text[bytes]) {
		const struct glyph glyph = first_glyph(text + bytes);

		if ((cells -= glyph.cells) < 0)
			break;
		bytes += glyph.bytes;
	}
	return bytes;
}

struct pen pen_on_line(struct screen *screen, int y)
{
	return (struct pen){ .screen = screen, .y = y, .end = screen_width(screen) };
}

struct pen pen_take(struct pen *pen, int width)
{
	struct pen part = *pen;

	pen->x += width;
	part.end = MIN(pen->x, pen->end);
	return part;
}

static void put(const struct pen *pen, int x, wchar_t character, enum style style)
{
	if (x >= pen->start && x < pen->end)
		screen_put(pen->screen, pen->y, x, character,
			   pen->is_selected ? STYLE_SELECTED : style);
}

void pen_write(struct pen *pen, enum style style, const char *text)
{
	for (const char *first = text; *text && pen->x < pen->end;) {
		const struct glyph glyph = first_glyph(text);

		if (pen->x >= pen->start && pen->x + glyph.cells <= pen->end) {
			/* An accent has to have a letter of the same text to sit on. */
			if (glyph.cells || (text > first && pen->x > pen->start))
				put(pen, pen->x, glyph.character, style);
		} else { /* half of a wide character, at most */
			for (int cell = 0; cell < glyph.cells; cell++)
				put(pen, pen->x + cell, ' ', style);
		}
		pen->x += glyph.cells;
		text += glyph.bytes;
	}
}

void pen_printf(struct pen *pen, enum style style, const char *format, ...)
{
	AUTO_FREE char *text = NULL;
	va_list arguments;

	va_start(arguments, format);
	if (vasprintf(&text, format, arguments) < 0)
		text = NULL;
	va_end(arguments);
	pen_write_cut(pen, style, text ? text : "?");
}

static bool fits(const struct pen *pen, const char *text)
{
	return !text[bytes_in_cells(text, pen_room(pen))];
}

void pen_write_cut(struct pen *pen, enum style style, const char *text)
{
	if (fits(pen, text)) {
		pen_write(pen, style, text);
		return;
	}

	struct pen most = pen_take(pen, MAX(pen_room(pen) - 1, 0));

	pen_write(&most, style, text);
	pen_write(pen, style, screen_glyph(pen->screen, "…", "~"));
}

/* "app::work<6>" of "long app::work<6>(Random&) const". */
static struct slice without_signature(const char *name)
{
	const char *start = name, *end = NULL;
	const bool has_operator = strstr(name, "operator"); /* whose name may hold blanks */
	int depth = 0;

	for (const char *next = name; *next; next++) {
		if (*next == ' ' && !depth && !end && !has_operator)
			start = next + 1;
		if (*next == '(' && !depth && next > start && next[-1] != ':')
			end = next;
		depth += strchr("(<[{", *next) ? 1 : -(strchr(")>]}", *next) != NULL);
	}
	return end && !depth && !strstr(end, ")::") ? (struct slice){ start, (size_t)(end - start) }
						    : slice_of(name);
}

size_t name_mode_length(const char *label)
{
	return label[0] == '[' && label[1] && starts_with(label + 2, "] ") ? strlen("[k] ") : 0;
}

void pen_write_name(struct pen *pen, enum style style, const char *label)
{
	static const char inlined[] = " (inlined)";
	const size_t mode = name_mode_length(label);
	const char *suffix = ends_with(label + mode, inlined) ? inlined : "";
	AUTO_TEXT name = { 0 };
	AUTO_TEXT shorter = { 0 };

	if (fits(pen, label)) {
		pen_write(pen, style, label);
		return;
	}
	text_add_bytes(&name, label + mode, strlen(label + mode) - strlen(suffix));

	const struct slice middling = without_signature(text_string(&name));

	text_printf(&shorter, "%.*s%.*s%s", (int)mode, label, SLICE_ARGS(middling), suffix);
	if (!fits(pen, text_string(&shorter))) {
		shorter.length = MIN(mode, shorter.length);
		text_add_short_name(&shorter, text_string(&name));
		text_add(&shorter, suffix);
	}
	pen_write_cut(pen, style, name.failed || shorter.failed ? label : text_string(&shorter));
}

void pen_write_last(struct pen *pen, enum style style, const char *text)
{
	struct pen last = *pen;

	if (!fits(pen, text))
		return;
	last.x = pen->end -= cells_of(text);
	pen_write(&last, style, text);
}

void pen_repeat(struct pen *pen, enum style style, const char *glyph, int count)
{
	for (; count > 0; count--)
		pen_write(pen, style, glyph);
}

void pen_fill(struct pen *pen, enum style style)
{
	pen_repeat(pen, style, " ", pen_room(pen));
}

enum style style_of_percent(double percent)
{
	const enum colour colour = colour_of_share(percent);

	if (colour == COLOUR_HOT)
		return STYLE_HOT;
	return colour == COLOUR_WARM ? STYLE_WARM : STYLE_PLAIN;
}

bool search_finds(const char *search, const char *text)
{
	return strpbrk(search, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") ? strstr(text, search)
							     : strcasestr(text, search);
}
