/* The terminal's form and Markdown say the same, and differ in how a row and a name are written. */
#include "views/comparison.h"

#include <inttypes.h>

#include "base/utf8.h"
#include "views/colour.h"

enum {
	MARKDOWN_ROWS = 40,	    /* of a table: a comment on a pull request has a limited size */
	MARKDOWN_NAME_LENGTH = 200, /* likewise */
	SOURCES_SHOWN = 3,
};

enum cell {
	CELL_VERDICT,
	CELL_OLD,
	CELL_NEW,
	CELL_CHANGE,
	CELL_PERCENT,
	CELL_INTERVAL,
	CELL_MODULE,
	CELL_SYMBOL,
	CELL_COUNT,
};

struct row {
	const char *cells[CELL_COUNT];
	enum colour colour; /* of the verdict and the change */
};

struct rows {
	VECTOR_MEMBERS(struct row); /* the first has the titles */
};

struct unit {
	double size;
	const char *name;
};

struct writer {
	struct text *out;
	const struct comparison_view *view;
	bool is_markdown;
	struct unit unit;
	struct arena arena;
};

static void writer_deinit(struct writer *writer)
{
	arena_deinit(&writer->arena);
}

/* One for all costs, so that they can be compared at a glance. */
static struct unit choose_unit(const struct comparison_view *view)
{
	static const char *const times[] = { " ns", " us", " ms", " s" };
	static const char *const counts[] = { "", " K", " M", " G" };
	const struct change *total = &view->comparison->total.change;
	double size = 1;
	size_t step = 0;

	for (; step + 1 < COUNT_OF(times) && fmax(total->old, total->new) >= 10000 * size; step++)
		size *= 1000;
	return (struct unit){ size, view->event->counts_time ? times[step] : counts[step] };
}

/* In Markdown it is a code span, fenced with more backticks than it holds in a row. */
static void add_name(const struct writer *writer, const char *name, bool is_in_table)
{
	struct text *out = writer->out;
	AUTO_TEXT clean = { 0 };
	size_t fence = 1;

	if (!writer->is_markdown) {
		text_add_name(out, name, 0);
		return;
	}
	text_add_utf8_name(&clean, name);
	text_cut_from(&clean, 0, MARKDOWN_NAME_LENGTH);
	out->failed |= clean.failed;
	for (const char *next = text_string(&clean); *next; next++)
		fence = MAX(fence, strspn(next, "`") + 1);
	text_repeat(out, '`', fence);
	text_add(out, fence > 1 ? " " : "");
	for (const char *next = text_string(&clean); *next; next++) {
		/* Dialects disagree on whether a backslash can undo the one that guards a bar. */
		if (is_in_table && next[0] == '\\' && next[1] == '|')
			text_add(out, "\\ ");
		else if (is_in_table && *next == '|')
			text_add(out, "\\|");
		else
			text_add_char(out, *next);
	}
	text_add(out, fence > 1 || !clean.length ? " " : "");
	text_repeat(out, '`', fence);
}

static const char *format_percent(struct writer *writer, double percent)
{
	return isfinite(percent) ? arena_printf(&writer->arena, "%+.1f%%", percent) : "+inf";
}

static const char *format_cost(struct writer *writer, double cost, bool is_change)
{
	return arena_printf(&writer->arena, is_change ? "%+.2f%s" : "%.2f%s",
			    cost / writer->unit.size, writer->unit.name);
}

static struct error *describe(struct writer *writer, const struct finding *finding, struct row *row)
{
	const struct change *change = &finding->change;
	const char *low = format_percent(writer, change->percent.low);
	const char *high = format_percent(writer, change->percent.high);

