/* How the parts of the reader call each other. */
#pragma once

#include "perfdata/recording.h"
#include "records/record.h"

/* Each starts with the first stream's window at the magic number, and leaves it at the records. */
FALLIBLE read_file_header(struct recording *recording);
FALLIBLE read_pipe_header(struct recording *recording);

FALLIBLE read_chunk(struct source *source, struct chunk *chunk);

/* A damaged feature costs a notice; only running out of memory is an error. */
FALLIBLE adopt_feature(struct recording *recording, enum feature feature, struct cursor bytes,
		       uint64_t offset);

/* The number of bytes after the record that belong to it, though its size leaves them out. */
uint64_t record_payload_size(const struct record *record);
