/* The contents of sections that may be compressed, as those of debug information often are. */
#pragma once

#include "object/elf_file.h"

/* Zeroed means empty. */
struct elf_contents {
	struct cursor bytes;
	void *buffer; /* holds the bytes, unless they lie in the file */
};

/* Finds ".debug_x" under its older compressed name too. Null if it is absent or has no bytes. */
const struct elf_section *elf_debug_section(const struct elf_file *file, const char *name);
/* False for a null file. */
bool elf_has_dwarf(const struct elf_file *file);

/*
 * Undoes zlib and zstd. A null section is empty. The file must outlive the contents, and is only
 * read, so threads may share it for this.
 */
FALLIBLE elf_contents_read(struct elf_contents *contents, const struct elf_file *file,
			   const struct elf_section *section);
void elf_contents_deinit(struct elf_contents *contents);

/* The ELF file of symbols that is packed into .gnu_debugdata (MiniDebugInfo); null if none is. */
FALLIBLE elf_open_embedded(const struct elf_file *file, struct elf_file **embedded);
