/* What the parts of the DWARF reader share: files, and the units that they are divided into. */
#pragma once

#include <pthread.h>

#include "base/once.h"
#include "object/dwarf.h"
#include "object/dwarf_forms.h"
#include "object/elf_contents.h"
#include "object/range_map.h"

enum dwarf_section {
	DEBUG_INFO,
	DEBUG_ABBREV,
	DEBUG_STR,
	DEBUG_STR_OFFSETS,
	DEBUG_RNGLISTS,
	SPLIT_SECTIONS, /* a .dwo file has only those above, and borrows from its program */
	DEBUG_ADDR = SPLIT_SECTIONS,
	DEBUG_RANGES,
	DEBUG_ARANGES,
	DEBUG_LINE,
	DEBUG_LINE_STR,
	DWARF_SECTIONS,
};

/* A program's own sections, those that dwz moved to a supplement, or those of a split unit. */
struct dwarf_file {
	struct dwarf *dwarf;
	struct elf_file *own_elf; /* null if the bytes are someone else's */
	struct elf_contents sections[DWARF_SECTIONS];
	VECTOR(struct dwarf_unit) units; /* in the order of .debug_info */
	_Atomic int64_t allowance;	 /* see unit_spend() */
};

/* What a unit's first entry says of the whole. */
struct unit_root {
	const char *folder, *split_name; /* never null */
	uint64_t base_address;
	uint64_t addresses, string_offsets, range_lists; /* where its tables of these start */
	uint64_t ranges, split_ranges; /* in DWARF 4, added to its and its split unit's offsets */
	uint64_t line_program;
	bool has_lines;
};

struct dwarf_unit {
	struct dwarf_file *file;
	struct cursor bytes; /* with the header, since references count from there */
	struct encoding encoding;
	uint8_t type, header_size;
	uint64_t abbreviations_offset;
	uint64_t split_id;
	const struct dwarf_unit *skeleton; /* of a split unit */

	struct once opening, reading_lines, finding_functions;
	struct unit_details *details; /* null until it is open, and if that failed */
	struct line_table *lines;
	struct function_table *functions;
};

struct unit_details {
	struct unit_root root;
	struct abbreviations abbreviations;
};

struct dwarf {
	struct dwarf_home home;
	const struct elf_file *elf;
	struct dwarf_file main, supplement;
	_Atomic size_t sections_begun;
	struct once reading_section[DWARF_SECTIONS], indexing;
	/* Linkers leave what described discarded code at address 0, below all real code. */
	uint64_t code_start;
	struct range_map units;

	struct once opening_package;
	struct dwarf_file package; /* the .dwp file, whose units are not listed */
	struct elf_contents package_index;

	pthread_mutex_t trouble_lock;
	struct error *trouble;
};

/* Takes over the error, which may be null, for dwarf_trouble(). Returns whether it was null. */
bool dwarf_went_well(struct dwarf *dwarf, struct error *error);

/* A section that fails is left empty. */
FALLIBLE dwarf_file_read_section(struct dwarf_file *file, const struct elf_file *elf,
				 enum dwarf_section section, bool is_split);
FALLIBLE dwarf_file_read_sections(struct dwarf_file *file, const struct elf_file *elf,
				  bool is_split);
FALLIBLE dwarf_file_list_units(struct dwarf_file *file);
/* The unit that holds an offset of .debug_info, or null. */
struct dwarf_unit *dwarf_file_unit_at(const struct dwarf_file *file, uint64_t offset);
void dwarf_file_deinit(struct dwarf_file *file);

/* The section from the offset on; overrun if it has no such offset. */
static inline struct cursor dwarf_bytes_at(const struct dwarf_file *file,
					   enum dwarf_section section, uint64_t offset)
{
	struct cursor bytes = file->sections[section].bytes;

	cursor_bytes(&bytes, offset);
	return bytes;
}

/* Reads the unit's details. False if they are damaged. */
bool unit_open(struct dwarf_unit *unit);
/* Adds the unit's addresses to the map without opening it. */
FALLIBLE unit_add_ranges(const struct dwarf_unit *unit, struct range_map *map, size_t number);
/*
 * Units and entries may share their tables, so a small file could ask for endless work and memory.
 * Whoever reads a table pays for its bytes here, and fails once the file was read many times over.
 */
FALLIBLE unit_spend(const struct dwarf_unit *unit, size_t bytes);
NEVER_NULL FALLIBLE unit_damage(const struct dwarf_unit *unit, const char *part);

/* dwarf_lines.c. Both take an open unit. */
struct dwarf_line unit_find_line(struct dwarf_unit *unit, uint64_t address);
const struct dwarf_path *unit_source_file(struct dwarf_unit *unit, uint64_t number);
void line_table_destroy(struct line_table *table);

/* dwarf_scopes.c */
void function_table_destroy(struct function_table *table);

/* dwarf_split.c. Finds the unit that an open skeleton stands for, and reads its file. */
FALLIBLE unit_find_split(const struct dwarf_unit *skeleton, struct dwarf_file *file,
			 struct dwarf_unit **split);
/* dwarf.c. The unit that covers an address, opened, or null. */
struct dwarf_unit *dwarf_unit_for(struct dwarf *dwarf, uint64_t address);
