/*
 * Writes a recording, to a file or a pipe, in the oldest forms that say what is needed. Records
 * collect in memory until they are flushed; what was flushed survives the writer's sudden death,
 * or a full disk. After an error nothing more may be written.
 */
#pragma once

#include "perfdata/writer_output.h"
#include "records/features.h"
#include "records/trace.h"

struct writer;

struct writer_sizes {
	uint64_t records; /* what was added */
	uint64_t stored;  /* what that became, as far as it is flushed */
};

/*
 * Writes the header. Everything given must outlive the writer, and the events need names. A zstd
 * level other than 0 compresses, and adds its own feature.
 */
FALLIBLE writer_create(const struct output *output, const struct events *events,
		       struct features *features, uint32_t zstd_level, struct writer **writer);
void writer_destroy(struct writer *writer);
DEFINE_AUTO(writer)

/* Takes whole records. */
FALLIBLE writer_add(struct writer *writer, const void *records, size_t size);
/* These two are never compressed, since readers look for a trace and its records in the open. */
FALLIBLE writer_add_plain(struct writer *writer, const void *records, size_t size);
FALLIBLE writer_add_trace(struct writer *writer, const struct trace_piece *piece);
/* Says that every source has been read once more, which lets readers sort in little memory. */
FALLIBLE writer_end_round(struct writer *writer);
FALLIBLE writer_flush(struct writer *writer);
/* Flushes. A file also gets the features as they are now; a pipe has had its own already. */
FALLIBLE writer_finish(struct writer *writer);

/* Whether enough has collected to be worth a flush of its own. */
bool writer_is_full(const struct writer *writer);
struct writer_sizes writer_sizes(const struct writer *writer);
