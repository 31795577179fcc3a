/*
 * A recording opened for reading: a perf.data file, a pipe, or a directory of `record --threads`.
 * Opening it reads the events and the features; its records then come through `source`.
 *
 * One that was cut short or never finished yields every whole record, and a notice.
 */
#pragma once

#include <time.h>

#include "perfdata/stream.h"
#include "perfdata/unpacker.h"
#include "records/record.h"

struct recording {
	struct source source;
	struct events events;
	size_t recorded_events; /* the others are made of its trace, by whoever decodes that */
	struct features features;
	struct record trace_info; /* its RECORD_AUXTRACE_INFO; zeroed if it has none */
	bool is_pipe;		  /* in the pipe format, though perhaps stored in a file */
	struct section data;	  /* as the file's header has it */
	time_t modified;
	long modified_ns; /* past that second */
	uid_t owner;	  /* of a directory: a stranger, if any of its files is one's */

	/* The rest is the reader's own. */
	const struct notices *notices;
	VECTOR(struct stream) streams; /* the first holds the header */
	size_t current;
	uint64_t finished_bytes;
	bool is_unfinished; /* so that a ragged end is expected, and has been mentioned */
	uint64_t payload;   /* bytes that follow the last record, uncounted by its header */
	bool payload_is_trace;
	struct unpacker unpacker;
	struct origin packed_origin;
};

/* "-" is the standard input. Events that the recording gives no name are left without one. */
FALLIBLE recording_open(const char *path, const struct notices *notices,
			struct recording **recording);
/* The same, but a bare Arm SPE buffer will do too. */
FALLIBLE recording_open_or_raw_spe(const char *path, const struct notices *notices,
				   struct recording **recording);
void recording_destroy(struct recording *recording);
DEFINE_AUTO(recording)

/* Whether recording_open() on the same path would give the same records again. */
static inline bool recording_is_repeatable(const struct recording *recording)
{
	return recording->streams.items[0].is_seekable;
}
