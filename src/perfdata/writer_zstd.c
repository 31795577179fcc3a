#include "perfdata/writer_zstd.h"

#include <zstd.h>

#include "records/record.h"

enum {
	MAX_PAYLOAD = RECORD_MAX_SIZE - RECORD_HEADER_SIZE,
	/* This much fits one record even if it does not shrink, so that no event is split. */
	PIECE_SIZE = 63 * 1024,
};

struct compressor {
	ZSTD_CCtx *stream; /* one frame for the whole recording, which is never ended */
};

static struct error *check(size_t result)
{
	return ZSTD_isError(result) ? error_create("cannot compress: %s", ZSTD_getErrorName(result))
				    : NULL;
}

struct error *compressor_create(uint32_t level, struct compressor **compressor)
{
	TRY(allocated(*compressor = calloc(1, sizeof(**compressor))));
	TRY(allocated((*compressor)->stream = ZSTD_createCCtx()));
	return check(
		ZSTD_CCtx_setParameter((*compressor)->stream, ZSTD_c_compressionLevel, (int)level));
}

void compressor_destroy(struct compressor *compressor)
{
	if (compressor)
		ZSTD_freeCCtx(compressor->stream);
	free(compressor);
}

/* These records cannot be padded: a reader would take the padding for compressed bytes. */
static struct error *pack_piece(struct compressor *compressor, ZSTD_inBuffer piece,
				struct text *out)
{
	for (size_t unflushed = 1; unflushed || piece.pos < piece.size;) {
		if (!text_reserve(out, RECORD_MAX_SIZE))
			return &error_no_memory;

		char *record = out->chars + out->length;
		ZSTD_outBuffer payload = { record + RECORD_HEADER_SIZE, MAX_PAYLOAD, 0 };

		unflushed =
			ZSTD_compressStream2(compressor->stream, &payload, &piece, ZSTD_e_flush);
		TRY(check(unflushed));

		const struct perf_event_header header = {
			.type = RECORD_COMPRESSED,
			.size = (uint16_t)(RECORD_HEADER_SIZE + payload.pos),
		};

		memcpy(record, &header, sizeof(header));
		out->length += payload.pos ? header.size : 0;
	}
	return NULL;
}

struct error *compressor_pack(struct compressor *compressor, const uint8_t *records, size_t size,
			      struct text *out)
{
	for (size_t start = 0, end = 0; start < size; start = end) {
		do
			end += record_at(records + end, false).size;
		while (end < size &&
		       end + record_at(records + end, false).size - start <= PIECE_SIZE);
		TRY(pack_piece(compressor, (ZSTD_inBuffer){ records + start, end - start, 0 },
			       out));
	}
	return NULL;
}
