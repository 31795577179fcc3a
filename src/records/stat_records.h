/* The records of `stat record`, to bytes and back. A decoder says false if its record is short. */
#pragma once

#include "records/counts.h"
#include "records/record.h"

/* RECORD_STAT_CONFIG: how the counts were to be shown. */
struct stat_config {
	uint64_t aggregation; /* numbered as by perf 7.3 */
	uint64_t interval_ms;
	uint64_t cache_level; /* 0 for the last */
	bool scales;
};

/* RECORD_STAT: the running total of one site. */
struct stat_record {
	uint64_t id;
	int32_t cpu;
	uint32_t thread; /* an index into the thread map */
	struct count count;
};

/* RECORD_STAT_ROUND: follows each reading of all the sites. */
struct stat_round {
	bool is_final; /* and not the end of an interval */
	uint64_t time;
};

void stat_config_encode(struct text *out, const struct stat_config *config);
bool stat_config_decode(const struct record *record, struct stat_config *config);
void stat_record_encode(struct text *out, const struct stat_record *stat);
bool stat_record_decode(const struct record *record, struct stat_record *stat);
void stat_round_encode(struct text *out, struct stat_round round);
bool stat_round_decode(const struct record *record, struct stat_round *round);

/* RECORD_THREAD_MAP and RECORD_CPU_MAP: the threads or the CPUs of the counts. */
FALLIBLE stat_maps_encode(struct text *out, const struct counts *counts);
FALLIBLE thread_map_decode(const struct record *record, struct counts *counts);

/* RECORD_EVENT_UPDATE: the unit and the scale, and the CPUs if the event has its own. */
void event_updates_encode(struct text *out, uint64_t id, const struct counted_event *event,
			  const struct id_set *own_cpus);
/* Takes a unit or a scale into the counts, whose events are those of the recording. */
FALLIBLE event_update_decode(const struct record *record, const struct events *events,
			     struct counts *counts);
