/*
 * Where a flame graph's boxes go. Only what is at least a cell wide is ever built, so zooming in
 * builds again, from the paths that lead through the focus.
 *
 * Boxes go by the hashes of the functions down to them, which outlast the profile.
 */
#pragma once

#include "tui/sieve.h"

struct box {
	const struct frame *function; /* null in the root */
	struct cost cost;
	uint64_t hash; /* of its function alone */
	uint32_t parent, depth;
	int x, width;
	int callees_end; /* an x, with those that are too narrow for a box */
};

/* From below the root down to a box. */
struct box_path {
	VECTOR_MEMBERS(uint64_t);
};

/* Zeroed means empty. */
struct flame_layout {
	struct box_path focus; /* the box that is as wide as the screen */
	bool is_inverted;      /* from the sampled functions to their callers */

	VECTOR(struct box) boxes; /* by depth, and then from the left; the root is first */
	struct cost total;	  /* whatever the focus */

	const struct histogram *histogram;
	struct appearances paths, focused;
	VECTOR(uint64_t) hashes; /* by function */
	struct call_tree tree;
};

/* Takes the paths whose sampled address is within the sieve's zooms. */
FALLIBLE flame_layout_gather(struct flame_layout *layout, struct listing *listing,
			     struct sieve *sieve);
/* A focus that has no samples any more moves up to where there are some. */
FALLIBLE flame_layout_place(struct flame_layout *layout, int width);
void flame_layout_deinit(struct flame_layout *layout);

FALLIBLE flame_layout_trace(const struct flame_layout *layout, uint32_t box, struct box_path *path);
/* The box that is as far down the path as there are boxes. */
uint32_t flame_layout_follow(const struct flame_layout *layout, const struct box_path *path);
/* The period of the focused samples that have a function with such a name. */
FALLIBLE flame_layout_match(const struct flame_layout *layout, const char *search,
			    uint64_t *period);
