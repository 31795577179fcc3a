/*
 * The packets of Arm's Statistical Profiling Extension. A packet is a header of one or two bytes
 * and a little-endian payload, whose size the header gives. Nothing marks where one starts, so a
 * byte that is no header counts as a bad packet, and decoding goes on with the next.
 */
#pragma once

#include "base/cursor.h"

enum spe_packet_kind {
	SPE_PACKET_BAD,
	SPE_PACKET_PADDING,
	SPE_PACKET_END,
	SPE_PACKET_TIMESTAMP,
	SPE_PACKET_ADDRESS,
	SPE_PACKET_COUNTER,
	SPE_PACKET_CONTEXT,
	SPE_PACKET_OPERATION,
	SPE_PACKET_EVENTS,
	SPE_PACKET_DATA_SOURCE,
};

/* The index of an address packet. */
enum spe_address {
	SPE_ADDRESS_PC,
	SPE_ADDRESS_TARGET,
	SPE_ADDRESS_VIRTUAL,
	SPE_ADDRESS_PHYSICAL,
	SPE_ADDRESS_PREVIOUS_TARGET,
};

/* The index of a counter packet. */
enum spe_counter {
	SPE_COUNTER_TOTAL,
	SPE_COUNTER_ISSUE,
	SPE_COUNTER_TRANSLATION,
};

/* The index of an operation packet. */
enum spe_class {
	SPE_CLASS_OTHER,
	SPE_CLASS_MEMORY,
	SPE_CLASS_BRANCH,
	SPE_CLASS_UNKNOWN,
};

/* The bits of an events packet. */
enum spe_event_bit {
	SPE_EXCEPTION,
	SPE_RETIRED,
	SPE_L1_ACCESS,
	SPE_L1_REFILL,
	SPE_TLB_ACCESS,
	SPE_TLB_REFILL,
	SPE_NOT_TAKEN,
	SPE_MISPREDICTED,
	SPE_LLC_ACCESS,
	SPE_LLC_REFILL,
	SPE_REMOTE_ACCESS,
	SPE_MISALIGNED,
	SPE_N1_LATE_PREFETCH, /* bits 12 to 15 mean what each CPU likes */
	SPE_IN_TRANSACTION = 16,
	SPE_PARTIAL_PREDICATE,
	SPE_EMPTY_PREDICATE,
	SPE_L2_ACCESS,
	SPE_L2_MISS,
	SPE_HIT_MODIFIED,
	SPE_RECENTLY_FETCHED,
	SPE_SNOOPED,
	SPE_STREAMING_SVE,
	SPE_SHARED_SME_UNIT,
};

enum {
	SPE_LONGEST_PACKET = 16,
	SPE_ADDRESS_BITS = 56,
};

struct spe_packet {
	enum spe_packet_kind kind;
	uint32_t index; /* which address, counter or context; an operation's class */
	uint32_t size;	/* with the header; never 0 */
	uint64_t payload;
};

/* For spe_packet_at(): all but the headers that hardware writes for every operation. */
struct spe_packet spe_rare_packet_at(const uint8_t *bytes, size_t left, uint64_t offset);

/* Zeros count as one packet, up to the longest that there is. That many bytes can be read. */
static inline uint32_t spe_padding_size(const uint8_t *bytes)
{
	const uint64_t first = load_u64(bytes, false), second = load_u64(bytes + 8, false);

	if (first)
		return (uint32_t)__builtin_ctzll(first) / 8;
	return second ? 8 + (uint32_t)__builtin_ctzll(second) / 8 : SPE_LONGEST_PACKET;
}

/*
 * The packet at `offset` in its buffer, where `left` bytes, one at least, are left. Each common
 * header has a case of its own, so that the CPU predicts a packet's size and need not wait for it.
 */
static inline __attribute__((always_inline)) struct spe_packet
spe_packet_at(const uint8_t *bytes, size_t left, uint64_t offset)
{
#define PACKET(header, kind, index, size, payload)              \
	case header:                                            \
		return (struct spe_packet)                      \
		{                                               \
			SPE_PACKET_##kind, index, size, payload \
		}

	if (unlikely(left < SPE_LONGEST_PACKET))
		return spe_rare_packet_at(bytes, left, offset);

	const uint64_t word = load_u64(bytes + 1, false);

	switch (bytes[0]) {
		PACKET(0x00, PADDING, 0, spe_padding_size(bytes), 0);
		PACKET(0x01, END, 0, 1, 0);
		PACKET(0x42, EVENTS, 0, 2, (uint8_t)word);
		PACKET(0x43, DATA_SOURCE, 0, 2, (uint8_t)word);
		PACKET(0x48, OPERATION, SPE_CLASS_OTHER, 2, (uint8_t)word);
		PACKET(0x49, OPERATION, SPE_CLASS_MEMORY, 2, (uint8_t)word);
		PACKET(0x4a, OPERATION, SPE_CLASS_BRANCH, 2, (uint8_t)word);
		PACKET(0x52, EVENTS, 0, 3, (uint16_t)word);
		PACKET(0x53, DATA_SOURCE, 0, 3, (uint16_t)word);
		PACKET(0x62, EVENTS, 0, 5, (uint32_t)word);
		PACKET(0x64, CONTEXT, 0, 5, (uint32_t)word);
		PACKET(0x65, CONTEXT, 1, 5, (uint32_t)word);
		PACKET(0x71, TIMESTAMP, 0, 9, word);
		PACKET(0x98, COUNTER, SPE_COUNTER_TOTAL, 3, (uint16_t)word);
		PACKET(0x99, COUNTER, SPE_COUNTER_ISSUE, 3, (uint16_t)word);
		PACKET(0x9a, COUNTER, SPE_COUNTER_TRANSLATION, 3, (uint16_t)word);
		PACKET(0xb0, ADDRESS, SPE_ADDRESS_PC, 9, word);
		PACKET(0xb1, ADDRESS, SPE_ADDRESS_TARGET, 9, word);
		PACKET(0xb2, ADDRESS, SPE_ADDRESS_VIRTUAL, 9, word);
		PACKET(0xb3, ADDRESS, SPE_ADDRESS_PHYSICAL, 9, word);
	default:
		return spe_rare_packet_at(bytes, left, offset);
	}
#undef PACKET
}

/* The parts of the payload of an address packet. The last two are for code addresses. */
static inline uint64_t spe_address_bits(uint64_t payload)
{
	return payload & (BIT(SPE_ADDRESS_BITS) - 1);
}

static inline bool spe_address_is_non_secure(uint64_t payload)
{
	return payload >> 63;
}

static inline uint32_t spe_exception_level(uint64_t payload)
{
	return payload >> 61 & 3;
}
