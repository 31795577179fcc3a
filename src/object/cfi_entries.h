/*
 * The entries of an .eh_frame or a .debug_frame. Each frame description (FDE) covers one
 * function, and refers to a common entry (CIE) for what many have alike.
 */
#pragma once

#include "base/cursor.h"

struct cfi_section {
	struct cursor bytes;
	uint64_t address; /* at link time */
	bool is_debug_frame;
};

struct cfi_common {
	uint64_t code_factor, data_factor;
	uint64_t return_column;
	uint8_t pointer_encoding;
	bool has_extras; /* its descriptions have augmentation data */
	bool is_signal_frame;
	struct cursor instructions;
};

struct cfi_description {
	struct cfi_common common;
	uint64_t start, size;
	struct cursor instructions;
};

/* Reads a pointer in one of the DW_EH_PE encodings from a part of the section. */
uint64_t cfi_read_pointer(const struct cfi_section *section, struct cursor *bytes,
			  uint8_t encoding);

/* Where the entry after the one at `at` begins; 0 if this one is cut off. */
size_t cfi_next_entry(const struct cfi_section *section, size_t at);
/* False if the entry at `at` is no description, or is damaged. */
bool cfi_read_description(const struct cfi_section *section, uint64_t at,
			  struct cfi_description *description);
