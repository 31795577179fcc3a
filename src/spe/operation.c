#include "spe/operation.h"

#define TOP_BYTE (UINT64_C(0xff) << SPE_ADDRESS_BITS)

/* A kernel's addresses have the top byte set, be it at EL1 or, as a host of guests, at EL2. */
static inline uint64_t code_address(uint64_t payload)
{
	const uint32_t level = spe_exception_level(payload);
	const bool is_kernel = spe_address_is_non_secure(payload) && (level == 1 || level == 2);

	return spe_address_bits(payload) | (is_kernel ? TOP_BYTE : 0);
}

static inline uint64_t data_address(uint64_t payload)
{
	return spe_address_bits(payload) | ((payload >> 52 & 15) == 15 ? TOP_BYTE : 0);
}

#define STORE(field, part, value) (operation->field = (value), operation->parts |= (part))

static inline void add_address(struct spe_operation *operation, struct spe_packet packet)
{
	if (packet.index == SPE_ADDRESS_PC)
		STORE(pc, SPE_HAS_PC, code_address(packet.payload));
	else if (packet.index == SPE_ADDRESS_TARGET)
		STORE(target, SPE_HAS_TARGET, code_address(packet.payload));
	else if (packet.index == SPE_ADDRESS_VIRTUAL)
		STORE(address, SPE_HAS_ADDRESS, data_address(packet.payload));
	else if (packet.index == SPE_ADDRESS_PHYSICAL)
		STORE(physical_address, SPE_HAS_PHYSICAL_ADDRESS, spe_address_bits(packet.payload));
	else if (packet.index == SPE_ADDRESS_PREVIOUS_TARGET)
		STORE(previous_target, SPE_HAS_PREVIOUS_TARGET, code_address(packet.payload));
}

static inline void add_counter(struct spe_operation *operation, struct spe_packet packet)
{
	if (packet.index == SPE_COUNTER_TOTAL)
		STORE(latency, SPE_HAS_LATENCY, (uint16_t)packet.payload);
	else if (packet.index == SPE_COUNTER_ISSUE)
		STORE(issue_latency, SPE_HAS_ISSUE_LATENCY, (uint16_t)packet.payload);
	else if (packet.index == SPE_COUNTER_TRANSLATION)
		STORE(translation_latency, SPE_HAS_TRANSLATION_LATENCY, (uint16_t)packet.payload);
}

static void drop_record(struct spe_decoder *decoder, struct spe_operation *operation)
{
	decoder->damage.dropped_records += operation->parts != 0;
	decoder->is_spoiled = false;
	*operation = (struct spe_operation){ 0 };
}

static inline bool end_record(struct spe_decoder *decoder, struct spe_operation *operation)
{
	if (likely(operation->parts & SPE_HAS_PC && !decoder->is_spoiled))
		return true;
	drop_record(decoder, operation);
	return false;
}

/* True if the packet completes the operation. */
static inline bool add_packet(struct spe_decoder *decoder, struct spe_operation *operation,
			      struct spe_packet packet)
{
	switch (packet.kind) {
	case SPE_PACKET_BAD:
		decoder->damage.bad_bytes++;
		decoder->is_spoiled = true;
		break;
	case SPE_PACKET_PADDING:
		break;
	case SPE_PACKET_TIMESTAMP:
		STORE(ticks, SPE_HAS_TICKS, packet.payload);
		return end_record(decoder, operation);
	case SPE_PACKET_END:
		return end_record(decoder, operation);
	case SPE_PACKET_ADDRESS:
		if (packet.index == SPE_ADDRESS_PC &&
		    unlikely(decoder->is_spoiled || operation->parts & SPE_HAS_PC))
			drop_record(decoder, operation);
		add_address(operation, packet);
		break;
	case SPE_PACKET_COUNTER:
		add_counter(operation, packet);
		break;
	case SPE_PACKET_CONTEXT:
		STORE(context, SPE_HAS_CONTEXT, (uint32_t)packet.payload);
		break;
	case SPE_PACKET_OPERATION:
		operation->subclass = (uint8_t)packet.payload;
		STORE(class, SPE_HAS_CLASS, (uint8_t)packet.index);
		break;
	case SPE_PACKET_EVENTS:
		STORE(events, SPE_HAS_EVENTS, packet.payload);
		break;
	case SPE_PACKET_DATA_SOURCE:
		STORE(source, SPE_HAS_SOURCE, packet.payload);
		break;
	}
	return false;
}

bool spe_decode(struct spe_decoder *decoder, struct cursor *piece, bool is_last,
		struct spe_operation *operation)
{
	const uint8_t *const bytes = piece->next;
	const size_t size = piece->left, fewest = is_last ? 1 : SPE_LONGEST_PACKET;
	bool is_complete = false;
	size_t at = 0;

	*operation = decoder->partial;
	if (unlikely(operation->parts))
		decoder->partial = (struct spe_operation){ 0 };
	while (!is_complete && size - at >= fewest) {
		const struct spe_packet packet =
			spe_packet_at(bytes + at, size - at, decoder->offset + at);

		at += packet.size;
		is_complete = add_packet(decoder, operation, packet);
	}
	cursor_bytes(piece, at);
	decoder->offset += at;
	if (likely(is_complete))
		return true;
	if (is_last)
		drop_record(decoder, operation);
	decoder->partial = *operation;
	return false;
}

/* Before Armv9.4 a record does not tell calls and returns from other branches. */
static enum branch_type branch_type(uint8_t subclass)
{
	enum {
		UNSPECIFIED,
		CALL,
		RETURN,
		NEITHER
	};
	const bool is_conditional = subclass & 1, is_indirect = subclass & 2;
	const uint32_t role = subclass >> 3 & 3;

	if (role == CALL)
		return is_conditional ? BRANCH_CONDITIONAL_CALL : BRANCH_CALL;
	if (role == RETURN)
		return is_conditional ? BRANCH_CONDITIONAL_RETURN : BRANCH_RETURN;
	if (is_conditional)
		return BRANCH_CONDITIONAL;
	if (is_indirect)
		return BRANCH_INDIRECT;
	return role == NEITHER ? BRANCH_UNCONDITIONAL : BRANCH_UNKNOWN;
}

struct branch spe_branch(const struct spe_operation *operation)
{
	struct branch branch = branch_make(operation->pc, operation->target);

	branch.type = (uint8_t)branch_type(operation->subclass);
	branch.cycles = operation->latency;
	branch.mispredicted = spe_has_event(operation, SPE_MISPREDICTED);
	branch.predicted = !branch.mispredicted;
	branch.not_taken = spe_has_event(operation, SPE_NOT_TAKEN);
	branch.in_transaction = spe_has_event(operation, SPE_IN_TRANSACTION);
	return branch;
}
