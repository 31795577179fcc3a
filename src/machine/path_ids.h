/*
 * The build ids that a recording gives by path: in its header, or in records of their own, which
 * may come before or after the mappings that they are about. Zeroed means empty.
 */
#pragma once

#include "base/keys.h"
#include "object/object.h"
#include "records/features.h"

struct path_id {
	struct build_id build_id; /* of size 0 while it is not known */
	bool is_in_header;
	VECTOR(struct object *) waiting; /* for the id */
};

struct path_id_table {
	VECTOR_MEMBERS(struct path_id);
	struct keys paths;
};

struct path_ids {
	struct path_id_table tables[2]; /* the host's, and the guests' */
	/* A kernel that was profiled with its vmlinux at hand is listed under that file's path. */
	struct build_id vmlinux;
	uint64_t late_ids; /* how often an object has learned its id after it was mapped */
};

static inline bool cpumode_is_guest(uint16_t cpumode)
{
	return cpumode == PERF_RECORD_MISC_GUEST_KERNEL || cpumode == PERF_RECORD_MISC_GUEST_USER;
}

FALLIBLE path_ids_add_header(struct path_ids *path_ids, const struct features *features);
/* The first id for a path stays. */
FALLIBLE path_ids_add_record(struct path_ids *path_ids, const struct file_identity *record,
			     struct slice path);
/* For a new object without an id: gives it the one of its path, now or when that comes. */
FALLIBLE path_ids_follow(struct path_ids *path_ids, struct slice path, struct object *object);

/* Of size 0 if the header does not list the path. */
struct build_id path_ids_in_header(const struct path_ids *path_ids, struct slice path,
				   bool of_guest);
void path_ids_deinit(struct path_ids *path_ids);
