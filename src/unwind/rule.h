/*
 * How to get from a place in the code to its caller, compiled into one word.
 *
 * Nearly every frame has this shape, which needs only three registers to be followed:
 *
 *	| caller's frame |
 *	+----------------+ <- CFA: `size` words above the stack pointer or the frame pointer
 *	| return address |    `return_slot` words below the CFA; if 0, still in its register
 *	| frame pointer  |    `frame_slot` words below the CFA; if 0, still in its register
 *	| ...            |
 *
 * Any other frame needs its whole row, and all the registers.
 */
#pragma once

#include "arch/convention.h"
#include "machine/machine.h"
#include "object/cfi.h"

enum rule_kind {
	RULE_FROM_STACK_POINTER,
	RULE_FROM_FRAME_POINTER,
	RULE_NEEDS_ROW,
	RULE_OUTERMOST, /* `size` is 1 if its code starts at the next byte, and made no call */
	/* Nothing describes the frame. All that can be done is to hope for a frame record. */
	RULE_NO_INFO,
	RULE_NO_FILE,
	RULE_NOT_CODE,
};

enum {
	RULE_SIZE_BITS = 15,
	RULE_SLOT_BITS = 7,
};

union rule {
	struct {
		uint32_t kind : 3;
		uint32_t size : RULE_SIZE_BITS;
		uint32_t return_slot : RULE_SLOT_BITS, frame_slot : RULE_SLOT_BITS;
	};
	uint32_t word;
};

/* Sets the row too, for the first three kinds. */
union rule rule_compile(const struct convention *convention, struct location at,
			struct cfi_row *row);

/* The frame record's distance from the CFA; 0 if the row has none. */
int32_t row_record_offset(const struct convention *convention, const struct cfi_row *row);
