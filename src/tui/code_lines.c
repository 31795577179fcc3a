#include "tui/code_lines.h"

#include <inttypes.h>
#include <stdio.h>

enum {
	JUMP_WIDTH = 3,
	ARROW_WIDTH = 2,
	LINE_NUMBER_WIDTH = 5,
	NARROWEST_CODE = 24,
	WIDEST_CODE = 44, /* with the source beside it */
	NARROWEST_SOURCE = 50,
	LABEL_SIZE = sizeof("ffffffffffffffff:"),
};

const char *code_lines_text(const struct code_lines *lines, const struct annotation_row *row)
{
	const char *text =
		row->instruction && !lines->look->shows_addresses ? row->brief : row->text;

	return text ? text : "";
}

static int format_label(const struct code_lines *lines, const struct annotation_row *row,
			char label[LABEL_SIZE])
{
	return snprintf(label, LABEL_SIZE, "%" PRIx64 ":",
			lines->look->shows_addresses ? row->instruction->address : row->offset);
}

/* All that is left of the jumps, and the instruction's bytes. */
static struct error *measure_margin(const struct code_lines *lines, int *width)
{
	AUTO_TEXT margin = { 0 };

	annotation_add_cost_titles(&margin, lines->annotation, &lines->look->style);
	annotation_add_figure_titles(&margin, lines->annotation);
	*width = (int)margin.length + 2 + JUMP_WIDTH + lines->label_width + ARROW_WIDTH;
	return text_status(&margin);
}

static struct error *measure_code(struct code_lines *lines, bool *has_source)
{
	char label[LABEL_SIZE];
	AUTO_TEXT bytes = { 0 };

	lines->label_width = 0;
	lines->code_width = NARROWEST_CODE;
	vector_for_each(row, &lines->annotation->rows) {
		*has_source |= !row->instruction;
		if (!row->instruction)
			continue;
		if (lines->look->style.raw_bytes && !bytes.length)
			annotation_add_bytes(&bytes, row);
		lines->label_width = MAX(lines->label_width, format_label(lines, row, label) + 1);
		lines->code_width = MAX(lines->code_width,
					(int)strnlen(code_lines_text(lines, row), WIDEST_CODE));
	}
	lines->code_width += (int)bytes.length;
	return text_status(&bytes);
}

struct error *code_lines_arrange(struct code_lines *lines, int width)
{
	const struct code_look *look = lines->look;
	bool has_source = false;
	int margin;

	TRY(measure_code(lines, &has_source));
	TRY(measure_margin(lines, &margin));
	has_source &= !look->style.no_source;
	lines->is_beside =
		has_source && (look->source_place == SOURCE_BY_WIDTH
				       ? width - margin - lines->code_width >= NARROWEST_SOURCE
				       : look->source_place == SOURCE_BESIDE);
	lines->code_width = MIN(lines->code_width, MAX((width - margin) / 2, NARROWEST_CODE));
	lines->rows.count = 0;
	for (uint32_t row = 0; row < lines->annotation->rows.count; row++)
		if (lines->annotation->rows.items[row].instruction ||
		    (has_source && !lines->is_beside))
			TRY(vector_push(&lines->rows, row));
	return NULL;
}

size_t code_lines_find(const struct code_lines *lines, uint32_t row)
{
	size_t line = 0;

	while (line + 1 < lines->rows.count && lines->rows.items[line] < row)
		line++;
	return line;
}

void code_lines_choose_jump(struct code_lines *lines, uint32_t row)
{
	const struct annotation *annotation = lines->annotation;
	const struct annotation_row *rows = annotation->rows.items;

	lines->jump_from = lines->jump_to = NO_ROW;
	for (uint32_t from = row; !lines->look->hides_jumps && from < annotation->rows.count;
	     from++) {
		if (rows[from].jump_row == NO_ROW || (from != row && rows[from].jump_row > row))
			continue;
		lines->jump_from = from;
		lines->jump_to = rows[from].jump_row;
		lines->jump_style = from == row ? STYLE_TITLE : STYLE_FAINT;
		break;
	}
}

const struct annotation_row *code_lines_source_beside(const struct code_lines *lines, uint32_t row)
{
	const struct annotation_row *rows = lines->annotation->rows.items;

	return lines->is_beside && row && rows[row - 1].kind == ROW_SOURCE ? &rows[row - 1] : NULL;
}

static void draw_rule(struct pen *pen)
{
	pen_write(pen, STYLE_FAINT, screen_glyph(pen->screen, " │", " |"));
}

struct error *code_lines_draw_titles(const struct code_lines *lines, struct pen pen, int scrolled)
{
	AUTO_TEXT titles = { 0 };

	annotation_add_cost_titles(&titles, lines->annotation, &lines->look->style);
	annotation_add_figure_titles(&titles, lines->annotation);
	pen_write(&pen, STYLE_TITLE, text_string(&titles));
	draw_rule(&pen);
	pen.start = pen.x + JUMP_WIDTH;
	pen.x = pen.start + lines->label_width + ARROW_WIDTH - scrolled;

	struct pen code = pen_take(&pen, lines->is_beside ? lines->code_width : pen_room(&pen));

	pen_write_cut(&code, STYLE_TITLE, "Instructions");
	draw_rule(&pen);
	pen_write_cut(&pen, STYLE_TITLE, " Source");
	return text_status(&titles);
}

