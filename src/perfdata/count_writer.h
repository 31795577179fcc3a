/* Writes counts as `perf stat record` does. Each round is on disk before the next begins. */
#pragma once

#include "perfdata/writer.h"
#include "records/stat_records.h"

/* Zeroed means that there is none. It must not move. */
struct count_writer {
	struct writer *writer;
	struct events
		events; /* all but the hidden ones; an id is one more than the event's index */
	struct text records;
};

/* The output and the features must outlive it. */
FALLIBLE count_writer_init(struct count_writer *writer, const struct output *output,
			   struct features *features, const struct counts *counts,
			   const struct stat_config *config);
void count_writer_deinit(struct count_writer *writer);

FALLIBLE count_writer_add_round(struct count_writer *writer, const struct counts *counts,
				bool is_final);
FALLIBLE count_writer_finish(struct count_writer *writer);
