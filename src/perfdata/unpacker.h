/*
 * The compressed records of a file form one zstd stream that never ends, and the records inside
 * straddle them. The unpacker keeps the stream's state and the unfinished record.
 */
#pragma once

#include "records/source.h"

/* Zeroed means ready. */
struct unpacker {
	struct ZSTD_DCtx_s *context;
	struct cursor input; /* the caller keeps these bytes in place until they are used up */
	bool may_have_more;
	uint8_t *buffer;
	size_t start, filled;
};

void unpacker_feed(struct unpacker *unpacker, struct cursor compressed);
/* Leaves the chunk empty when more input is needed. Does not set its origin. */
FALLIBLE unpacker_next(struct unpacker *unpacker, bool swapped, struct chunk *chunk);
void unpacker_deinit(struct unpacker *unpacker);

static inline bool unpacker_is_inside_record(const struct unpacker *unpacker)
{
	return unpacker->filled > unpacker->start;
}
