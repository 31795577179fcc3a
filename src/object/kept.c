#include "object/kept.h"

#include <inttypes.h>
#include <stdio.h>

const char *kept_file_label(struct slice path, uint64_t inode, char label[KEPT_LABEL_SIZE])
{
	snprintf(label, KEPT_LABEL_SIZE, "%.*s (inode %" PRIu64 ")", SLICE_ARGS(path), inode);
	return label;
}

const char *kept_map_label(uint32_t pid, bool is_foreign, char label[KEPT_LABEL_SIZE])
{
	snprintf(label, KEPT_LABEL_SIZE, "/tmp/perf-%" PRIu32 ".map (%s)", pid,
		 is_foreign ? "another user's" : "copy");
	return label;
}
