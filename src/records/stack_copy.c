#include "records/stack_copy.h"

#include "records/encode.h"

enum {
	WORD = sizeof(uint64_t),
};

/* The field is a size, that many bytes, and unless there are none, how many of them are valid. */
static size_t room_of(const struct record *record, const struct sample_details *details)
{
	return load_u64(record->bytes + details->user_stack_offset, record->swapped);
}

static size_t end_of_copy(const struct record *record, const struct sample_details *details)
{
	const size_t room = room_of(record, details);

	return details->user_stack_offset + WORD + (room ? room + WORD : 0);
}

/* The kernel copies less than was asked for only if it comes to a page that is not there. */
enum stack_end stack_copy_exhaustion(const struct record *record,
				     const struct sample_details *details)
{
	if (misc_stack_end(record->misc))
		return misc_stack_end(record->misc);
	return details->user_stack.size < room_of(record, details) ? STACK_NOT_COPIED
								   : STACK_COPY_TOO_SMALL;
}

size_t stack_copy_trim(const struct record *record, const struct event *event, size_t limit,
		       uint8_t *out)
{
	struct sample_details details;
	struct sample sample;

	if (!sample_decode(record, event, &sample, &details)) {
		memmove(out, record->bytes, record->size);
		return record->size;
	}

	const uint64_t kept = MIN(details.user_stack.size, limit) / WORD * WORD;
	const size_t old_end = end_of_copy(record, &details), start = details.user_stack_offset;
	const size_t new_end = start + WORD + (kept ? kept + WORD : 0);
	const struct perf_event_header header = {
		RECORD_SAMPLE,
		misc_with_stack_end(record->misc,
				    limit < details.user_stack.size
					    ? STACK_CUT_UNDER_LOAD
					    : stack_copy_exhaustion(record, &details)),
		(uint16_t)(new_end + record->size - old_end),
	};

	memmove(out, record->bytes, start + WORD + kept);
	memmove(out + new_end, record->bytes + old_end, record->size - old_end);
	memcpy(out, &header, sizeof(header));
	memcpy(out + start, &kept, WORD);
	memcpy(out + new_end - WORD, &kept, WORD);
	return header.size;
}

void stack_copy_replace(const struct record *record, const struct event *event,
			const struct sample *unwound, bool keeps_registers, struct text *out)
{
	struct sample_details details;
	struct sample recorded;

	sample_decode(record, event, &recorded, &details);

	/* The registers lie right before the copy, after a word that tells their ABI. */
	const size_t chain_start = (size_t)(recorded.callchain.bytes - record->bytes) - WORD;
	const size_t chain_end = chain_start + WORD * (1 + recorded.callchain.count);
	const size_t gap_start =
		details.user_stack_offset -
		(keeps_registers ? 0 : WORD * (1 + details.user_registers.values.count));
	const size_t gap_end = end_of_copy(record, &details);
	const size_t others = record->size - (chain_end - chain_start) - (gap_end - gap_start);
	const size_t count = MIN(unwound->callchain.count, (RECORD_MAX_SIZE - others) / WORD - 1);
	const size_t start = record_begin(out, RECORD_SAMPLE,
					  misc_with_stack_end(record->misc, unwound->stack_end));

	text_add_bytes(out, record->bytes + RECORD_HEADER_SIZE, chain_start - RECORD_HEADER_SIZE);
	encode_u64(out, count);
	text_add_bytes(out, unwound->callchain.bytes, count * WORD);
	text_add_bytes(out, record->bytes + chain_end, gap_start - chain_end);
	text_add_bytes(out, record->bytes + gap_end, record->size - gap_end);
	record_end(out, start);
}

struct attr stack_copy_replaced_attr(struct attr attr, bool keeps_registers)
{
	attr.sample_type &= ~(uint64_t)PERF_SAMPLE_STACK_USER;
	attr.exclude_callchain_user = false;
	if (!keeps_registers) {
		attr.sample_type &= ~(uint64_t)PERF_SAMPLE_REGS_USER;
		attr.sample_regs_user = 0;
	}
	return attr;
}
