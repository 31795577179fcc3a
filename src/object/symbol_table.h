/*
 * Symbols sorted by address, whatever they were read from.
 *
 * A symbol holds no pointer, so a table can be written to a file and mapped again. Names stay in
 * the string tables that they came in, which must outlive the table. A finished table may be used
 * by any number of threads, without locks.
 *
 * Where symbols overlap, the innermost one names an address. Among aliases the choice is perf's:
 * a function over a label, global over local over weak, then the fewest leading underscores, then
 * the longest name, then the first. Names are costly to read, and compete in their demangled
 * form, so aliases that tie up to there stay side by side, the last standing for them all, until
 * someone asks for their name.
 */
#pragma once

#include "base/vector.h"

enum {
	MAX_STRING_TABLES = 2,
};

struct symbol {
	uint64_t address;
	uint32_t size;
	uint32_t name; /* an offset into the string tables, laid end to end */
};

struct string_table {
	const char *chars; /* the last is a NUL */
	uint32_t size;
};

/* Zeroed means empty. */
struct symbol_table {
	const struct symbol *symbols;
	uint32_t count;
	struct string_table strings[MAX_STRING_TABLES];
	uint32_t *enclosing; /* one more than the index of the symbol around each; may be null */
	char *_Atomic *demangled;	 /* null if names are left as they are */
	void *own_symbols, *own_strings; /* freed with the table */
};

const struct symbol *symbol_table_find(const struct symbol_table *table, uint64_t address);
bool symbol_table_holds(const struct symbol_table *table, const struct symbol *symbol);
const char *symbol_table_name(const struct symbol_table *table, const struct symbol *symbol);
const char *symbol_table_string(const struct symbol_table *table, uint32_t name);
FALLIBLE symbol_table_enable_demangling(struct symbol_table *table);
void symbol_table_deinit(struct symbol_table *table);

/* Whether `name` is a better name than `rival` for the same code. */
bool alias_is_better(const char *name, const char *rival);
