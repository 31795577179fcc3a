/* What readers of compressed records count on, whatever the records are like. */
#include <zstd.h>

#include "perfdata/writer_zstd.h"
#include "records/encode.h"
#include "support/unit.h"

static void add_random_records(struct text *records, uint64_t *seed)
{
	const bool is_noise = random_below(seed, 2);
	const uint64_t most_words = RECORD_MAX_SIZE / sizeof(uint64_t) - 1;
	const uint64_t limit = random_below(seed, 2) ? most_words : 30;

	for (const size_t goal = random_below(seed, MIB); records->length <= goal;) {
		const size_t start = record_begin(records, RECORD_SAMPLE, 0);

		for (uint64_t words = random_below(seed, 4) ? random_below(seed, limit) : limit;
		     words--;)
			encode_u64(records, is_noise ? random_next(seed) : 0);
		assert_true(record_end(records, start));
	}
}

TEST(each_batch_unpacks_in_full_and_no_record_to_more_than_is_promised)
{
	static char buffer[COMPRESSION_UNPACKED_LIMIT - RECORD_MAX_SIZE];
	struct compressor *compressor = NULL;
	ZSTD_DCtx *stream = ZSTD_createDCtx();
	uint64_t seed = 1;

	assert_ok(compressor_create(1, &compressor));
	for (int batch = 0; batch < 24; batch++) {
		AUTO_TEXT records = { 0 };
		AUTO_TEXT packed = { 0 };
		AUTO_TEXT unpacked = { 0 };

		add_random_records(&records, &seed);
		assert_ok(compressor_pack(compressor, (const uint8_t *)records.chars,
					  records.length, &packed));
		for (size_t at = 0; at < packed.length;) {
			const struct record record =
				record_at((const uint8_t *)packed.chars + at, false);
			ZSTD_inBuffer in = { record.bytes, record.size, RECORD_HEADER_SIZE };
			ZSTD_outBuffer out = { buffer, sizeof(buffer), 0 };

			assert_int_equal(record.type, RECORD_COMPRESSED);
			assert_false(ZSTD_isError(ZSTD_decompressStream(stream, &out, &in)));
			assert_true(in.pos == in.size && out.pos < out.size);
			text_add_bytes(&unpacked, buffer, out.pos);
			at += record.size;
		}
		assert_int_equal(unpacked.length, records.length);
		assert_memory_equal(unpacked.chars, records.chars, records.length);
	}
	ZSTD_freeDCtx(stream);
	compressor_destroy(compressor);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_batch_unpacks_in_full_and_no_record_to_more_than_is_promised),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