/* A source line's costs are those of the instructions under it, which would count twice. */
static struct error *draw_figures(const struct code_lines *lines, struct pen *pen, uint32_t row)
{
	const struct annotation *annotation = lines->annotation;
	const struct annotation_style *style = &lines->look->style;
	const double heat = annotation->rows.items[row].instruction
				    ? annotation_heat(annotation, style, row)
				    : 0;
	AUTO_TEXT cells = { 0 };

	if (heat > 0)
		annotation_add_costs(&cells, annotation, style, row);
	else
		text_repeat(&cells, ' ', annotation_costs_width(annotation, style));
	pen_write(pen, style_of_percent(heat), text_string(&cells));
	cells.length = 0;
	annotation_add_figures(&cells, annotation, row);
	pen_write(pen, STYLE_PLAIN, text_string(&cells));
	draw_rule(pen);
	return text_status(&cells);
}

static void draw_jump(const struct code_lines *lines, struct pen pen, uint32_t row)
{
	const uint32_t first = MIN(lines->jump_from, lines->jump_to);
	const uint32_t last = MAX(lines->jump_from, lines->jump_to);

	if (row < first || row > last)
		return;
	if (row != first && row != last) {
		pen_write(&pen, lines->jump_style, screen_glyph(pen.screen, "│", "|"));
		return;
	}
	pen_write(&pen, lines->jump_style,
		  screen_glyph(pen.screen, row == first ? "┌─" : "└─", "+-"));
	pen_write(&pen, lines->jump_style,
		  row == lines->jump_to ? screen_glyph(pen.screen, "→", ">")
					: screen_glyph(pen.screen, "─", "-"));
}

static enum style style_if_found(const char *search, const char *text, enum style otherwise)
{
	return *search && search_finds(search, text) ? STYLE_MATCH : otherwise;
}

static struct error *draw_source(const struct code_lines *lines, struct pen pen,
				 const struct annotation_row *row, const char *search)
{
	const char *text = code_lines_text(lines, row);
	AUTO_TEXT note = { 0 };

	if (row->file && (lines->look->shows_files || !row->text))
		annotation_add_place(&note, row, &lines->look->style);
	else if (row->file)
		text_add_decimal(&note, row->line, LINE_NUMBER_WIDTH - 1);
	pen_printf(&pen, STYLE_FAINT, "%*s ", LINE_NUMBER_WIDTH - 1, text_string(&note));
	pen_write_cut(&pen, style_if_found(search, text, STYLE_SOURCE), text + strspn(text, " "));
	if (row->kind == ROW_SOURCE && row->inlined && !lines->look->style.no_inlines) {
		note.length = 0;
		annotation_add_inlined(&note, row->inlined);
		if (pen_room(&pen) > LINE_NUMBER_WIDTH)
			pen_printf(&pen, STYLE_ACCENT, "  [%s]", text_string(&note));
	}
	return text_status(&note);
}

static const char *plain_arrow(const struct annotation_row *row, uint32_t number)
{
	if (row->jump_row != NO_ROW)
		return row->jump_row <= number ? "^" : "v";
	if (row->instruction->flow == FLOW_ONWARD)
		return " ";
	return row->instruction->flow == FLOW_RETURN ? "<" : ">";
}

static struct error *draw_instruction(const struct code_lines *lines, struct pen *pen,
				      uint32_t number, const char *search)
{
	const struct annotation_row *row = &lines->annotation->rows.items[number];
	const struct code_look *look = lines->look;
	const double heat = annotation_heat(lines->annotation, &look->style, number);
	const char *text = code_lines_text(lines, row);
	char label[LABEL_SIZE] = "";
	AUTO_TEXT bytes = { 0 };

	if (row->is_jump_target || look->shows_all_offsets || look->shows_addresses)
		format_label(lines, row, label);
	pen_printf(pen, row->is_jump_target ? STYLE_ACCENT : STYLE_FAINT, "%*s ",
		   lines->label_width - 1, label);
	pen_printf(pen, STYLE_PLAIN, "%s ",
		   screen_glyph(pen->screen, annotation_arrow(lines->annotation, number),
				plain_arrow(row, number)));

	struct pen code = pen_take(pen, lines->is_beside ? lines->code_width : pen_room(pen));

	if (look->style.raw_bytes)
		annotation_add_bytes(&bytes, row);
	pen_write(&code, STYLE_FAINT, text_string(&bytes));
	pen_write_cut(&code, style_if_found(search, text, style_of_percent(heat)), text);
	return text_status(&bytes);
}

struct error *code_lines_draw(const struct code_lines *lines, struct pen pen, uint32_t row,
			      int scrolled, const char *search)
{
	const struct annotation_row *rows = lines->annotation->rows.items;
	const struct annotation_row *beside = code_lines_source_beside(lines, row);
	struct pen ground = pen;

	if (pen.is_selected)
		pen_fill(&ground, STYLE_PLAIN);
	TRY(draw_figures(lines, &pen, row));
	draw_jump(lines, pen_take(&pen, JUMP_WIDTH), row);
	pen.start = pen.x;
	pen.x -= scrolled;
	if (!rows[row].instruction)
		return draw_source(lines, pen, &rows[row], search);
	TRY(draw_instruction(lines, &pen, row, search));
	draw_rule(&pen);
	return beside ? draw_source(lines, pen, beside, search) : NULL;
}
