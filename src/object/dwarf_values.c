#include "object/dwarf_values.h"

/* False if the table has no such item. */
static bool look_up(struct cursor table, uint64_t index, size_t size, uint64_t *item)
{
	cursor_bytes(&table, cursor_count(&table, index, size) * size);
	*item = cursor_sized(&table, size);
	return !table.overrun;
}

/* Sections of strings were checked to end with a NUL. */
static const char *string_at(const struct dwarf_file *file, enum dwarf_section section,
			     uint64_t offset)
{
	const struct cursor rest = dwarf_bytes_at(file, section, offset);

	return rest.left ? (const char *)rest.next : NULL;
}

const char *value_string(struct unit_view view, struct value value)
{
	const struct dwarf_file *file = view.unit->file;
	uint64_t offset;

	switch (value.form) {
	case DW_FORM_string:
		return value.string;
	case DW_FORM_strp:
		return string_at(file, DEBUG_STR, value.number);
	case DW_FORM_line_strp:
		return string_at(file, DEBUG_LINE_STR, value.number);
	case DW_FORM_strp_sup:
	case DW_FORM_GNU_strp_alt:
		return string_at(&file->dwarf->supplement, DEBUG_STR, value.number);
	case DW_FORM_strx:
	case DW_FORM_strx1 ... DW_FORM_strx4:
	case DW_FORM_GNU_str_index:
		return look_up(dwarf_bytes_at(file, DEBUG_STR_OFFSETS, view.root->string_offsets),
			       value.number, view.unit->encoding.offset_size, &offset)
			       ? string_at(file, DEBUG_STR, offset)
			       : NULL;
	default:
		return NULL;
	}
}

static uint64_t indexed_address(struct unit_view view, uint64_t index)
{
	const struct dwarf_file *program = &view.unit->file->dwarf->main;
	uint64_t address;

	look_up(dwarf_bytes_at(program, DEBUG_ADDR, view.root->addresses), index,
		view.unit->encoding.address_size, &address);
	return address;
}

static bool is_address_index(struct value value)
{
	return value.form == DW_FORM_addrx || value.form == DW_FORM_GNU_addr_index ||
	       (value.form >= DW_FORM_addrx1 && value.form <= DW_FORM_addrx4);
}

uint64_t value_address(struct unit_view view, struct value value)
{
	if (is_address_index(value))
		return indexed_address(view, value.number);
	return value.form == DW_FORM_addr ? value.number : 0;
}

static struct entry_place place_in_file(const struct dwarf_file *file, uint64_t offset)
{
	struct dwarf_unit *unit = dwarf_file_unit_at(file, offset);

	return (struct entry_place){ unit,
				     unit ? file->sections[DEBUG_INFO].bytes.next + offset : NULL };
}

struct entry_place value_reference(struct dwarf_unit *unit, struct value value)
{
	switch (value.form) {
	case DW_FORM_ref1 ... DW_FORM_ref_udata:
		if (value.number < unit->bytes.left)
			return (struct entry_place){ unit, unit->bytes.next + value.number };
		return (struct entry_place){ 0 };
	case DW_FORM_ref_addr:
		return place_in_file(unit->file, value.number);
	case DW_FORM_ref_sup4:
	case DW_FORM_ref_sup8:
	case DW_FORM_GNU_ref_alt:
		return place_in_file(&unit->file->dwarf->supplement, value.number);
	default:
		return (struct entry_place){ 0 };
	}
}

struct range_list {
	struct unit_view view;
	struct cursor items;
	uint64_t base;
	uint64_t start, end; /* of the last item; equal if that was no range */
};

/* A base of zero is that of discarded code, from which no offset may lead into real code. */
static void set_base(struct range_list *list, uint64_t base)
{
	list->base = base ? base : UINT64_MAX;
}

static void set_offsets(struct range_list *list, uint64_t start, uint64_t end)
{
	if (list->base + start >= list->base) {
		list->start = list->base + start;
		list->end = list->base + end;
	}
}

static bool read_old_item(struct range_list *list)
{
	const size_t size = list->view.unit->encoding.address_size;
	const uint64_t first = cursor_sized(&list->items, size);
	const uint64_t second = cursor_sized(&list->items, size);

	if (first == UINT64_MAX >> (64 - 8 * size))
		list->base = second;
	else
		set_offsets(list, first, second);
	return first || second;
}

static uint64_t read_address(struct range_list *list, bool is_indexed)
{
	return is_indexed ? indexed_address(list->view, cursor_uleb128(&list->items))
			  : cursor_sized(&list->items, list->view.unit->encoding.address_size);
}

static bool read_item(struct range_list *list)
{
	const uint8_t kind = cursor_u8(&list->items);
	const bool is_indexed = kind < DW_RLE_offset_pair;

	switch (kind) {
	case DW_RLE_base_addressx:
	case DW_RLE_base_address:
		set_base(list, read_address(list, is_indexed));
		return true;
	case DW_RLE_startx_endx:
	case DW_RLE_start_end:
		list->start = read_address(list, is_indexed);
		list->end = read_address(list, is_indexed);
		return true;
	case DW_RLE_startx_length:
	case DW_RLE_start_length:
		list->start = read_address(list, is_indexed);
		list->end = list->start + cursor_uleb128(&list->items);
		return true;
	case DW_RLE_offset_pair: {
		const uint64_t start = cursor_uleb128(&list->items);

		set_offsets(list, start, cursor_uleb128(&list->items));
		return true;
	}
	default:
		list->items.overrun |= kind != DW_RLE_end_of_list;
		return false;
	}
}

static struct cursor find_list(struct unit_view view, struct value value)
{
	const struct dwarf_file *file = view.unit->file;

	if (view.unit->encoding.version < 5)
		return dwarf_bytes_at(&file->dwarf->main, DEBUG_RANGES,
				      view.root->ranges + value.number);
	if (value.form != DW_FORM_rnglistx)
		return dwarf_bytes_at(file, DEBUG_RNGLISTS, value.number);

	struct cursor lists = dwarf_bytes_at(file, DEBUG_RNGLISTS, view.root->range_lists);
	uint64_t offset;
	const bool is_listed =
		look_up(lists, value.number, view.unit->encoding.offset_size, &offset);

	cursor_bytes(&lists, is_listed ? offset : UINT64_MAX);
	return lists;
}

struct error *entry_add_ranges(struct unit_view view, const struct entry *entry,
			       struct range_map *map, size_t number)
{
	const struct value ranges = entry_value(entry, SLOT_RANGES);

	if (!ranges.form) {
		const uint64_t start = value_address(view, entry_value(entry, SLOT_LOW_PC));
		const struct value high = entry_value(entry, SLOT_HIGH_PC);
		const bool is_size = high.form != DW_FORM_addr && !is_address_index(high);

		return range_map_add(map, start,
				     is_size ? start + high.number : value_address(view, high),
				     number);
	}

	struct range_list list = { view, find_list(view, ranges), view.root->base_address, 0, 0 };
	const size_t size = list.items.left;

	while (view.unit->encoding.version < 5 ? read_old_item(&list) : read_item(&list)) {
		TRY(range_map_add(map, list.start, list.end, number));
		list.start = list.end = 0;
	}
	TRY(unit_spend(view.unit, size - list.items.left));
	return list.items.overrun ? unit_damage(view.unit, "address ranges") : NULL;
}
