/* The bars above and below each of the browser's screens. */
#pragma once

#include "tui/session.h"

struct chrome {
	const char *title;  /* null for the event's samples; the zoom follows either */
	const char *aside;  /* at the title's right, if there is room; may be null */
	const char *hints;  /* "a annotate  g flame graph": as many as fit */
	const char *status; /* at the hints' right */
};

/* The lines that are left between the bars. */
struct area {
	int top, height;
};

/* Starts a new page. The area is empty if the terminal is too small. */
FALLIBLE chrome_draw(struct session *session, const struct chrome *chrome, struct area *area);

/* For a line of the area's own: these take its first line and its last. */
struct pen area_take_first(struct area *area, struct screen *screen);
struct pen area_take_last(struct area *area, struct screen *screen);

/* A function's whole name and its object, as a line. Null leaves the line empty. */
void chrome_draw_function(struct pen pen, const struct frame *function);
/* A line that asks for attention, with the key that shows more. */
void chrome_draw_remark(struct pen pen, const char *remark, const char *key);
