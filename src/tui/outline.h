/*
 * The lines that the browser scrolls through: the rows that pass the sieve, and under each open
 * one its call tree.
 *
 * Lines are never counted or numbered as a whole. A position is a row and a line within it, and a
 * row's tree is built when a position first gets there. So opening every row costs no more than
 * opening those on the screen.
 */
#pragma once

#include "tui/folds.h"
#include "tui/sieve.h"

enum mark {
	MARK_NONE = ' ',
	MARK_CLOSED = '+',
	MARK_OPEN = '-',
};

/* A line of a call tree. */
struct twig {
	const struct frame *function; /* null in the line that says that there is no tree */
	uint64_t hash;
	struct cost cost;
	uint64_t parent_period;
	struct step_tally steps; /* in a branch history */
	uint32_t depth;
	uint32_t parent; /* the line whose fold it is in */
	enum mark mark;
	bool starts_limb; /* or else it has all the samples of the line before */
};

struct outline_entry {
	const struct table_row *row;
	uint64_t hash;
	uint32_t depth; /* in a hierarchy */
	enum mark mark;
	struct fold inherited; /* for its tree */
	bool has_twigs;
	VECTOR(struct twig) twigs;
};

struct position {
	size_t entry;
	size_t line; /* 0 for the row itself, and then its twigs */
};

/* Zeroed means empty. */
struct outline {
	struct folds folds;
	bool from_callers;
	uint32_t ranking_event; /* of the table's; a hierarchy always goes by the first */

	struct listing *listing;
	VECTOR(struct outline_entry) entries;
	struct cost *sums; /* by event: the self costs of the rows that the sieve accepts */
	uint64_t least_period;
};

/* Call it again when anything that it goes by has changed. Positions are then void. */
FALLIBLE outline_arrange(struct outline *outline, struct listing *listing, struct sieve *sieve);
void outline_deinit(struct outline *outline);

/* Stops at either end, and takes the lines that it moved by off `steps`. */
FALLIBLE outline_move(struct outline *outline, struct position *position, int64_t *steps);
FALLIBLE outline_find_end(struct outline *outline, struct position *position);

/* Null for a row's own line. */
static inline const struct twig *outline_twig(const struct outline *outline, struct position at)
{
	return at.line ? &outline->entries.items[at.entry].twigs.items[at.line - 1] : NULL;
}

void twig_add_name(struct text *out, const struct outline *outline, const struct twig *twig);

/* The line whose fold this one is in; itself if there is none. */
struct position outline_parent(const struct outline *outline, struct position at);

/* A position that means something in another arrangement, too. */
struct bookmark {
	uint64_t row, line;
};

struct bookmark outline_bookmark(const struct outline *outline, struct position at);
/* Leaves the position alone if the row is gone. */
FALLIBLE outline_seek(struct outline *outline, struct bookmark bookmark, struct position *position);
