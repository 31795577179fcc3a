#include "object/dwarf_unit.h"

#include <stdio.h>

#include "object/dwarf_values.h"

enum {
	MAX_REREADING = 64,
	LEAST_ALLOWANCE = 1 << 22,
};

static const char *const section_names[DWARF_SECTIONS] = {
	[DEBUG_INFO] = ".debug_info",	      [DEBUG_ABBREV] = ".debug_abbrev",
	[DEBUG_STR] = ".debug_str",	      [DEBUG_STR_OFFSETS] = ".debug_str_offsets",
	[DEBUG_RNGLISTS] = ".debug_rnglists", [DEBUG_ADDR] = ".debug_addr",
	[DEBUG_RANGES] = ".debug_ranges",     [DEBUG_ARANGES] = ".debug_aranges",
	[DEBUG_LINE] = ".debug_line",	      [DEBUG_LINE_STR] = ".debug_line_str",
};

struct error *dwarf_file_read_section(struct dwarf_file *file, const struct elf_file *elf,
				      enum dwarf_section section, bool is_split)
{
	struct elf_contents *contents = &file->sections[section];
	char name[sizeof(".debug_str_offsets.dwo")];

	snprintf(name, sizeof(name), "%s%s", section_names[section], is_split ? ".dwo" : "");
	TRY(elf_contents_read(contents, elf, elf_debug_section(elf, name)));
	if ((section != DEBUG_STR && section != DEBUG_LINE_STR) || !contents->bytes.left ||
	    contents->bytes.next[contents->bytes.left - 1] == '\0')
		return NULL;
	elf_contents_deinit(contents);
	return error_create("section %s is cut short", name);
}

struct error *dwarf_file_read_sections(struct dwarf_file *file, const struct elf_file *elf,
				       bool is_split)
{
	for (enum dwarf_section i = 0; i < (is_split ? SPLIT_SECTIONS : DWARF_SECTIONS); i++)
		TRY(dwarf_file_read_section(file, elf, i, is_split));
	return NULL;
}

static bool read_header(struct cursor *info, struct dwarf_unit *unit)
{
	struct encoding *encoding = &unit->encoding;

	unit->bytes = *info;

	struct cursor rest = cursor_take_announced(info, &encoding->offset_size);

	unit->bytes.left -= info->left;
	unit->type = DW_UT_compile;
	encoding->version = cursor_u16(&rest);
	if (encoding->version >= 5) {
		unit->type = cursor_u8(&rest);
		encoding->address_size = cursor_u8(&rest);
	}
	unit->abbreviations_offset = cursor_sized(&rest, encoding->offset_size);
	if (encoding->version < 5)
		encoding->address_size = cursor_u8(&rest);
	if (unit->type == DW_UT_skeleton || unit->type == DW_UT_split_compile)
		unit->split_id = cursor_u64(&rest);
	unit->header_size = (uint8_t)(unit->bytes.left - rest.left);
	return !rest.overrun && encoding->version >= 2 && encoding->version <= 5 &&
	       (encoding->address_size == 4 || encoding->address_size == 8);
}

struct error *dwarf_file_list_units(struct dwarf_file *file)
{
	file->allowance = LEAST_ALLOWANCE;
	for (size_t i = 0; i < DWARF_SECTIONS; i++)
		file->allowance += (int64_t)file->sections[i].bytes.left * MAX_REREADING;
	for (struct cursor info = file->sections[DEBUG_INFO].bytes; info.left;) {
		struct dwarf_unit unit = { .file = file };

		if (!read_header(&info, &unit))
			return unit_damage(&unit, "header");
		if (unit.type != DW_UT_type && unit.type != DW_UT_split_type)
			TRY(vector_push(&file->units, unit));
	}
	return NULL;
}

static uint64_t offset_of(const struct dwarf_unit *unit)
{
	return (uint64_t)(unit->bytes.next - unit->file->sections[DEBUG_INFO].bytes.next);
}

struct dwarf_unit *dwarf_file_unit_at(const struct dwarf_file *file, uint64_t offset)
{
	struct dwarf_unit *unit = file->units.items;

	if (!file->units.count)
		return NULL;
	for (size_t count = file->units.count; count > 1; count -= count / 2)
		if (offset_of(&unit[count / 2]) <= offset)
			unit += count / 2;
	return offset - offset_of(unit) < unit->bytes.left ? unit : NULL;
}

static void unit_details_destroy(struct unit_details *details)
{
	if (details)
		vector_deinit(&details->abbreviations);
	free(details);
}
DEFINE_AUTO(unit_details)

