/*
 * The terminal as a grid of cells and a source of keys. Only screen.c knows of curses.
 *
 * Keys come from /dev/tty, so standard input is free for a recording. There is one screen at a
 * time, and the terminal is put back however the process ends.
 */
#pragma once

#include <wchar.h>

#include "base/error.h"

/* A key is the character that was typed, or one of these. */
enum {
	PRESS_TAB = '\t',
	PRESS_ENTER = '\n',
	PRESS_ESCAPE = '\033',
	PRESS_UP = 0x110000, /* past the last character */
	PRESS_DOWN,
	PRESS_LEFT,
	PRESS_RIGHT,
	PRESS_PAGE_UP,
	PRESS_PAGE_DOWN,
	PRESS_HOME,
	PRESS_END,
	PRESS_BACK_TAB,
	PRESS_BACKSPACE,
	PRESS_F1,
	PRESS_NOTHING, /* but the screen is to be drawn again: it has a new size, say */
};

#define PRESS_CONTROL(letter) ((letter) - 'a' + 1)

enum {
	FLAME_SHADES = 6,
};

/* Without colours, each becomes bold, reverse or plain. */
enum style {
	STYLE_PLAIN,
	STYLE_BAR,
	STYLE_TITLE,
	STYLE_SELECTED,
	STYLE_HOT,
	STYLE_WARM,
	STYLE_FAINT,
	STYLE_SOURCE,
	STYLE_ACCENT,
	STYLE_NOTICE,
	STYLE_MATCH,
	STYLE_FLAME_KERNEL,
	STYLE_FLAME_INLINED,
	STYLE_FLAME,
	STYLE_COUNT = STYLE_FLAME + FLAME_SHADES,
};

/* Work that goes on while the screen waits for keys, several times a second. */
struct chore {
	struct error *(*run)(void *context); /* may be null */
	void *context;
};

struct screen;

/* Fails, and says why, unless standard output is a terminal that can be drawn on. */
FALLIBLE screen_check(void);
FALLIBLE screen_create(struct chore chore, struct screen **screen);
void screen_destroy(struct screen *screen);
DEFINE_AUTO(screen)

int screen_width(const struct screen *screen);
int screen_height(const struct screen *screen);
bool screen_has_colours(const struct screen *screen);
/* One or the other, as the terminal has UTF-8 or not. */
const char *screen_glyph(const struct screen *screen, const char *fine, const char *plain);

void screen_erase(struct screen *screen);
/* A character without width joins the one to its left. */
void screen_put(struct screen *screen, int y, int x, wchar_t character, enum style style);
/* Until the next key. */
void screen_show_cursor(struct screen *screen, int y, int x);

/* Shows what was drawn, and waits for a key or for the chore to have run. */
FALLIBLE screen_read_key(struct screen *screen, int *key);
