/* Where records come from: a file, a pipe, a directory, or the live kernel. */
#pragma once

#include "records/features.h"

/* Where a record lies, for messages and for reading it again. */
struct origin {
	const char *path;
	uint64_t offset; /* in the file; of the compressed record, if `is_unpacked` */
	int fd;		 /* to read the same bytes from again, or -1 if they cannot be */
	bool is_unpacked;
};

/*
 * Whole records, each at least a header long, or else more of the trace that follows the last
 * RECORD_AUXTRACE. They stay valid until the next chunk is asked for.
 */
struct chunk {
	const uint8_t *bytes;
	size_t size; /* 0 at the end */
	struct origin origin;
	bool is_trace; /* then the bytes are null if they can be read from the origin */
};

struct source {
	const char *name;
	const struct events *events; /* at least one */
	const struct features *features;
	bool swapped;
	bool yields_traces;		  /* set by a reader that wants them */
	uint64_t bytes_read, bytes_total; /* the total is 0 if it is not known */
	struct error *(*next)(struct source *source, struct chunk *chunk);
};

static inline struct origin origin_after(struct origin origin, size_t bytes)
{
	if (!origin.is_unpacked)
		origin.offset += bytes;
	return origin;
}

/* Puts the file and the offset before the error's message. */
FALLIBLE origin_blame(struct origin origin, struct error *error);
