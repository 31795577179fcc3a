/*
 * Call frame information: for a place in the code, where the caller's registers are kept.
 *
 * Everything is told relative to the *canonical frame address* (CFA), which is the caller's stack
 * pointer at the call. Registers go by their DWARF numbers. Any thread may ask.
 */
#pragma once

#include "base/cursor.h"
#include "object/object.h"

enum {
	/* The general ones and the program counter. No address depends on the others. */
	CFI_REGISTERS = 33,
};

enum cfi_rule_kind {
	CFI_UNCHANGED,
	CFI_UNDEFINED,
	CFI_SAVED_AT_OFFSET,	 /* from the CFA */
	CFI_IS_OFFSET,		 /* from the CFA */
	CFI_IS_REGISTER,	 /* `base`, plus the offset */
	CFI_SAVED_AT_EXPRESSION, /* these two start with the CFA on their stack */
	CFI_IS_EXPRESSION,
};

struct cfi_rule {
	const uint8_t *expression;
	union {
		int32_t offset;
		uint32_t expression_size;
	};
	uint8_t kind; /* enum cfi_rule_kind */
	uint8_t base;
};

struct cfi_row {
	struct cfi_rule cfa; /* CFI_IS_REGISTER or CFI_IS_EXPRESSION */
	struct cfi_rule registers[CFI_REGISTERS];
	uint8_t return_column; /* the register whose rule yields the return address */
	bool is_signal_frame;  /* so the "caller" made no call, but was interrupted */
};

/* From .eh_frame, or else .debug_frame. False if there is none, or it is damaged. */
bool object_find_cfi(struct object *object, uint64_t offset, struct cfi_row *row);

/* What is left to go by where there is no call frame information. */
enum code_kind {
	CODE_NONE, /* the place holds data */
	CODE_JIT,
	CODE_UNSEEN, /* its file was not found */
	CODE_STUBS,  /* a procedure linkage table */
	CODE_ENTRY,  /* where the kernel starts the program */
	CODE_PLAIN,
};

struct code_view {
	enum code_kind kind;
	struct cursor section; /* all of it; empty if it is not at hand */
	size_t at;	       /* in the section */
};

struct code_view object_view_code(struct object *object, uint64_t offset);
