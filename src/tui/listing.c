#include "tui/listing.h"

#include "base/hash.h"

struct error *listing_create(const struct listing_request *request, struct listing **result)
{
	AUTO(listing) *listing = calloc(1, sizeof(*listing));
	struct column_request columns = *request->columns;

	TRY(allocated(listing));
	listing->options = *request->options;
	listing->options.colour = false;
	listing->options.percent_limit = 0; /* the browser has its own, which keys change */
	if (request->children != listing->options.children) {
		listing->options.children = columns.children = request->children;
		memset(listing->options.widths, 0, sizeof(listing->options.widths));
		TRY(columns_choose(&listing->options.columns, &columns));
	}
	listing->table = (struct table){ .options = &listing->options,
					 .profile = request->profile,
					 .first_event = request->first_event,
					 .event_count = request->event_count };
	TRY(table_build(&listing->table));
	*result = TAKE(listing);
	return NULL;
}

void listing_destroy(struct listing *listing)
{
	if (!listing)
		return;
	for (size_t row = 0; listing->appearances && row < listing_leaves(listing)->rows.count;
	     row++)
		vector_deinit(&listing->appearances[row]);
	free(listing->appearances);
	call_tree_deinit(&listing->tree);
	table_deinit(&listing->table);
	free(listing);
}

/* One pass over the paths finds all rows as quickly as one. */
struct error *listing_find_paths(struct listing *listing, const struct table_row *row,
				 const struct appearances **appearances)
{
	const size_t rows = row->level->rows.count;

	if (!listing->appearances) {
		AUTO_FREE bool *wanted = malloc(rows * sizeof(*wanted));

		TRY(allocated(wanted));
		memset(wanted, true, rows * sizeof(*wanted));
		TRY(allocated(listing->appearances = calloc(rows, sizeof(*listing->appearances))));
		TRY(histogram_find_appearances(row->level->histogram, wanted, false,
					       listing->appearances));
	}
	*appearances = &listing->appearances[row->number];
	return NULL;
}

/* The innermost or the outermost word of the callchain that belongs to the same row. */
static uint32_t find_start(const struct histogram *histogram, struct appearance appearance,
			   bool outermost)
{
	const struct sum *path = appearance.path;
	const uint32_t code = histogram->sites.items[path->words[appearance.word]].code;

	for (uint32_t step = 0; step < path->length - PATH_CALLCHAIN; step++) {
		const uint32_t word = outermost ? path->length - 1 - step : PATH_CALLCHAIN + step;

		if (histogram->sites.items[path->words[word]].code == code)
			return word;
	}
	return appearance.word;
}

struct error *listing_build_tree(struct listing *listing, const struct table_row *row,
				 const struct call_tree_query *query)
{
	const struct histogram *histogram = row->level->histogram;
	const bool is_whole =
		histogram->has_steps || (query->from_callers && !listing->options.children);
	CLEANUP(free_indirect) struct appearances starts = { 0 };
	const struct appearances *appearances;

	if (listing->tree_row == row && listing->tree_query.from_callers == query->from_callers &&
	    listing->tree_query.minimum_period == query->minimum_period)
		return NULL;
	TRY(listing_find_paths(listing, row, &appearances));
	vector_for_each(appearance, appearances)
		TRY(vector_push(&starts,
				(struct appearance){ appearance->path,
						     is_whole ? PATH_LEAF
							      : find_start(histogram, *appearance,
									   query->from_callers) }));
	listing->tree_row = row;
	listing->tree_query = *query;
	return call_tree_build(&listing->tree, histogram, &starts, query);
}

bool row_has_key(const struct table_row *row, enum sort_key_id key)
{
	const struct histogram_query *query = &row->level->histogram->query;

	for (size_t i = 0; i < query->key_count; i++)
		if (query->keys[i] == key)
			return true;
	return false;
}

bool row_has_code(const struct table_row *row)
{
	const struct histogram_query *query = &row->level->histogram->query;

	for (size_t i = 0; i < query->key_count; i++)
		if (sort_keys[query->keys[i]].is_of_code)
			return true;
	return false;
}

const struct frame *row_function_at(const struct table_row *row, size_t index)
{
	const struct sort_key *key = &sort_keys[row->level->histogram->query.keys[index]];

	return sort_key_function(key, row_subject(row));
}

const struct frame *row_function(const struct table_row *row)
{
	for (size_t i = 0; i < row->level->histogram->query.key_count; i++)
		if (row_function_at(row, i))
			return row_function_at(row, i);
	return NULL;
}

static uint64_t hash_string(const char *string, uint64_t seed)
{
	return string ? hash_bytes(string, strlen(string), seed) : seed;
}

uint64_t row_hash(const struct table_row *row, uint64_t seed)
{
	const struct frame *function = row_function(row);

	for (size_t i = row->level->first_key; i < row->level->histogram->query.key_count; i++)
		seed = hash_string(row->labels[i], seed);
	/* Two functions can have the same name. */
	return function ? function_hash(function, BY_FUNCTION, seed) : seed;
}

uint64_t function_hash(const struct frame *function, enum frame_grain grain, uint64_t seed)
{
	const uint64_t start = function->at.offset - function->match.offset;

	seed = hash_string(function->at.object ? object_path(function->at.object) : NULL, seed);
	seed = hash_pair(hash_string(frame_name(function), seed),
			 function->inlined_name ? 0 : start);
	if (grain == BY_FUNCTION)
		return seed;
	return hash_pair(seed,
			 grain == BY_LINE && function->file ? function->line : function->at.offset);
}
