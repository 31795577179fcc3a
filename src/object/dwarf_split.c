/*
 * Split DWARF. The program keeps the lines, and a skeleton of each unit; the entries lie in the
 * unit's .dwo file, or with those of all units in a .dwp package. An id ties the two together.
 */
#include "object/dwarf_unit.h"
#include "object/search_parts.h"

/* The columns of a package's index. In its version 2, that of ranges meant something else. */
static const struct {
	uint32_t id;
	enum dwarf_section section;
} columns[] = {
	{ DW_SECT_INFO, DEBUG_INFO },
	{ DW_SECT_ABBREV, DEBUG_ABBREV },
	{ DW_SECT_STR_OFFSETS, DEBUG_STR_OFFSETS },
	{ DW_SECT_RNGLISTS, DEBUG_RNGLISTS },
};

static FALLIBLE open_package(struct dwarf *dwarf)
{
	struct elf_file *elf = search_package(dwarf->home.places, dwarf->home.program);

	dwarf->package.own_elf = elf;
	if (!elf)
		return NULL;
	TRY(dwarf_file_read_sections(&dwarf->package, elf, true));
	return elf_contents_read(&dwarf->package_index, elf,
				 elf_debug_section(elf, ".debug_cu_index"));
}

static uint32_t word_at(struct cursor table, uint64_t index)
{
	cursor_bytes(&table, index * sizeof(uint32_t));
	return cursor_u32(&table);
}

/* The row of an id in the index's hash table, from 1, or 0. */
static uint32_t find_row(struct words ids, struct cursor rows, uint64_t id)
{
	const uint64_t mask = ids.count - 1, stride = (id >> 32 & mask) | 1;

	for (uint64_t tries = 0, slot = id; tries < ids.count; tries++, slot += stride) {
		const uint32_t row = word_at(rows, slot & mask);

		if (!row || words_at(ids, slot & mask) == id)
			return row;
	}
	return 0;
}

/* Gives the file one unit's share of the package's sections, if it has one. */
static void take_from_package(const struct dwarf *dwarf, uint64_t id, struct dwarf_file *file)
{
	struct cursor index = dwarf->package_index.bytes;

	cursor_u32(&index); /* the version */

	const uint64_t width = cursor_u32(&index), height = cursor_u32(&index);
	const struct words ids = cursor_words(&index, cursor_u32(&index));
	const uint64_t row = find_row(ids, cursor_take(&index, ids.count * sizeof(uint32_t)), id);
	const struct cursor headings = cursor_take(&index, width * sizeof(uint32_t));
	const size_t table_size =
		cursor_count(&index, width * height, sizeof(uint32_t)) * sizeof(uint32_t);
	const struct cursor offsets = cursor_take(&index, table_size);
	const struct cursor sizes = cursor_take(&index, table_size);

	if (!row || row > height || index.overrun)
		return;
	file->sections[DEBUG_STR].bytes = dwarf->package.sections[DEBUG_STR].bytes;
	for (uint64_t column = 0; column < width; column++) {
		for (size_t i = 0; i < COUNT_OF(columns); i++) {
			if (word_at(headings, column) != columns[i].id)
				continue;

			const uint64_t cell = (row - 1) * width + column;
			struct cursor rest = dwarf_bytes_at(&dwarf->package, columns[i].section,
							    word_at(offsets, cell));

			file->sections[columns[i].section].bytes =
				cursor_take(&rest, word_at(sizes, cell));
		}
	}
}

/* Leaves `split` as it is, and the file empty, unless the file has the skeleton's unit. */
static bool adopt(const struct dwarf_unit *skeleton, struct dwarf_file *file,
		  struct dwarf_unit **split)
{
	struct dwarf *dwarf = file->dwarf;

	if ((!file->own_elf ||
	     dwarf_went_well(dwarf, dwarf_file_read_sections(file, file->own_elf, true))) &&
	    dwarf_went_well(dwarf, dwarf_file_list_units(file))) {
		vector_for_each(unit, &file->units)
			unit->skeleton = skeleton;
		vector_for_each(unit, &file->units) {
			if (file->allowance > 0 && unit_open(unit) &&
			    unit->split_id == skeleton->split_id) {
				*split = unit;
				return true;
			}
		}
	}
	dwarf_file_deinit(file);
	return false;
}

struct error *unit_find_split(const struct dwarf_unit *skeleton, struct dwarf_file *file,
			      struct dwarf_unit **split)
{
	const struct unit_root *root = &skeleton->details->root;
	struct dwarf *dwarf = skeleton->file->dwarf;

	if (once_begin(&dwarf->opening_package)) {
		dwarf_went_well(dwarf, open_package(dwarf));
		once_end(&dwarf->opening_package);
	}
	file->dwarf = dwarf;
	take_from_package(dwarf, skeleton->split_id, file);
	if (adopt(skeleton, file, split))
		return NULL;
	for (enum split_place place = 0; place < SPLIT_PLACES; place++) {
		file->own_elf = search_split(dwarf->home.places, dwarf->home.program, root->folder,
					     root->split_name, place);
		if (adopt(skeleton, file, split))
			return NULL;
	}
	return error_set_hint(
		error_create("the part of its DWARF in %s is missing or of another build",
			     root->split_name),
		"put that file, or a .dwp package, beside the program");
}
