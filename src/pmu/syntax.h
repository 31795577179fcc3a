/*
 * The grammar of -e, which needs to know nothing of the machine:
 *
 *	list   item,item,...
 *	item   event   [NAME]{event,...}[:MODIFIERS]
 *	event  NAME[tail]   SYSTEM:NAME[tail]   mem:ADDRESS[/LENGTH][:ACCESS][tail]
 *	tail   :MODIFIERS   /term,.../[MODIFIERS]
 *	term   NAME   NAME=VALUE   NAME='VALUE'
 *
 * Every slice points into the text, so an error can point at its column.
 */
#pragma once

#include "base/slice.h"
#include "base/vector.h"

#define MODIFIER_LETTERS "ukhIGHpPSDWebRX"

enum event_form {
	FORM_NAME, /* of an event, or of a PMU if terms follow */
	FORM_TRACEPOINT,
	FORM_BREAKPOINT,
};

/* A part that is absent has null chars. */
struct event_syntax {
	enum event_form form;
	struct slice text; /* all of it */
	struct slice system, name;
	struct slice address, length, access;
	struct slice terms; /* between the slashes */
	struct slice modifiers;
};

/* One event, or a group of them. */
struct item_syntax {
	VECTOR(struct event_syntax) events;
	bool is_group;
	struct slice name, modifiers;
};

struct term {
	struct slice name, value; /* the value is without its quotes */
};

/*
 * Parses the item at `*next` in place of what `item` held, and moves past it and its comma, or
 * to null after the last one. After an error, `*next` is where the fault is.
 */
FALLIBLE syntax_next_item(const char **next, struct item_syntax *item);
/* Takes the first term off a list. False if none is left. */
bool syntax_next_term(struct slice *terms, struct term *term);

/* Adds the column to the message, and two lines that point at it. Lets null through. */
FALLIBLE error_point_at(struct error *error, const char *text, const char *fault);
