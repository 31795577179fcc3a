/*
 * A unit's line program yields a row for each address at which the line changes. Storing the rows
 * would cost more than making them, so only the machine's state is kept, at a mark every few rows,
 * and a lookup runs on from the mark before its address.
 */
#include "object/dwarf_values.h"

enum {
	ROWS_PER_MARK = 24,
};

/* The machine just after a row. */
struct line_state {
	const uint8_t *next;
	uint64_t address;
	uint32_t file, line;
};

struct line_table {
	struct cursor program;
	const uint8_t *operand_counts; /* of the standard opcodes, from 1 */
	uint8_t instruction_size, opcode_base;
	struct {
		uint8_t instructions;
		int32_t lines;
	} advances[UINT8_MAX + 1];	 /* by special opcode */
	VECTOR(struct dwarf_path) files; /* one without a name is not known */
	VECTOR(struct line_state) marks;
	struct range_map stretches; /* from each mark to the next */
};

struct folders {
	VECTOR_MEMBERS(const char *);
};

enum line_event {
	LINE_ROW,
	LINE_END_OF_SEQUENCE,
	LINE_END_OF_PROGRAM,
};

void line_table_destroy(struct line_table *table)
{
	if (!table)
		return;
	vector_deinit(&table->files);
	vector_deinit(&table->marks);
	range_map_deinit(&table->stretches);
	free(table);
}
DEFINE_AUTO(line_table)

static FALLIBLE add_file(struct line_table *table, const struct dwarf_unit *unit,
			 const struct folders *folders, uint64_t folder, const char *name)
{
	/* Folder 0 is that of the compilation, and is not to be joined to itself. */
	const struct dwarf_path path = {
		folder ? unit->details->root.folder : "",
		folder < folders->count ? folders->items[folder] : "",
		name ? name : "",
	};

	return vector_push(&table->files, path);
}

static FALLIBLE read_old_files(struct line_table *table, const struct dwarf_unit *unit,
			       struct cursor *header)
{
	CLEANUP(free_indirect) struct folders folders = { 0 };

	TRY(vector_push(&folders, unit->details->root.folder));
	for (const char *name; (name = cursor_string(header)) && *name;)
		TRY(vector_push(&folders, name));
	TRY(add_file(table, unit, &folders, 0, NULL)); /* they count from 1 */
	for (const char *name; (name = cursor_string(header)) && *name;) {
		TRY(add_file(table, unit, &folders, cursor_uleb128(header), name));
		cursor_uleb128(header); /* the time */
		cursor_uleb128(header); /* the size */
	}
	return NULL;
}

/* Reads one of DWARF 5's two lists, which describe their own columns. */
static FALLIBLE read_list(struct line_table *table, const struct dwarf_unit *unit,
			  struct cursor *header, struct encoding encoding, struct folders *folders,
			  bool is_of_files)
{
	struct {
		uint64_t content, form;
	} columns[UINT8_MAX];
	const size_t width = cursor_u8(header);

	for (size_t i = 0; i < width; i++) {
		columns[i].content = cursor_uleb128(header);
		columns[i].form = cursor_uleb128(header);
	}
	for (size_t rows = cursor_count(header, cursor_uleb128(header), 1); rows; rows--) {
		const char *name = NULL;
		uint64_t folder = 0;

		for (size_t i = 0; i < width; i++) {
			const struct value value = value_read(header, columns[i].form, encoding);

			if (columns[i].content == DW_LNCT_path)
				name = value_string(view_of(unit), value);
			else if (columns[i].content == DW_LNCT_directory_index)
				folder = value.number;
		}
		TRY(is_of_files ? add_file(table, unit, folders, folder, name)
				: vector_push(folders, name ? name : ""));
	}
	return NULL;
}

static FALLIBLE read_files(struct line_table *table, const struct dwarf_unit *unit,
			   struct cursor *header, struct encoding encoding)
{
	CLEANUP(free_indirect) struct folders folders = { 0 };

	if (encoding.version < 5)
		return read_old_files(table, unit, header);
	TRY(read_list(table, unit, header, encoding, &folders, false));
	return read_list(table, unit, header, encoding, &folders, true);
}

static FALLIBLE read_header(struct line_table *table, const struct dwarf_unit *unit)
{
	struct cursor rest =
		dwarf_bytes_at(unit->file, DEBUG_LINE, unit->details->root.line_program);
	struct encoding encoding = unit->encoding;
	struct cursor *program = &table->program;

	*program = cursor_take_announced(&rest, &encoding.offset_size);
	encoding.version = cursor_u16(program);
	if (encoding.version >= 5)
		cursor_u16(program); /* the sizes of addresses and segments */

	struct cursor header = cursor_take(program, cursor_sized(program, encoding.offset_size));

	table->instruction_size = cursor_u8(&header);
	/* Operations in an instruction, of which only VLIW has several, and is_stmt's default. */
	cursor_bytes(&header, encoding.version >= 4 ? 2 : 1);

	const int8_t line_base = (int8_t)cursor_u8(&header);
	const uint8_t line_range = cursor_u8(&header);

	table->opcode_base = cursor_u8(&header);
	if (encoding.version < 2 || encoding.version > 5 || !line_range || !table->opcode_base)
		return unit_damage(unit, "line table");
	table->operand_counts = cursor_bytes(&header, table->opcode_base - 1U);
	for (int opcode = table->opcode_base; opcode <= UINT8_MAX; opcode++) {
		const int adjusted = opcode - table->opcode_base;

		table->advances[opcode].instructions = (uint8_t)(adjusted / line_range);
		table->advances[opcode].lines = line_base + adjusted % line_range;
	}
	TRY(unit_spend(unit, header.left + program->left));
	TRY(read_files(table, unit, &header, encoding));
	return header.overrun ? unit_damage(unit, "line table") : NULL;
}

