/*
 * Names the entries of a file's procedure linkage tables, which have no symbols: "strlen@plt".
 * The rest of such a section, the code that binds symbols lazily, is named after the section.
 */
#pragma once

#include "object/elf_file.h"
#include "object/symbol_table.h"

/* `symbols` are the file's own, for the entries that lead to its indirect functions. */
FALLIBLE plt_read(const struct elf_file *file, const struct symbol_table *symbols,
		  struct symbol_table *table);
/* Names the slots of the global offset table after what the dynamic linker puts there. */
FALLIBLE got_read(const struct elf_file *file, const struct symbol_table *symbols,
		  struct symbol_table *table);
