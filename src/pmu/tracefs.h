/* The tracepoints that the running kernel lists in tracefs. */
#pragma once

#include "pmu/registry.h"

struct tracepoint {
	const char *system, *name;
};

struct tracepoints {
	VECTOR_MEMBERS(struct tracepoint);
};

#define AUTO_TRACEPOINTS CLEANUP(free_indirect) struct tracepoints

/* Where tracefs is mounted. If it is not, or may not be read, the error says what to do. */
FALLIBLE tracefs_find(const struct pmus *pmus, const char **root);
/* Appends those that match both globs, sorted, with their strings in the arena. */
FALLIBLE tracefs_match(const char *root, const char *system, const char *name, struct arena *arena,
		       struct tracepoints *matches);
/* The config of its attr. */
FALLIBLE tracefs_read_id(const char *root, struct tracepoint tracepoint, uint64_t *id);
/* Its own fields, by which --filter can choose: "Fields: int pid, char comm[16]"; or null. */
FALLIBLE tracefs_describe(const char *root, struct tracepoint tracepoint, struct arena *arena,
			  const char **description);
