/* What the values of entries stand for: most are offsets or indexes into other sections. */
#pragma once

#include "object/dwarf_unit.h"

/* A unit with its root, which is also needed while the unit is not open. */
struct unit_view {
	const struct dwarf_unit *unit;
	const struct unit_root *root;
};

static inline struct unit_view view_of(const struct dwarf_unit *open_unit)
{
	return (struct unit_view){ open_unit, &open_unit->details->root };
}

struct entry_place {
	struct dwarf_unit *unit;
	const uint8_t *start;
};

/* Each yields null or zero for a value that is absent, of another class, or out of bounds. */
const char *value_string(struct unit_view view, struct value value);
uint64_t value_address(struct unit_view view, struct value value);
struct entry_place value_reference(struct dwarf_unit *unit, struct value value);

/* Adds the addresses of an entry's code to the map. */
FALLIBLE entry_add_ranges(struct unit_view view, const struct entry *entry, struct range_map *map,
			  size_t number);

/* The unit from that entry on. */
static inline struct cursor unit_entries_from(const struct dwarf_unit *unit, const uint8_t *start)
{
	struct cursor entries = unit->bytes;

	cursor_bytes(&entries, (uint64_t)(start - entries.next));
	return entries;
}

static inline struct cursor unit_entries(const struct dwarf_unit *unit)
{
	return unit_entries_from(unit, unit->bytes.next + unit->header_size);
}
