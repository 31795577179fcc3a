#include "tui/flame_screen.h"

#include <inttypes.h>

#include "base/amounts.h"
#include "tui/annotation_screen.h"
#include "tui/chrome.h"
#include "tui/flame_layout.h"

struct flame_screen {
	struct session *session;
	struct flame_layout layout;
	uint64_t version;    /* of the session, when the paths were gathered */
	int width;	     /* that the boxes were placed for; 0 to have that done again */
	struct box_path way; /* to the selected box, which may not be there just now */
	uint32_t selected;
	uint32_t first_depth; /* in view */
	int page;
	struct text search;
	bool is_done;
};

static void flame_screen_deinit(struct flame_screen *flame)
{
	flame_layout_deinit(&flame->layout);
	vector_deinit(&flame->way);
	text_deinit(&flame->search);
}

static const struct box *selected_box(const struct flame_screen *flame)
{
	return &flame->layout.boxes.items[flame->selected];
}

static struct error *update(struct flame_screen *flame)
{
	struct session *session = flame->session;
	struct listing *listing;

	if (flame->version != session->version) {
		TRY(session_find_listing(session, &listing));
		TRY(flame_layout_gather(&flame->layout, listing, &session->sieve));
		flame->version = session->version;
		flame->width = 0;
	}
	if (flame->width == screen_width(session->screen))
		return NULL;
	flame->width = screen_width(session->screen);
	TRY(flame_layout_place(&flame->layout, MAX(flame->width, 1)));
	flame->selected = flame_layout_follow(&flame->layout, &flame->way);
	return NULL;
}

static enum style style_of(struct flame_screen *flame, const struct box *box)
{
	const char *name = box->function ? frame_name(box->function) : NULL;

	if (name && flame->search.length && search_finds(text_string(&flame->search), name))
		return STYLE_MATCH;
	if (!box->function || box->depth < flame->layout.focus.count)
		return STYLE_FAINT;
	if (box->function->inlined_name)
		return STYLE_FLAME_INLINED;
	if (box->function->cpumode == PERF_RECORD_MISC_KERNEL)
		return STYLE_FLAME_KERNEL;
	return STYLE_FLAME + (enum style)((box->depth + (name ? strlen(name) : 0)) % FLAME_SHADES);
}

static void draw_box(struct flame_screen *flame, const struct box *box, int y)
{
	struct pen pen = pen_on_line(flame->session->screen, y);
	const enum style style = style_of(flame, box);

	pen.x = box->x;
	pen.end = box->x + box->width;
	pen.is_selected = box == selected_box(flame);
	pen_write(&pen, style, screen_glyph(pen.screen, "▏", "|"));
	if (!box->function)
		pen_write_cut(&pen, style, "all");
	else if (pen_room(&pen) > 2 && frame_name(box->function))
		pen_write_name(&pen, style, frame_name(box->function));
	else if (pen_room(&pen) > 2)
		pen_printf(&pen, style, "%#" PRIx64, box->function->at.offset);
	/* Without colours, only this shows where a box ends. */
	pen_repeat(&pen, style, screen_has_colours(pen.screen) ? " " : "_", pen_room(&pen));
}

/* The callees that are wide enough are then drawn over it. */
static void draw_narrow_callees(struct screen *screen, const struct box *box, int y)
{
	struct pen pen = pen_on_line(screen, y);

	pen.x = box->x;
	pen_repeat(&pen, STYLE_FAINT, screen_glyph(screen, "·", "."), box->callees_end - box->x);
}

static double percent_of_all(const struct flame_screen *flame, uint64_t period)
{
	const uint64_t whole = flame->layout.total.period;

	return percent_of(period, whole);
}

static struct error *add_status(struct flame_screen *flame, struct text *status)
{
	uint64_t matched;

	if (flame->search.length) {
		TRY(flame_layout_match(&flame->layout, text_string(&flame->search), &matched));
		text_printf(status, "/%s: %.2f%%  ", text_string(&flame->search),
			    percent_of_all(flame, matched));
	}
	text_add(status, flame->layout.is_inverted ? "callers" : "callees");
	return text_status(status);
}

static void draw_selection(const struct flame_screen *flame, struct pen pen)
{
	const struct box *box = selected_box(flame);
	const double percent = percent_of_all(flame, box->cost.period);

	pen_printf(&pen, style_of_percent(percent), " %.2f%%", percent);
	pen_printf(&pen, STYLE_PLAIN, " (%" PRIu64 " sample%s)", box->cost.samples,
		   plural(box->cost.samples));
	chrome_draw_function(pen, box->function);
}

static struct error *draw(void *context)
{
	struct flame_screen *flame = context;
	AUTO_TEXT status = { 0 };
	struct area area;

	TRY(update(flame));
	TRY(add_status(flame, &status));
	TRY(chrome_draw(flame->session,
			&(struct chrome){ .hints = "Enter zoom  Esc out  / search  a annotate  "
						   "c callers  q back",
					  .status = text_string(&status) },
			&area));
	if (!area.height)
		return NULL;
	draw_selection(flame, area_take_last(&area, flame->session->screen));
	flame->page = area.height;

