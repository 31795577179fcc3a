/*
 * Makes sure that mappings say which build of a file they hold, so that an analysis never takes
 * names from a file that has changed since. The kernel leaves the build id out if it is old, or
 * if the file's first page is not in memory, and /proc has none. Then it is read from the file
 * now, while that is still the one that was mapped.
 */
#pragma once

#include "base/index.h"
#include "records/features.h"
#include "records/sideband.h"

struct examined_file {
	uint64_t device, inode, change_ns;
	struct build_id id;
};

struct mapped_file {
	const char *path;
	struct build_id id;
	bool is_ambiguous; /* the path has stood for several builds */
};

/* Zeroed means empty. */
struct identities {
	bool leave_records; /* only list the files */
	VECTOR(struct examined_file) examined;
	struct index examined_index;
	VECTOR(struct mapped_file) mapped;
	struct index mapped_index;
	struct arena arena;
	struct build_id vdso;
};

/* Takes note of an MMAP2 record, and puts the build id into its bytes if it lacks one. */
FALLIBLE identities_complete(struct identities *identities, const struct mmap_record *mmap,
			     uint8_t *bytes);
/* Appends the files that held code. Their paths live as long as `identities`. */
FALLIBLE identities_list(const struct identities *identities, struct features *features);
void identities_deinit(struct identities *identities);
