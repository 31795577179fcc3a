/* A recording of `stat record` as a source of counts, a round at a time. */
#pragma once

#include "base/keys.h"
#include "records/source.h"
#include "records/stat_records.h"

/* Zeroed but for the source means that nothing was read yet. Its events need names. */
struct count_reader {
	struct source *source;
	/* After the first round, only the sites and the time change. */
	struct counts counts;
	struct stat_config config;
	uint64_t rounds;
	bool is_final; /* the latest round did not end an interval */

	struct chunk chunk; /* what is left of it */
	struct keys site_numbers;
	struct site nameless; /* the latest whose record had no id */
};

bool source_holds_counts(const struct source *source);

/* Clears `found` at the end of the recording. */
FALLIBLE count_reader_next(struct count_reader *reader, bool *found);
void count_reader_deinit(struct count_reader *reader);
