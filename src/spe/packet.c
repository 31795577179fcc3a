#include "spe/packet.h"

enum {
	EXTENSION_MASK = 0xfc,
	EXTENSION = 0x20, /* the first of two header bytes */
};

/* A header is of a kind if it equals the pattern under the mask. */
static const struct header_form {
	uint8_t mask, pattern, index_mask;
	enum spe_packet_kind kind;
} forms[] = {
	{ 0xff, 0x71, 0, SPE_PACKET_TIMESTAMP },   { 0xcf, 0x42, 0, SPE_PACKET_EVENTS },
	{ 0xcf, 0x43, 0, SPE_PACKET_DATA_SOURCE }, { 0xfc, 0x64, 3, SPE_PACKET_CONTEXT },
	{ 0xfc, 0x48, 3, SPE_PACKET_OPERATION },   { 0xf8, 0xb0, 7, SPE_PACKET_ADDRESS },
	{ 0xf8, 0x98, 7, SPE_PACKET_COUNTER },
};

static const struct spe_packet bad_packet = { SPE_PACKET_BAD, .size = 1 };

/* `size` bytes are padding, and so are the zeros after them. */
static struct spe_packet padding(const uint8_t *bytes, size_t left, uint32_t size)
{
	while (size < MIN(left, SPE_LONGEST_PACKET) && !bytes[size])
		size++;
	return (struct spe_packet){ SPE_PACKET_PADDING, .size = size };
}

static struct spe_packet packet_with_payload(const uint8_t *bytes, size_t left)
{
	const uint32_t payload_size = 1U << (bytes[0] >> 4 & 3);

	for (size_t i = 0; i < COUNT_OF(forms) && payload_size < left; i++) {
		struct spe_packet packet = { forms[i].kind, bytes[0] & forms[i].index_mask,
					     1 + payload_size, 0 };

		if ((bytes[0] & forms[i].mask) == forms[i].pattern) {
			memcpy(&packet.payload, bytes + 1, payload_size);
			return packet;
		}
	}
	return bad_packet;
}

/* The first byte holds two more bits of the index, or else the alignment to skip to. */
static struct spe_packet extended_packet(const uint8_t *bytes, size_t left, uint64_t offset)
{
	const uint32_t bits = bytes[0] & 3, alignment = 2U << bits;

	if (left < 2)
		return bad_packet;
	if (!bytes[1] && left >= alignment)
		return padding(bytes, left, alignment - (uint32_t)(offset % alignment));

	struct spe_packet packet = packet_with_payload(bytes + 1, left - 1);

	if (packet.kind != SPE_PACKET_ADDRESS && packet.kind != SPE_PACKET_COUNTER)
		return bad_packet;
	packet.index |= bits << 3;
	packet.size++;
	return packet;
}

struct spe_packet spe_rare_packet_at(const uint8_t *bytes, size_t left, uint64_t offset)
{
	if (bytes[0] == 0)
		return padding(bytes, left, 1);
	if (bytes[0] == 1)
		return (struct spe_packet){ SPE_PACKET_END, .size = 1 };
	if ((bytes[0] & EXTENSION_MASK) == EXTENSION)
		return extended_packet(bytes, left, offset);
	return packet_with_payload(bytes, left);
}
