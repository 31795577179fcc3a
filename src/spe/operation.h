/*
 * A sampled operation, and the decoder that gathers each from the packets of its record.
 *
 * A record ends with a timestamp or an end packet. One that holds a bad byte, or lacks its end or
 * its PC, is dropped: what is left of it would be a sample of something that never happened.
 * Decoding recovers at the next end or the next PC, whichever comes first.
 */
#pragma once

#include "records/branch.h"
#include "spe/packet.h"

/* The packets that a record may lack. */
enum spe_part {
	SPE_HAS_PC = 1 << 0,
	SPE_HAS_TARGET = 1 << 1,
	SPE_HAS_ADDRESS = 1 << 2,
	SPE_HAS_PHYSICAL_ADDRESS = 1 << 3,
	SPE_HAS_PREVIOUS_TARGET = 1 << 4,
	SPE_HAS_LATENCY = 1 << 5,
	SPE_HAS_ISSUE_LATENCY = 1 << 6,
	SPE_HAS_TRANSLATION_LATENCY = 1 << 7,
	SPE_HAS_TICKS = 1 << 8,
	SPE_HAS_CONTEXT = 1 << 9,
	SPE_HAS_CLASS = 1 << 10,
	SPE_HAS_EVENTS = 1 << 11,
	SPE_HAS_SOURCE = 1 << 12,
};

/* What is missing is zero. Addresses are as a program has them, without tags. */
struct spe_operation {
	uint64_t pc, target, previous_target;
	uint64_t address, physical_address; /* of the data */
	uint64_t ticks;
	uint64_t events; /* BIT(enum spe_event_bit) */
	uint64_t source; /* in the CPU's own numbering */
	uint32_t context;
	uint16_t latency, issue_latency, translation_latency; /* in cycles */
	uint16_t parts;					      /* enum spe_part */
	uint8_t class, subclass;
};

struct spe_damage {
	uint64_t bad_bytes, dropped_records;
};

/* For one buffer, which may come in pieces. Zeroed means at its start. */
struct spe_decoder {
	uint64_t offset;	      /* in the buffer */
	struct spe_operation partial; /* of the record that the last piece ended in */
	bool is_spoiled;	      /* that record holds a bad byte */
	struct spe_damage damage;
};

/*
 * Takes bytes off the piece, up to the end of the next sound record; false if there is none in it.
 * Unless it is the last piece, fewer than SPE_LONGEST_PACKET bytes are then left, to come again at
 * the start of the next one.
 */
bool spe_decode(struct spe_decoder *decoder, struct cursor *piece, bool is_last,
		struct spe_operation *operation);

static inline bool spe_has_event(const struct spe_operation *operation, enum spe_event_bit bit)
{
	return operation->events & BIT(bit);
}

static inline bool spe_is_store(const struct spe_operation *operation)
{
	return operation->class == SPE_CLASS_MEMORY && operation->subclass & 1;
}

static inline bool spe_is_load(const struct spe_operation *operation)
{
	return operation->class == SPE_CLASS_MEMORY && !(operation->subclass & 1);
}

/* It reads and writes in one, be it sampled as a load or as a store. */
static inline bool spe_is_atomic(const struct spe_operation *operation)
{
	return operation->class == SPE_CLASS_MEMORY && (operation->subclass & 0xe6) == 0x06;
}

/* Arithmetic of Advanced SIMD, SVE or SME. */
static inline bool spe_is_vector(const struct spe_operation *operation)
{
	return operation->class == SPE_CLASS_OTHER &&
	       ((operation->subclass & 0xfc) == 0x04 || (operation->subclass & 0x09) == 0x08);
}

/* For an operation of the class SPE_CLASS_BRANCH. */
struct branch spe_branch(const struct spe_operation *operation);
