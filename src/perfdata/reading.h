/* How the parts of the reader call each other. */
#pragma once

#include "perfdata/recording.h"

/* Each starts with the first stream's window at the magic number, and leaves it at the records. */
FALLIBLE read_file_header(struct recording *recording);
FALLIBLE read_pipe_header(struct recording *recording);
/* Changes nothing but the window if the bytes are not SPE's. */
FALLIBLE read_raw_spe(struct recording *recording, bool *is_spe);

FALLIBLE read_chunk(struct source *source, struct chunk *chunk);

/* A damaged feature costs a notice; only running out of memory is an error. */
FALLIBLE adopt_feature(struct recording *recording, enum feature feature, struct cursor bytes,
		       uint64_t offset);

/* Keeps a copy of a RECORD_AUXTRACE_INFO. */
FALLIBLE adopt_trace_info(struct recording *recording, const struct record *record);
/* Whether the record comes only after all those that describe the recording. */
bool ends_preamble(uint32_t type);

/* The number of bytes after the record that belong to it, though its size leaves them out. */
uint64_t record_payload_size(const struct record *record);
