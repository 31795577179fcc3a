/*
 * Any bytes as an SPE buffer, and as SPE metadata. Beyond not crashing, the decoder has to find
 * the same operations wherever the buffer is cut, and its quick path has to agree with the other.
 */
#include "fuzz/fuzz.h"
#include "spe/packet_text.h"
#include "spe/synthesis.h"

static void dump_packets(const uint8_t *bytes, size_t size, const struct spe_model *model)
{
	AUTO_TEXT out = { 0 };
	struct spe_packet packet;

	for (size_t at = 0; at < size; at += packet.size) {
		const struct spe_packet slow = spe_rare_packet_at(bytes + at, size - at, at);

		packet = spe_packet_at(bytes + at, size - at, at);
		assert(packet.size && packet.size <= MIN(size - at, SPE_LONGEST_PACKET));
		assert(packet.kind == slow.kind && packet.index == slow.index &&
		       packet.size == slow.size && packet.payload == slow.payload);
		spe_dump_packet(&out, at, bytes + at, &packet, model);
	}
}

/* All that samples are made of. */
static void describe(struct text *out, const struct spe_operation *operation,
		     const struct spe_model *model)
{
	static const struct spe_request request = { UINT32_MAX, BIT(BRANCH_CALL), SPE_MOST_BRANCHES,
						    1 };
	uint64_t words[SPE_MOST_BRANCHES * WORDS_PER_BRANCH];
	const struct branch_stack stack = spe_branch_stack(&request, operation, words);
	const uint64_t results[] = { spe_events_of(&request, operation),
				     spe_data_source(model, operation) };

	assert(operation->parts & SPE_HAS_PC);
	text_add_bytes(out, operation, offsetof(struct spe_operation, subclass) + 1);
	text_add_bytes(out, results, sizeof(results));
	text_add_bytes(out, words, stack.entries.count * sizeof(*words));
}

/* Each piece is a copy, so that reading past its end is noticed. */
static void decode(struct text *out, const uint8_t *bytes, size_t size, size_t step,
		   const struct spe_model *model)
{
	struct spe_decoder decoder = { 0 };
	struct spe_operation operation;

	for (size_t end = 0; end < size;) {
		end = MIN(end + step, size);

		const size_t length = end - decoder.offset;
		AUTO_FREE uint8_t *copy = memcpy(malloc(length), bytes + decoder.offset, length);
		struct cursor piece = cursor_over(copy, length, false);

		while (spe_decode(&decoder, &piece, end == size, &operation))
			describe(out, &operation, model);
		assert(piece.left < SPE_LONGEST_PACKET);
	}
	assert(decoder.offset == size);
	text_add_bytes(out, &decoder.damage, sizeof(decoder.damage));
}

static void read_metadata(const uint8_t *bytes, size_t size)
{
	CLEANUP(spe_metadata_deinit) struct spe_metadata metadata = { 0 };
	const struct record record = { bytes, RECORD_AUXTRACE_INFO, 0,
				       (uint16_t)MIN(size, RECORD_MAX_SIZE), bytes[0] & 1 };

	AUTO_TEXT out = { 0 };

	succeeds(spe_metadata_decode(&record, &metadata));
	spe_dump_metadata(&out, &metadata);
	spe_model_of(&metadata, bytes[1], NULL);
}

static void fuzz(const uint8_t *bytes, size_t size)
{
	static const char *const cpus[] = { "413fd0c1", "c00fac40", "480fd060", NULL };
	const struct spe_model model =
		spe_model_of(&(struct spe_metadata){ 0 }, 0, cpus[size % COUNT_OF(cpus)]);
	AUTO_TEXT whole = { 0 };
	AUTO_TEXT pieces = { 0 };

	dump_packets(bytes, size, &model);
	decode(&whole, bytes, size, size, &model);
	decode(&pieces, bytes, size, 1 + size % 23, &model);
	assert(whole.length == pieces.length && !memcmp(whole.chars, pieces.chars, whole.length));
	if (size >= RECORD_HEADER_SIZE)
		read_metadata(bytes, size);
}