	/* Leave room for the callees of the selected box, as far as there are any. */
	const uint32_t depth = selected_box(flame)->depth, height = (uint32_t)area.height;
	const uint32_t lowest = MIN(depth + height / 2, vector_last(&flame->layout.boxes)->depth);

	flame->first_depth = MIN(MAX(flame->first_depth, lowest - MIN(lowest, height - 1)), depth);
	vector_for_each(box, &flame->layout.boxes) {
		const uint32_t line = box->depth - flame->first_depth;

		if (line < height)
			draw_box(flame, box, area.top + (int)line);
		if (line + 1 < height)
			draw_narrow_callees(flame->session->screen, box,
					    area.top + (int)(line + 1));
	}
	return NULL;
}

static struct error *select_box(struct flame_screen *flame, uint32_t box)
{
	flame->selected = box;
	return flame_layout_trace(&flame->layout, box, &flame->way);
}

static struct error *move_vertically(void *context, int key)
{
	struct flame_screen *flame = context;
	const struct call_node *nodes = flame->layout.tree.nodes.items;
	int64_t steps = lines_of_key(key, flame->page);
	uint32_t box = flame->selected;

	for (; steps < 0 && box; steps++)
		box = nodes[box].parent;
	for (; steps > 0 && nodes[box].child_count; steps--)
		box = nodes[box].first_child;
	return select_box(flame, box);
}

static struct error *move_sideways(void *context, int key)
{
	struct flame_screen *flame = context;
	const size_t next =
		move_within(flame->selected, key == PRESS_LEFT ? -1 : 1, flame->layout.boxes.count);

	if (flame->layout.boxes.items[next].depth != selected_box(flame)->depth)
		return NULL;
	return select_box(flame, (uint32_t)next);
}

static struct error *zoom_in(void *context, int key)
{
	struct flame_screen *flame = context;

	(void)key;
	flame->width = 0;
	return flame_layout_trace(&flame->layout, flame->selected, &flame->layout.focus);
}

static struct error *go_back(void *context, int key)
{
	struct flame_screen *flame = context;

	if (key == PRESS_ESCAPE && flame->search.length) {
		flame->search.length = 0;
	} else if (key == PRESS_ESCAPE && flame->layout.focus.count) {
		flame->layout.focus.count = 0;
		flame->width = 0;
	} else {
		flame->is_done = true;
	}
	return NULL;
}

static struct error *invert(void *context, int key)
{
	struct flame_screen *flame = context;

	(void)key;
	flame->layout.is_inverted ^= true;
	flame->layout.focus.count = flame->way.count = 0;
	flame->width = 0;
	return NULL;
}

static struct error *search(void *context, int key)
{
	struct flame_screen *flame = context;

	(void)key;
	flame->search.length = 0;
	return dialog_ask(&(struct backdrop){ flame->session->screen, draw, flame }, "Search",
			  &flame->search);
}

static struct error *find_next(void *context, int key)
{
	struct flame_screen *flame = context;
	const size_t count = flame->layout.boxes.count;

	for (size_t step = 1; step <= count; step++) {
		const size_t box = (flame->selected + (key == 'n' ? step : count - step)) % count;

		if (style_of(flame, &flame->layout.boxes.items[box]) == STYLE_MATCH)
			return select_box(flame, (uint32_t)box);
	}
	return session_say(flame->session, "No box matches: search with /");
}

static struct error *annotate(void *context, int key)
{
	struct flame_screen *flame = context;

	(void)key;
	if (!selected_box(flame)->function)
		return session_say(flame->session, "Choose a function first");
	return annotation_screen_run(flame->session, selected_box(flame)->function);
}

static const struct binding bindings[] = {
	{ { MOVING_KEYS },
	  MOVING_LABEL,
	  "go to the caller, or to the costliest callee",
	  move_vertically },
	{ { PRESS_LEFT, PRESS_RIGHT },
	  "Left Right",
	  "go to the next box on the line",
	  move_sideways },
	{ { PRESS_ENTER, '+' }, "Enter +", "zoom into this box", zoom_in },
	{ { PRESS_ESCAPE }, "Esc", "undo the search, zoom out, or go back", go_back },
	{ { 'c' }, "c", "start from the sampled functions, or from the outermost", invert },
	{ { '/' }, "/", "mark the functions whose names hold a text, and add them up", search },
	{ { 'n', 'p' }, "n p", "go to the next marked box, or to the one before", find_next },
	{ { 'a' }, "a", "annotate this function", annotate },
	{ { 'q', 'g' }, "q g", "go back to the table", go_back },
	{ .label = NULL },
};

struct error *flame_screen_run(struct session *session)
{
	CLEANUP(flame_screen_deinit) struct flame_screen flame = { .session = session };

	text_add(&flame.search, text_string(&session->sieve.search));
	while (!flame.is_done && !session->has_quit) {
		TRY(draw(&flame));
		TRY(session_obey_key(session, bindings, &flame));
	}
	return NULL;
}
