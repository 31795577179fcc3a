/* Reads the functions, variables and labels of .symtab and .dynsym. */
#pragma once

#include "object/elf_file.h"
#include "object/symbol_table.h"

/* One of a file's two lists of symbols. */
struct elf_symbols {
	const struct elf_file *file;
	Elf_Data *data;
	int count;
	struct string_table strings;
};

/* A null section gives an empty list. */
FALLIBLE elf_symbols_init(struct elf_symbols *list, const struct elf_file *file,
			  const struct elf_section *section);
/* Empty if the symbol has no valid name. */
const char *elf_symbol_name(const struct elf_symbols *list, const GElf_Sym *symbol);
/* The address of a symbol in .symtab, or 0. Goes through the whole list. */
uint64_t elf_find_symbol(const struct elf_file *file, const char *name);

/*
 * Merges the .symtab of one file with the .dynsym of another, which may be the same or null. The
 * files must outlive the table. A module's addresses count from the start of its code.
 */
FALLIBLE elf_read_symbols(const struct elf_file *full, const struct elf_file *dynamic,
			  struct symbol_table *table);

/* A module's code from such an address to the end of its section; empty if there is none. */
FALLIBLE elf_module_bytes_at(const struct elf_file *file, uint64_t address, struct cursor *bytes);

/* "$x", "$t.1", ".L5" and the like mark places for tools, and are nobody's name. */
bool is_assembler_mark(const char *name);
