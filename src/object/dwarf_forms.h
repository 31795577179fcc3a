/*
 * The syntax of DWARF's entries. An entry starts with the code of an abbreviation, which lists its
 * attributes and the form of each; the values follow. What they mean is left to dwarf_values.h.
 */
#pragma once

#include <dwarf.h>

#include "base/leb128.h"
#include "base/vector.h"

struct encoding {
	uint16_t version;
	uint8_t address_size, offset_size;
};

struct value {
	uint32_t form; /* 0 if the attribute is absent */
	union {
		uint64_t number;
		const char *string; /* DW_FORM_string */
	};
};

/* The attributes that are of use. */
enum slot {
	SLOT_NAME,
	SLOT_LINKAGE_NAME,
	SLOT_ORIGIN, /* the entry that this one is an instance or a definition of */
	SLOT_LOW_PC,
	SLOT_HIGH_PC,
	SLOT_RANGES,
	SLOT_CALL_FILE,
	SLOT_CALL_LINE,
	SLOT_DECLARED_LINE,
	SLOT_FOLDER,
	SLOT_LINE_PROGRAM,
	SLOT_ADDRESSES,
	SLOT_STRING_OFFSETS,
	SLOT_RANGE_LISTS,
	SLOT_SPLIT_RANGES,
	SLOT_SPLIT_NAME,
	SLOT_SPLIT_ID,
	SLOT_UNUSED,
	SLOTS,
};

struct entry {
	uint32_t present; /* a bit for each slot that is filled */
	struct value values[SLOTS];
};

struct abbreviation {
	uint64_t code;
	const uint8_t *attributes;
	uint16_t attributes_size;
	uint16_t tag;
	uint16_t values_size; /* if `has_fixed_size` */
	bool has_fixed_size : 1, has_children : 1, has_code : 1;
};

struct abbreviations {
	VECTOR_MEMBERS(struct abbreviation); /* by code */
};

/* An unsigned number of up to 8 bytes. */
uint64_t cursor_sized(struct cursor *cursor, size_t size);
/* Null, and an overrun, if it does not end. */
const char *cursor_string(struct cursor *cursor);
/* Splits off what a length field announces. The field's form gives the size of offsets. */
struct cursor cursor_take_announced(struct cursor *cursor, uint8_t *offset_size);

/* An unknown form is an overrun. */
struct value value_read(struct cursor *cursor, uint64_t form, struct encoding encoding);

/* False at the end of the table, and on an overrun. */
bool abbreviation_read(struct cursor *table, struct encoding encoding,
		       struct abbreviation *abbreviation);
/* Stops at an overrun. */
FALLIBLE abbreviations_read(struct abbreviations *all, struct cursor *table,
			    struct encoding encoding);
/* Reads an entry's code. Null at the end of a list of children, and on an overrun. */
const struct abbreviation *entry_begin(struct cursor *entries, const struct abbreviations *all);
void entry_read(struct cursor *entries, const struct abbreviation *abbreviation,
		struct encoding encoding, struct entry *entry);

static inline struct value entry_value(const struct entry *entry, enum slot slot)
{
	return entry->present & BIT(slot) ? entry->values[slot] : (struct value){ 0 };
}