/* Returns whether it ends the sequence. */
static inline bool run_extended(struct cursor *program, struct line_state *state)
{
	struct cursor operation = cursor_take(program, cursor_uleb128(program));
	const uint8_t opcode = cursor_u8(&operation);

	if (opcode == DW_LNE_set_address)
		state->address = cursor_sized(&operation, MIN(operation.left, sizeof(uint64_t)));
	return opcode == DW_LNE_end_sequence;
}

static inline enum line_event run_to_row(const struct line_table *table, struct cursor *program,
					 struct line_state *state)
{
	const uint64_t step = table->instruction_size;

	while (program->left) {
		const uint8_t opcode = cursor_u8(program);

		if (opcode >= table->opcode_base) {
			state->address += step * table->advances[opcode].instructions;
			state->line += (uint32_t)table->advances[opcode].lines;
			return LINE_ROW;
		}
		switch (opcode) {
		case 0:
			if (run_extended(program, state))
				return LINE_END_OF_SEQUENCE;
			break;
		case DW_LNS_copy:
			return LINE_ROW;
		case DW_LNS_advance_pc:
			state->address += step * cursor_uleb128(program);
			break;
		case DW_LNS_advance_line:
			state->line += (uint32_t)cursor_sleb128(program);
			break;
		case DW_LNS_set_file:
			state->file = (uint32_t)cursor_uleb128(program);
			break;
		case DW_LNS_const_add_pc:
			state->address += step * table->advances[UINT8_MAX].instructions;
			break;
		case DW_LNS_fixed_advance_pc:
			state->address += cursor_u16(program);
			break;
		default:
			for (size_t i = table->operand_counts[opcode - 1]; i; i--)
				cursor_uleb128(program);
		}
	}
	return LINE_END_OF_PROGRAM;
}

static FALLIBLE add_mark(struct line_table *table, const struct line_state *mark, uint64_t end)
{
	TRY(range_map_add(&table->stretches, mark->address, end, table->marks.count));
	return vector_push(&table->marks, *mark);
}

static FALLIBLE mark_sequence(struct line_table *table, struct cursor *program)
{
	struct line_state state = { .file = 1, .line = 1 };
	enum line_event event = run_to_row(table, program, &state);
	const bool is_discarded =
		state.address < table->stretches.floor || state.address >= UINT64_MAX - 1;

	while (event == LINE_ROW) {
		const struct line_state mark = { program->next, state.address, state.file,
						 state.line };

		for (size_t rows = 0; rows < ROWS_PER_MARK && event == LINE_ROW; rows++)
			event = run_to_row(table, program, &state);
		if (!is_discarded && state.address > mark.address)
			TRY(add_mark(table, &mark, state.address));
	}
	return NULL;
}

static FALLIBLE read_table(struct dwarf_unit *unit)
{
	AUTO(line_table) *table = calloc(1, sizeof(*table));

	TRY(allocated(table));
	TRY(read_header(table, unit));
	table->stretches.floor = unit->file->dwarf->code_start;

	struct cursor program = table->program;

	while (program.left)
		TRY(mark_sequence(table, &program));
	if (program.overrun)
		return unit_damage(unit, "line table");
	range_map_finish(&table->stretches);
	unit->lines = TAKE(table);
	return NULL;
}

static const struct line_table *table_of(struct dwarf_unit *unit)
{
	if (once_begin(&unit->reading_lines)) {
		if (unit->details->root.has_lines)
			dwarf_went_well(unit->file->dwarf, read_table(unit));
		once_end(&unit->reading_lines);
	}
	return unit->lines;
}

const struct dwarf_path *unit_source_file(struct dwarf_unit *unit, uint64_t number)
{
	const struct line_table *table = table_of(unit);

	return table && number < table->files.count && *table->files.items[number].name
		       ? &table->files.items[number]
		       : NULL;
}

struct dwarf_line unit_find_line(struct dwarf_unit *unit, uint64_t address)
{
	const struct line_table *table = table_of(unit);
	uint32_t mark;

	if (!table || !range_map_find(&table->stretches, address, &mark))
		return (struct dwarf_line){ 0 };

	struct line_state row = table->marks.items[mark], next = row;
	struct cursor program = table->program;

	cursor_bytes(&program, (uint64_t)(row.next - program.next));
	while (run_to_row(table, &program, &next) == LINE_ROW && next.address <= address)
		row = next;
	return (struct dwarf_line){ unit_source_file(unit, row.file), row.line };
}
