/*
 * A profile's stacks, grouped into rows by sort keys.
 *
 * Frames that no key and no call graph could tell apart are first merged into *sites*, which
 * folds the stacks into far fewer *paths*. Every cost is then a sum over paths.
 */
#pragma once

#include "profile/sort_keys.h"

struct histogram_query {
	const enum sort_key_id *keys;
	size_t key_count;
	/* The events that share the table, each with columns of its own. */
	uint32_t first_event, event_count;
	bool with_children; /* callers get rows, and every row an inclusive cost */
	bool hide_unresolved;
	enum frame_grain grain;	     /* of call graphs */
	const struct filter *filter; /* only its parts about code are used */
};

/* What a row cost in one event. */
struct row_cost {
	struct cost self;
	uint64_t inclusive;
	uint64_t kernel, user; /* parts of the self period */
	uint32_t height;       /* of its tallest call graph, from the callers */
};

/* A place in a path from which a row's call graph goes on. */
struct appearance {
	const struct sum *path;
	uint32_t word; /* PATH_LEAF stands for the whole callchain */
};

struct site {
	const struct frame *frame;
	uint32_t function; /* its node in call graphs, numbered from 0 */
	uint32_t code; /* the number of its values for the keys, or UINT32_MAX if it is refused */
};

/* A path is a struct sum with these words. */
enum {
	PATH_CONTEXT, /* the number of its values for the keys */
	PATH_EVENT,   /* counted from the table's first */
	PATH_LEAF,    /* from here on: sites, as a stack has frames */
	PATH_CALLCHAIN,
};

struct histogram {
	struct histogram_query query;
	VECTOR(struct subject) rows;	 /* each is any one of the places that the row stands for */
	VECTOR(struct row_cost) costs;	 /* by row, then by event */
	bool has_steps;			 /* the paths hold branch histories */
	VECTOR(struct step_tally) steps; /* by row, if so */
	/* By event: the samples that any row counts, and those left out for having no symbol. */
	struct cost *accepted, *hidden;
	VECTOR(struct site) sites;
	VECTOR(const struct frame *) functions;
	struct sums paths;

	/* The rest is for histogram.c alone. */
	VECTOR(const struct context *) contexts;
	VECTOR(struct row_link) links;
	struct index rows_by_key;
};

FALLIBLE histogram_create(const struct profile *profile, const struct histogram_query *query,
			  struct histogram **histogram);
void histogram_destroy(struct histogram *histogram);
DEFINE_AUTO(histogram)

struct appearances {
	VECTOR_MEMBERS(struct appearance);
};

/*
 * Fills `lists`, one for each row, for the rows that are `wanted`, from the table's first event.
 * Where a row is in a path twice, its graph starts at the outermost place or at the innermost.
 */
FALLIBLE histogram_find_appearances(struct histogram *histogram, const bool *wanted, bool outermost,
				    struct appearances *lists);

static inline const struct row_cost *histogram_costs(const struct histogram *histogram, size_t row)
{
	return &histogram->costs.items[row * histogram->query.event_count];
}
