/* Packs records into RECORD_COMPRESSED, the older of perf's two forms, which all readers know. */
#pragma once

#include "base/text.h"

enum {
	COMPRESSION_MAX_LEVEL = 22,
	COMPRESSION_ZSTD = 1,
	/* No record of ours unpacks to more, even with what the one before left unfinished. */
	COMPRESSION_UNPACKED_LIMIT = 256 * 1024,
};

struct compressor;

FALLIBLE compressor_create(uint32_t level, struct compressor **compressor);
void compressor_destroy(struct compressor *compressor);

/* Takes whole records, and holds none back: all that `out` has can be unpacked. */
FALLIBLE compressor_pack(struct compressor *compressor, const uint8_t *records, size_t size,
			 struct text *out);
