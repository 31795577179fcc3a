/*
 * A perf.data file that is whole at every instant, wherever its writer is killed.
 *
 *	header | ids | attrs | sections | records ... | table | late sections
 *
 * Readers look for the table of feature sections right after the records, so new records have
 * to overwrite it. The sections themselves lie before the records, and only the table moves:
 *
 *	1. What falls beyond the old table is written. A full disk shows here, harmlessly.
 *	2. The header is changed to list no features, so that nobody looks for a table.
 *	3. The old table is overwritten.
 *	4. The header gets the new size, and its features back.
 *
 * The header is written in one piece within one page, which a signal cannot split.
 */
#pragma once

#include "base/text.h"
#include "perfdata/writer_output.h"
#include "records/features.h"

struct growing_file {
	const struct output *output;
	struct section attrs, data;
	uint32_t attr_size;
	uint64_t present;			/* BIT(enum feature) */
	struct section sections[FEATURE_COUNT]; /* where each of those is */
	struct text head;			/* all that precedes the records */
};

/* `records` must not be empty: to readers, a size of 0 marks a file that has no table. */
FALLIBLE growing_file_begin(struct growing_file *file, const struct events *events,
			    const struct features *features, const struct text *records);
/* Uses `records` as scratch space, and leaves it empty. A full disk gets all that fit. */
FALLIBLE growing_file_append(struct growing_file *file, struct text *records);
/* Stores the features that are new or have changed. Nothing can be appended after it. */
FALLIBLE growing_file_finish(struct growing_file *file, const struct events *events,
			     const struct features *features);
void growing_file_deinit(struct growing_file *file);
