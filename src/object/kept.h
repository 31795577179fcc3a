/*
 * How a recording points to copies of files that have no build id: programs that were linked
 * without one, jitdump files and perf maps.
 *
 * The header's list of build ids gets an entry whose id is the digest of the contents, and whose
 * path is a label: the file's path with a remark. To other readers that is a file that nobody
 * mapped. Recordings hold these labels, so they can never change.
 */
#pragma once

#include <limits.h>

#include "base/slice.h"
#include "records/build_id.h"

enum {
	KEPT_LABEL_SIZE = PATH_MAX + 32,
};

struct kept_copy {
	struct build_id digest; /* of size 0 if the recording names no copy */
	bool is_foreign;	/* a map that belonged to another user than the recorder's */
};

/* Both return `label`. The path, the inode and the pid are as the mapping record has them. */
const char *kept_file_label(struct slice path, uint64_t inode, char label[KEPT_LABEL_SIZE]);
const char *kept_map_label(uint32_t pid, bool is_foreign, char label[KEPT_LABEL_SIZE]);
