/*
 * Recognizes the stubs that linkers write into a procedure linkage table. Their sizes and their
 * order vary with the linker and its options, but each jumps through one slot of the global offset
 * table, and that slot's relocation says whose stub it is.
 */
#pragma once

#include "base/cursor.h"

struct plt_site {
	struct cursor code; /* from `address` to the end of the section */
	uint64_t address;
	uint64_t got; /* what %ebx points to in position-independent i386 code */
};

struct plt_format {
	uint16_t machine;
	uint8_t alignment;  /* of a stub */
	uint8_t longest;    /* with its padding */
	uint32_t irelative; /* the relocation that names a resolver instead of a symbol */
	/* If a stub starts at the site, moves past its jump and gives its slot's address. */
	bool (*decode)(struct plt_site *site, uint64_t *slot);
};

/* Null for an architecture whose stubs are not known. */
const struct plt_format *plt_format_of(uint16_t machine);
