/* What the keys of a screen do, as a table. The table also gives the screen's help. */
#pragma once

#include "tui/dialogs.h"

struct binding {
	int keys[10];	   /* up to the first 0 */
	const char *label; /* for the help, as is the next; null ends the table */
	const char *help;
	struct error *(*act)(void *context, int key);
};

#define MOVING_KEYS PRESS_UP, PRESS_DOWN, PRESS_PAGE_UP, PRESS_PAGE_DOWN, ' ', PRESS_HOME, PRESS_END
#define MOVING_LABEL "Up Down"
#define MOVING_HELP "move; so do PgUp, PgDn, Space, Home and End"

/* `tables` ends with null, and the first to bind the key has it. h, ? and F1 show the help. */
FALLIBLE keymap_obey(const struct binding *const *tables, struct screen *screen, int key,
		     void *context);
