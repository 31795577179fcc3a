/* An outline's lines as text on the screen: columns as wide as the screen lets them be. */
#pragma once

#include "tui/outline.h"
#include "tui/pen.h"

struct grid {
	const struct outline *outline;
	bool is_relative;   /* shares are of the rows in view */
	bool shows_objects; /* beside the functions of a tree */

	int wanted[MAX_COLUMNS], widths[MAX_COLUMNS]; /* by position */
	int width;	       /* of them all, which may be more than the screen's */
	uint32_t hidden_depth; /* that trees are moved to the left by */
};

/* After the outline has been arranged. */
void grid_measure(struct grid *grid);
/* Shares out the cells. `selected` may be null; if not, it is kept from running off the right. */
void grid_fit(struct grid *grid, int cells, const struct twig *selected);

void grid_draw_titles(const struct grid *grid, struct pen pen);
FALLIBLE grid_draw_line(const struct grid *grid, struct pen pen, struct position at);