	TRY(allocated(low ? high : NULL));
	row->cells[CELL_VERDICT] = verdict_name(finding->verdict);
	row->colour = colour_if(writer->view->colour && finding->verdict != VERDICT_SAME,
				finding->verdict == VERDICT_SLOWER ? COLOUR_HOT : COLOUR_WARM);
	row->cells[CELL_OLD] = format_cost(writer, change->old, false);
	row->cells[CELL_NEW] = format_cost(writer, change->new, false);
	row->cells[CELL_CHANGE] = format_cost(writer, change->absolute.estimate, true);
	row->cells[CELL_PERCENT] = isfinite(change->percent.estimate)
					   ? format_percent(writer, change->percent.estimate)
					   : "new";
	row->cells[CELL_INTERVAL] = arena_printf(&writer->arena, "%s to %s", low, high);
	for (enum cell cell = 0; cell < CELL_MODULE; cell++)
		TRY(allocated(row->cells[cell]));
	return NULL;
}

static bool is_number(enum cell cell)
{
	return cell > CELL_VERDICT && cell < CELL_MODULE;
}

static void add_plain_table(const struct writer *writer, const struct rows *rows)
{
	int widths[CELL_COUNT] = { 0 };

	vector_for_each(row, rows)
		for (enum cell cell = 0; cell < CELL_SYMBOL; cell++)
			widths[cell] = MAX(widths[cell], (int)strlen(row->cells[cell]));
	vector_for_each(row, rows) {
		for (enum cell cell = 0; cell < CELL_COUNT; cell++) {
			const size_t start = writer->out->length;

			text_add(writer->out, "  ");
			text_add_name(writer->out, row->cells[cell],
				      is_number(cell) ? widths[cell] : -widths[cell]);
			if (cell == CELL_VERDICT || cell == CELL_PERCENT)
				text_paint_from(writer->out, start, row->colour);
		}
		text_add_char(writer->out, '\n');
	}
}

static void add_markdown_table(const struct writer *writer, const struct rows *rows)
{
	struct text *out = writer->out;

	vector_for_each(row, rows) {
		const bool is_title = row == rows->items;

		for (enum cell cell = 0; cell < CELL_COUNT; cell++) {
			const bool is_bold =
				!is_title && cell == CELL_VERDICT &&
				strcmp(row->cells[cell], verdict_name(VERDICT_SAME)) != 0;

			text_add(out, "| ");
			if (cell >= CELL_MODULE && !is_title)
				add_name(writer, row->cells[cell], true);
			else
				text_printf(out, is_bold ? "**%s**" : "%s", row->cells[cell]);
			text_add_char(out, ' ');
		}
		text_add(out, "|\n");
		for (enum cell cell = 0; is_title && cell < CELL_COUNT; cell++)
			text_add(out, is_number(cell) ? "|--:" : "|---");
		text_add(out, is_title ? "|\n" : "");
	}
}

static bool is_shown(const struct comparison_view *view, const struct finding *finding)
{
	const struct change *change = &finding->change, *total = &view->comparison->total.change;

	return finding->verdict != VERDICT_SAME ||
	       (change->old + change->new > 0 &&
		100 * (change->old + change->new) >=
			view->percent_limit *(total->old + total->new));
}

static int compare_functions(const void *first, const void *second, void *reach)
{
	return functions_compare(*(const struct compared_function *const *)first,
				 *(const struct compared_function *const *)second,
				 *(enum reach *)reach);
}

static struct error *add_table(struct writer *writer, enum reach reach, const char *heading)
{
	static const struct row titles = { .cells = { "Verdict", "Old", "New", "Change", "Percent",
						      "Interval", "Module", "Function" } };
	AUTO_VECTOR(const struct compared_function *) shown = { 0 };
	CLEANUP(free_indirect) struct rows rows = { 0 };

	vector_for_each(function, &writer->view->comparison->functions)
		if (is_shown(writer->view, &function->findings[reach]))
			TRY(vector_push(&shown, function));
	if (!shown.count)
		return NULL;
	qsort_r(shown.items, shown.count, sizeof(*shown.items), compare_functions, &reach);

	const size_t count = writer->is_markdown ? MIN(shown.count, MARKDOWN_ROWS) : shown.count;

