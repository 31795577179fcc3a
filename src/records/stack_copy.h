/* Rewrites samples that hold a copy of the stack, in this machine's byte order. */
#pragma once

#include "base/text.h"
#include "records/sample.h"

enum {
	SHORT_STACK_COPY = 8 * KIB, /* the first resort of a recorder that is behind */
};

/* What it means if a stack goes on past the end of the sample's copy. */
enum stack_end stack_copy_exhaustion(const struct record *record,
				     const struct sample_details *details);

/*
 * Writes the record with at most `limit` bytes of its copy, and none of the room that the kernel
 * left unused. `out` may be the record's own place. Returns the new size.
 */
size_t stack_copy_trim(const struct record *record, const struct event *event, size_t limit,
		       uint8_t *out);

/* Adds the record with the unwound sample's callchain and end, and without the copy. */
void stack_copy_replace(const struct record *record, const struct event *event,
			const struct sample *unwound, bool keeps_registers, struct text *out);
/* The attr that describes such records. */
struct attr stack_copy_replaced_attr(struct attr attr, bool keeps_registers);
