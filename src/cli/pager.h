/*
 * Text for people goes through a pager and has colours, if standard output is a terminal.
 *
 * While the pager has the screen, all that is said on stderr is held back, and shown once it ends.
 * Output that is no terminal is left alone.
 */
#pragma once

#include "base/text.h"
#include "cli/command.h"

/* Takes --no-pager or --paginate, and returns whether the argument was one of them. */
bool pager_take_option(const char *argument);
/* Whether --paginate asks for text where the browser would open. */
bool pager_is_demanded(void);

/* Call it just before the first output. A second call does nothing. */
FALLIBLE pager_start(void);
/* Lets any error through, but that of writing to a pager which the user has quit. */
FALLIBLE unless_pager_quit(struct error *error);
/* Both of those, around text_flush() to stdout. */
FALLIBLE pager_print(struct text *text);
/* Waits until the user is done with the pager. Nothing can be printed to stdout after that. */
FALLIBLE pager_finish(void);

enum colour_wish {
	COLOUR_AUTO,
	COLOUR_ALWAYS,
	COLOUR_NEVER,
};

/* Part of a command's table, for an enum colour_wish: --stdio-color. */
extern const struct option_spec colour_options[];

bool output_has_colour(enum colour_wish wish);
