#include "records/attr.h"

/* Big-endian compilers fill each byte of a bit field from its top. */
static uint64_t decode_flags(struct cursor *bytes)
{
	uint64_t flags = 0;

	if (!bytes->swapped)
		return cursor_u64(bytes);
	for (unsigned byte = 0; byte < 8; byte++) {
		const uint8_t bits = cursor_u8(bytes);

		for (unsigned bit = 0; bit < 8; bit++)
			if (bits & (0x80 >> bit))
				flags |= BIT(byte * 8 + bit);
	}
	return flags;
}

void attr_decode(struct cursor bytes, struct attr *attr)
{
	attr->type = cursor_u32(&bytes);
	attr->size = cursor_u32(&bytes);
	attr->config = cursor_u64(&bytes);
	attr->sample_period = cursor_u64(&bytes);
	attr->sample_type = cursor_u64(&bytes);
	attr->read_format = cursor_u64(&bytes);
	attr->flags = decode_flags(&bytes);
	if (bytes.swapped) /* the one field of two bits keeps its own bit order */
		attr->precise_ip =
			((uint32_t)attr->precise_ip >> 1 | (uint32_t)attr->precise_ip << 1) & 3U;
	attr->wakeup_events = cursor_u32(&bytes);
	attr->bp_type = cursor_u32(&bytes);
	attr->config1 = cursor_u64(&bytes);
	attr->config2 = cursor_u64(&bytes);
	attr->branch_sample_type = cursor_u64(&bytes);
	attr->sample_regs_user = cursor_u64(&bytes);
	attr->sample_stack_user = cursor_u32(&bytes);
	attr->clockid = (int32_t)cursor_u32(&bytes);
	attr->sample_regs_intr = cursor_u64(&bytes);
	attr->aux_watermark = cursor_u32(&bytes);
	attr->sample_max_stack = cursor_u16(&bytes);
	attr->reserved = cursor_u16(&bytes);
	attr->aux_sample_size = cursor_u32(&bytes);
	attr->aux_action = cursor_u32(&bytes);
	attr->sig_data = cursor_u64(&bytes);
	attr->config3 = cursor_u64(&bytes);
	attr->config4 = cursor_u64(&bytes);
}

uint32_t attr_smallest_size(const struct attr *attr)
{
	static const uint32_t sizes[] = { 64, 72, 80, 96, 104, 112, 120, 128, 136, 144 };
	const uint8_t *bytes = (const uint8_t *)attr;
	uint32_t used = sizeof(*attr);
	size_t choice = 0;

	while (used && !bytes[used - 1])
		used--;
	while (sizes[choice] < used)
		choice++;
	return sizes[choice];
}