void dwarf_file_deinit(struct dwarf_file *file)
{
	vector_for_each(unit, &file->units) {
		unit_details_destroy(unit->details);
		line_table_destroy(unit->lines);
		function_table_destroy(unit->functions);
	}
	vector_deinit(&file->units);
	for (size_t i = 0; i < DWARF_SECTIONS; i++)
		elf_contents_deinit(&file->sections[i]);
	elf_file_destroy(TAKE(file->own_elf));
}

struct error *unit_damage(const struct dwarf_unit *unit, const char *part)
{
	return error_create("its DWARF is damaged (the %s of the unit at 0x%zx)", part,
			    (size_t)offset_of(unit));
}

struct error *unit_spend(const struct dwarf_unit *unit, size_t bytes)
{
	if (atomic_fetch_sub(&unit->file->allowance, (int64_t)bytes) >= (int64_t)bytes)
		return NULL;
	return error_create("its DWARF is damaged (its parts overlap too much)");
}

/* A split unit has tables of its own, right after their headers, and its skeleton's addresses. */
static struct unit_root split_root(const struct dwarf_unit *unit)
{
	const struct unit_root *skeleton = &unit->skeleton->details->root;
	const uint64_t length_size = unit->encoding.offset_size == 8 ? 12 : 4;

	return (struct unit_root){
		.folder = skeleton->folder,
		.split_name = "",
		.base_address = skeleton->base_address,
		.addresses = skeleton->addresses,
		.string_offsets = unit->encoding.version >= 5 ? length_size + 4 : 0,
		.range_lists = length_size + 8,
		.ranges = skeleton->split_ranges,
	};
}

static struct unit_root root_of(const struct dwarf_unit *unit, const struct entry *entry)
{
	struct unit_root root = {
		.addresses = entry_value(entry, SLOT_ADDRESSES).number,
		.string_offsets = entry_value(entry, SLOT_STRING_OFFSETS).number,
		.range_lists = entry_value(entry, SLOT_RANGE_LISTS).number,
		.split_ranges = entry_value(entry, SLOT_SPLIT_RANGES).number,
		.line_program = entry_value(entry, SLOT_LINE_PROGRAM).number,
		.has_lines = entry_value(entry, SLOT_LINE_PROGRAM).form,
	};
	const struct unit_view view = { unit, &root };

	root.base_address = value_address(view, entry_value(entry, SLOT_LOW_PC));
	root.folder = value_string(view, entry_value(entry, SLOT_FOLDER)) ?: "";
	root.split_name = value_string(view, entry_value(entry, SLOT_SPLIT_NAME)) ?: "";
	return root;
}

static FALLIBLE read_details(struct dwarf_unit *unit)
{
	AUTO(unit_details) *details = calloc(1, sizeof(*details));
	struct cursor table = dwarf_bytes_at(unit->file, DEBUG_ABBREV, unit->abbreviations_offset);
	const size_t size = table.left;
	struct cursor entries = unit_entries(unit);
	struct entry entry;

	TRY(allocated(details));
	TRY(abbreviations_read(&details->abbreviations, &table, unit->encoding));
	TRY(unit_spend(unit, size - table.left));

	const struct abbreviation *first = entry_begin(&entries, &details->abbreviations);

	if (table.overrun || !first)
		return unit_damage(unit, "abbreviations");
	entry_read(&entries, first, unit->encoding, &entry);
	if (entries.overrun)
		return unit_damage(unit, "entries");
	if (unit->encoding.version < 5)
		unit->split_id = entry_value(&entry, SLOT_SPLIT_ID).number;
	details->root = unit->skeleton ? split_root(unit) : root_of(unit, &entry);
	unit->details = TAKE(details);
	return NULL;
}

bool unit_open(struct dwarf_unit *unit)
{
	if (once_begin(&unit->opening)) {
		dwarf_went_well(unit->file->dwarf, read_details(unit));
		once_end(&unit->opening);
	}
	return unit->details;
}

struct error *unit_add_ranges(const struct dwarf_unit *unit, struct range_map *map, size_t number)
{
	struct cursor table = dwarf_bytes_at(unit->file, DEBUG_ABBREV, unit->abbreviations_offset);
	struct cursor entries = unit_entries(unit);
	const uint64_t code = cursor_uleb128(&entries);
	const size_t size = table.left;
	struct abbreviation first = { 0 };
	struct entry entry;

	if (!code)
		return NULL;
	while (first.code != code && abbreviation_read(&table, unit->encoding, &first))
		continue;
	TRY(unit_spend(unit, size - table.left));
	if (first.code != code || table.overrun)
		return unit_damage(unit, "abbreviations");
	if (!first.has_code)
		return NULL;
	entry_read(&entries, &first, unit->encoding, &entry);
	if (entries.overrun)
		return unit_damage(unit, "entries");

	const struct unit_root root = root_of(unit, &entry);

	return entry_add_ranges((struct unit_view){ unit, &root }, &entry, map, number);
}
