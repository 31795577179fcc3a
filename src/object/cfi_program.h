/* Runs the instructions of a frame description, which build a function's rows one after another. */
#pragma once

#include "object/cfi.h"
#include "object/cfi_entries.h"

/* The row for a link-time address that the description covers. False if it is damaged. */
bool cfi_program_run(const struct cfi_section *section, const struct cfi_description *description,
		     uint64_t address, struct cfi_row *row);
