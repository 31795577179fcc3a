/*
 * The DWARF of one build, versions 2 to 5, read only as deep as the addresses asked about need:
 *
 *	opening		which unit covers which addresses	dwarf.c
 *	for a unit	marks along its line program		dwarf_lines.c
 *	for a unit	where its functions are			dwarf_scopes.c
 *	for a function	the calls that are inlined in it	dwarf_scopes.c
 *
 * Each step is done once, by the first thread to need it, and is read-only from then on. A step
 * that meets damage is left empty. Addresses are link-time ones, and strings point into the files.
 */
#pragma once

#include "object/search.h"

struct dwarf;
struct dwarf_unit;
struct dwarf_call;

/* Where to look for the files that the DWARF refers to. Both must outlive it. */
struct dwarf_home {
	const struct search_places *places;
	const char *program; /* its recorded path */
};

/* Each part counts from the one before, unless it is absolute. None is null. */
struct dwarf_path {
	const char *compilation_folder, *folder, *name;
};

struct dwarf_line {
	const struct dwarf_path *file; /* null if it is not known */
	uint32_t number;
};

struct dwarf_frame {
	struct dwarf_line line;
	/* The entry that describes the function, for dwarf_function_name(). May be null. */
	const uint8_t *function;
	struct dwarf_unit *function_unit;
	/* For dwarf_next_frame(). */
	struct dwarf_unit *unit;
	const struct dwarf_call *call;
};

/* The file must outlive the DWARF. */
FALLIBLE dwarf_create(const struct elf_file *file, struct dwarf_home home, struct dwarf **dwarf);
void dwarf_destroy(struct dwarf *dwarf);
DEFINE_AUTO(dwarf)

/* Each thread calls this before its lookups. */
void dwarf_open(struct dwarf *dwarf);
struct dwarf_line dwarf_find_line(struct dwarf *dwarf, uint64_t address);
/* Finds the innermost frame, if the address has a line or a function. */
bool dwarf_first_frame(struct dwarf *dwarf, uint64_t address, struct dwarf_frame *frame);
/* Moves from an inlined frame to the one that calls it. */
bool dwarf_next_frame(struct dwarf_frame *frame);
/* The mangled name if there is one, or else the plain one, or null. */
const char *dwarf_function_name(const struct dwarf_frame *frame);
/* The line at which the function is defined, or 0. */
uint32_t dwarf_function_line(const struct dwarf_frame *frame);

/* Why answers were missing, or null. Of several causes, the same one whatever the order. */
const struct error *dwarf_trouble(const struct dwarf *dwarf);
