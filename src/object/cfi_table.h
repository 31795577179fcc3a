/*
 * Finds the frame description for an address: in the sorted table that linkers put into
 * .eh_frame_hdr, which costs nothing to open, or else in one that a pass over the section builds.
 */
#pragma once

#include "base/once.h"
#include "base/vector.h"
#include "object/cfi_entries.h"
#include "object/elf_contents.h"

struct cfi_table_entry {
	uint64_t start; /* of the function */
	uint64_t at;	/* its description, in the section */
};

/* Zeroed means empty. */
struct cfi_table {
	struct cfi_section section;
	struct elf_contents unpacked; /* may hold the section's bytes */
	size_t count;
	struct cfi_section linked; /* pairs of 32-bit distances from its `address` */
	VECTOR(struct cfi_table_entry) built;
};

/* An object's tables, each opened on first use. Zeroed means that neither has been. */
struct cfi_tables {
	struct lazy_cfi_table {
		struct once opening;
		struct cfi_table table;
	} eh_frame, debug_frame;
};

/*
 * Takes the table of an .eh_frame_hdr, and tells the address of the section that it is for, which
 * the caller has to fill in. False if the header has no table.
 */
bool cfi_table_adopt(struct cfi_table *table, const struct cfi_section *header, uint64_t *address);
FALLIBLE cfi_table_build(struct cfi_table *table, const struct cfi_section *section);
bool cfi_table_find(const struct cfi_table *table, uint64_t address,
		    struct cfi_description *description);

void cfi_tables_deinit(struct cfi_tables *tables);
