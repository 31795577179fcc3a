/*
 * Where runs wait that cannot be read again, as those of a pipe or of compressed data: in memory
 * up to a limit, and past it in a temporary file. Zeroed means empty.
 */
#pragma once

#include "pipeline/batch.h"

struct spill {
	size_t in_memory; /* bytes of waiting runs */
	bool has_file;
	int fd;
	uint64_t file_size;
};

/* Makes sure that the run's bytes can be had later. */
FALLIBLE spill_keep(struct spill *spill, struct run *run, const uint8_t *bytes);
/* Appends to the file, and tells where the bytes are. */
FALLIBLE spill_write(struct spill *spill, const uint8_t *bytes, size_t size, int *fd,
		     uint64_t *offset);
/* The run no longer waits. */
void spill_release(struct spill *spill, const struct run *run);
void spill_deinit(struct spill *spill);
