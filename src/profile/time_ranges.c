#include "profile/time_ranges.h"

#include "base/slice.h"

/* In whole numbers, since a double cannot hold a time of day in nanoseconds. */
static struct error *parse_scaled(struct slice text, uint64_t unit, uint64_t *ns)
{
	struct slice whole = { 0 }, fraction = text;
	uint64_t units = 0, part = 0;

	slice_split(&fraction, ".", &whole);
	if (whole.length || !fraction.length)
		TRY(slice_to_u64(whole, 10, &units));
	if (fraction.length)
		TRY(slice_to_u64(fraction, 10, &part));

	uint64_t step = unit;

	for (size_t digit = 0; digit < fraction.length; digit++)
		step /= 10;
	if (!step)
		return error_create("'%.*s' is finer than a nanosecond", SLICE_ARGS(text));
	if (__builtin_mul_overflow(units, unit, ns) || __builtin_add_overflow(*ns, part * step, ns))
		return error_create("'%.*s' is too large", SLICE_ARGS(text));
	return NULL;
}

struct error *parse_duration(const char *text, uint64_t *ns)
{
	static const struct {
		const char *suffix;
		uint64_t ns;
	} units[] = {
		{ "ns", 1 }, { "us", NS_PER_US }, { "ms", NS_PER_MS }, { "s", NS_PER_S }, { "", 1 }
	};
	size_t unit = 0;

	while (!ends_with(text, units[unit].suffix))
		unit++;
	return parse_scaled((struct slice){ text, strlen(text) - strlen(units[unit].suffix) },
			    units[unit].ns, ns);
}

static struct error *parse_interval(struct slice text, struct time_range *range)
{
	struct slice start = { 0 }, stop = text;

	slice_split(&stop, ",", &start);
	*range = (struct time_range){ 0, UINT64_MAX };
	if (start.length)
		TRY(parse_scaled(start, NS_PER_S, &range->first));
	if (stop.length)
		TRY(parse_scaled(stop, NS_PER_S, &range->last));
	if (range->last < range->first)
		return error_create("'%.*s' ends before it starts", SLICE_ARGS(text));
	return NULL;
}

static struct error *parse_percent(struct slice text, double *share)
{
	if (!text.length || text.chars[--text.length] != '%')
		return error_create("a share of the time needs a '%%', as in 10%%/2 or 0%%-10%%");
	TRY(slice_to_double(text, share));
	*share /= 100;
	return NULL;
}

static uint64_t time_at_share(struct time_range span, double share)
{
	return share >= 1 ? span.last
			  : span.first + (uint64_t)((double)(span.last - span.first) * share + 0.5);
}

/* "10%-20%", "10%/2", or "10%" for the first such slice. */
static struct error *parse_share(struct slice text, struct time_range span,
				 struct time_range *range)
{
	struct slice left = { 0 }, right = text;
	double start = 0, stop = 0;
	uint64_t slice = 1;

	slice_split(&right, "/-", &left);
	if (right.chars && right.chars[-1] == '-') {
		TRY(parse_percent(left, &start));
		TRY(parse_percent(right, &stop));
	} else {
		TRY(parse_percent(left, &stop));
		if (right.chars)
			TRY(slice_to_u64(right, 10, &slice));
		start = stop * ((double)slice - 1);
		stop *= (double)slice;
	}
	if (start < 0 || stop <= start || stop > 1 + 1e-9)
		return error_create("'%.*s' is no part of 0%% to 100%%", SLICE_ARGS(text));

	/* Neighbouring slices must not share a sample. */
	*range = (struct time_range){ time_at_share(span, start),
				      time_at_share(span, stop + 1e-15) };
	if (range->last != span.last && range->last)
		range->last--;
	return NULL;
}

bool time_ranges_need_span(const char *text)
{
	return strchr(text, '%');
}

static int compare_starts(const void *a, const void *b)
{
	return COMPARE(((const struct time_range *)a)->first,
		       ((const struct time_range *)b)->first);
}

static void join_overlapping(struct time_ranges *ranges)
{
	size_t kept = 0;

	vector_sort(ranges, compare_starts);
	vector_for_each(range, ranges) {
		if (kept && range->first <= ranges->items[kept - 1].last)
			ranges->items[kept - 1].last =
				MAX(ranges->items[kept - 1].last, range->last);
		else
			ranges->items[kept++] = *range;
	}
	ranges->count = kept;
}

struct error *time_ranges_parse(struct time_ranges *ranges, const char *text,
				struct time_range span)
{
	const bool in_shares = time_ranges_need_span(text);

	for (struct slice rest = slice_of(text), piece;
	     slice_split(&rest, in_shares ? ", " : " ", &piece);) {
		struct time_range range;

		if (!piece.length)
			continue;
		TRY(in_shares ? parse_share(piece, span, &range) : parse_interval(piece, &range));
		TRY(vector_push(ranges, range));
	}
	join_overlapping(ranges);
	return ranges->count ? NULL : error_create("no range is given");
}
