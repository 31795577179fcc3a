/*
 * Translates between an object's offsets, which recordings give, and its link-time addresses, in
 * which symbols and debug information are expressed. Each segment of a file has its own distance
 * between the two; a kernel or a module has one throughout. Zeroed means that they are equal.
 */
#pragma once

#include "object/elf_file.h"

struct segment {
	uint64_t offset, address;
	uint64_t file_size, memory_size;
};

struct layout {
	VECTOR(struct segment) segments;
	uint64_t bias; /* address minus offset, if there are no segments */
};

FALLIBLE layout_read(struct layout *layout, const struct elf_file *file);
/* False if the offset is in no segment. */
bool layout_to_address(const struct layout *layout, uint64_t offset, uint64_t *address);
uint64_t layout_to_offset(const struct layout *layout, uint64_t address);
void layout_deinit(struct layout *layout);