	TRY(vector_push(&rows, titles));
	for (size_t i = 0; i < count; i++) {
		struct row row = { .cells = { [CELL_MODULE] = shown.items[i]->module,
					      [CELL_SYMBOL] = shown.items[i]->symbol } };

		TRY(describe(writer, &shown.items[i]->findings[reach], &row));
		TRY(vector_push(&rows, row));
	}
	text_printf(writer->out, writer->is_markdown ? "\n#### %s\n\n" : "\n%s:\n", heading);
	(writer->is_markdown ? add_markdown_table : add_plain_table)(writer, &rows);
	if (count < shown.count)
		text_printf(writer->out, "\nAnd %zu more.\n", shown.count - count);
	return NULL;
}

static void add_version(const struct writer *writer, enum version version)
{
	const struct string_list *sources = &writer->view->sources[version];
	const uint32_t runs = comparison_runs(writer->view->comparison, version);

	text_printf(writer->out, "%s%s: %" PRIu32 " run%s, from ", writer->is_markdown ? "- " : "",
		    version == VERSION_OLD ? "Old" : "New", runs, runs == 1 ? "" : "s");
	for (size_t i = 0; i < MIN(sources->count, SOURCES_SHOWN); i++) {
		text_add(writer->out, i ? ", " : "");
		add_name(writer, sources->items[i], false);
	}
	text_add(writer->out, sources->count > SOURCES_SHOWN ? ", ...\n" : "\n");
}

static struct error *add_total(struct writer *writer)
{
	const struct comparison_view *view = writer->view;
	struct row total;

	TRY(describe(writer, &view->comparison->total, &total));
	text_add(writer->out, writer->is_markdown ? "### Total " : "Total ");
	add_name(writer, view->event->name, false);
	text_printf(writer->out, ": %s, from %s to %s a run, %s (%s)\n", total.cells[CELL_VERDICT],
		    total.cells[CELL_OLD], total.cells[CELL_NEW], total.cells[CELL_PERCENT],
		    total.cells[CELL_INTERVAL]);
	text_add(writer->out, writer->is_markdown ? "\n" : "");
	if (comparison_fails(view))
		text_printf(writer->out, "Failed: that is significantly more than %g%% slower.\n",
			    view->fail_above);
	else if (view->comparison->total.change.percent.high > view->fail_above)
		text_printf(writer->out,
			    "Passed, but more than %g%% slower is not ruled out: more runs would "
			    "tell.\n",
			    view->fail_above);
	else if (!isnan(view->fail_above))
		text_printf(writer->out, "Passed: that is no more than %g%% slower.\n",
			    view->fail_above);
	text_add(writer->out, writer->is_markdown && isnan(view->fail_above) ? "" : "\n");
	return NULL;
}

static void add_method(const struct writer *writer)
{
	const struct comparison *comparison = writer->view->comparison;

	text_printf(writer->out, "\nThe %g%% intervals come from %s\n", 100 * (1 - COMPARISON_RISK),
		    comparison_has_spread(comparison)
			    ? "the spread between runs."
			    : "sampling error alone: with one run a side,\nthe noise between runs "
			      "is unknown, and may be far larger.");
	text_printf(
		writer->out,
		"Those of functions are corrected for %zu test%s. Changes of up to %g%% count as "
		"the same.\n",
		comparison->tests, comparison->tests == 1 ? "" : "s", comparison->threshold);
	if (comparison->lacks_stacks)
		text_add(writer->out,
			 "Inclusive costs need stacks in every run: record with -g.\n");
}

static struct error *add_all(struct text *out, const struct comparison_view *view, bool is_markdown)
{
	CLEANUP(writer_deinit)
	struct writer writer = { out, view, is_markdown, choose_unit(view), { 0 } };

	TRY(add_total(&writer));
	add_version(&writer, VERSION_OLD);
	add_version(&writer, VERSION_NEW);
	TRY(add_table(&writer, REACH_SELF, "Self cost"));
	TRY(add_table(&writer, REACH_INCLUSIVE, "Inclusive cost"));
	add_method(&writer);
	return NULL;
}

struct error *comparison_add_text(struct text *out, const struct comparison_view *view)
{
	return add_all(out, view, false);
}

struct error *comparison_add_markdown(struct text *out, const struct comparison_view *view)
{
	return add_all(out, view, true);
}
