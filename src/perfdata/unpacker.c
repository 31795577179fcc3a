#include "perfdata/unpacker.h"

#include <zstd.h>

#include "records/record.h"

#define BUFFER_SIZE (256 * KIB)

void unpacker_feed(struct unpacker *unpacker, struct cursor compressed)
{
	unpacker->input = compressed;
	unpacker->may_have_more = true;
}

static struct error *unpack(struct unpacker *unpacker)
{
	if (!unpacker->context) {
		TRY(allocated(unpacker->buffer = malloc(BUFFER_SIZE)));
		TRY(allocated(unpacker->context = ZSTD_createDCtx()));
	}
	unpacker->filled -= unpacker->start;
	memmove(unpacker->buffer, unpacker->buffer + unpacker->start, unpacker->filled);
	unpacker->start = 0;

	ZSTD_inBuffer in = { unpacker->input.next, unpacker->input.left, 0 };
	ZSTD_outBuffer out = { unpacker->buffer, BUFFER_SIZE, unpacker->filled };
	const size_t result = ZSTD_decompressStream(unpacker->context, &out, &in);

	if (ZSTD_isError(result))
		return error_create("the data does not decompress: %s", ZSTD_getErrorName(result));
	cursor_bytes(&unpacker->input, in.pos);
	unpacker->filled = out.pos;
	unpacker->may_have_more = unpacker->input.left || out.pos == out.size;
	return NULL;
}

struct error *unpacker_next(struct unpacker *unpacker, bool swapped, struct chunk *chunk)
{
	for (;;) {
		size_t end = unpacker->start;
		uint16_t size = RECORD_HEADER_SIZE;
		bool is_trace = false; /* whose bytes would pass for records */

		while (unpacker->filled - end >= RECORD_HEADER_SIZE) {
			const struct record record = record_at(unpacker->buffer + end, swapped);

			size = record.size;
			is_trace = record.type == RECORD_AUXTRACE;
			if (size < RECORD_HEADER_SIZE || size > unpacker->filled - end || is_trace)
				break;
			end += size;
		}
		chunk->size = end - unpacker->start;
		if (chunk->size) {
			chunk->bytes = unpacker->buffer + unpacker->start;
			unpacker->start = end;
			return NULL;
		}
		TRY(record_check_size(size));
		if (is_trace)
			return error_create("an AUX area trace can be read only uncompressed");
		if (!unpacker->may_have_more)
			return NULL;
		TRY(unpack(unpacker));
	}
}

void unpacker_deinit(struct unpacker *unpacker)
{
	ZSTD_freeDCtx(unpacker->context);
	free(unpacker->buffer);
	*unpacker = (struct unpacker){ 0 };
}
