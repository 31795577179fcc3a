/* Reading the JSON files in which Intel and Arm describe their CPUs. */
#pragma once

#include <json-c/json.h>

#include "pmu/metric.h"
#include "pmu/sysfs.h"

struct vendor_table {
	const char *pmu; /* as pmu_name_matches() takes it */
	struct named_events events;
};

/* Zeroed means empty. */
struct vendor_files {
	struct arena arena;
	VECTOR(struct vendor_table) tables;
	struct metrics metrics;
};

/* Each adds what the folder, or one below it, has for one core PMU with the given CPU id. */
FALLIBLE intel_load(struct vendor_files *files, const char *folder, const char *cpu_id,
		    const struct pmu *core, bool with_uncore);
FALLIBLE arm_load(struct vendor_files *files, const char *folder, uint64_t midr,
		  const struct pmu *core);
void vendor_files_deinit(struct vendor_files *files);

/* The terms of an event that Intel defines on a fixed counter, or null for any other. */
const char *intel_fixed_event_terms(struct slice name);

/* The rest is what the two readers share. */

/* Appends the paths of the files whose names end so, those nearest to the top first. */
FALLIBLE vendor_files_find(const char *folder, const char *ending, struct arena *arena,
			   struct names *paths);
/* Reads a whole file, without any byte order mark. */
FALLIBLE vendor_file_read(const char *path, struct text *contents);
FALLIBLE vendor_file_parse(const char *path, struct text *contents, struct json_object **json);
/* Keeps copies of the event's strings and of `pmu`, with the event's name in lower case. */
FALLIBLE vendor_files_add_event(struct vendor_files *files, const char *pmu,
				struct named_event event);
/* Keeps copies of the metric's strings. */
FALLIBLE vendor_files_add_metric(struct vendor_files *files, struct metric metric);

static inline void json_put_indirect(struct json_object *const *json)
{
	json_object_put(*json);
}

#define AUTO_JSON CLEANUP(json_put_indirect) struct json_object

/* These take anything, even null, and give null, or 0, for a member that is missing or amiss. */
struct json_object *json_member(struct json_object *object, const char *key, enum json_type type);
const char *json_text(struct json_object *object, const char *key); /* never "" */
size_t json_length(struct json_object *array);
/* The files write numbers as text. Of a list such as "0x2A,0x2B" this is the first. */
uint64_t json_number(struct json_object *object, const char *key);

/* Refuses a member that is there but is no number. A null ends the keys. */
FALLIBLE json_check_numbers(struct json_object *object, const char *const *keys);
