/* The browser's first screen: the report's rows, and the call trees under them. */
#pragma once

#include "tui/grid.h"
#include "tui/session.h"

struct table_screen {
	struct session *session;
	struct outline outline;
	struct grid grid;
	uint64_t version; /* of the session, when the outline was arranged */
	bool hides_titles;

	struct position cursor;
	struct bookmark bookmark; /* of the cursor */
	bool follows_row;	  /* when the rows change; or else the cursor stays at the top */
	int cursor_y;		  /* the lines above it on the screen */
	int page;		  /* all the lines on the screen */
	int scrolled;		  /* cells, to the right */
};

/* Brings the outline up to date first. */
FALLIBLE table_screen_draw(struct table_screen *table);
FALLIBLE table_screen_arrange(struct table_screen *table);
FALLIBLE table_screen_move(struct table_screen *table, int64_t steps);

/* These are null if there are no rows. The function is also if the line names none. */
const struct outline_entry *table_screen_entry(const struct table_screen *table);
const struct frame *table_screen_function(const struct table_screen *table);

/* What a file would get for the outline as it is: the titles, and every line that is open. */
FALLIBLE table_screen_print(struct table_screen *table, int fd);
