#include "object/dwarf_forms.h"

enum {
	/* Values may take no bytes, so this is what bounds the time spent on a byte of entries. */
	MAX_ATTRIBUTES = 128,
	VARIABLE_SIZE = 0xff,
};

struct attribute {
	uint64_t name, form;
	int64_t constant; /* DW_FORM_implicit_const */
};

uint64_t cursor_sized(struct cursor *cursor, size_t size)
{
	if (size == sizeof(uint32_t))
		return cursor_u32(cursor);
	if (size == sizeof(uint64_t))
		return cursor_u64(cursor);

	uint64_t value = 0;

	if (!cursor_has(cursor, size))
		return 0;
	for (size_t i = 0; i < size; i++)
		value = value << 8 | cursor->next[cursor->swapped ? i : size - 1 - i];
	cursor->next += size;
	cursor->left -= size;
	return value;
}

const char *cursor_string(struct cursor *cursor)
{
	const size_t length = cursor->left ? strnlen((const char *)cursor->next, cursor->left) : 0;

	return (const char *)cursor_bytes(cursor, length + 1);
}

struct cursor cursor_take_announced(struct cursor *cursor, uint8_t *offset_size)
{
	const uint32_t length = cursor_u32(cursor);

	*offset_size = length == DWARF3_LENGTH_64_BIT ? sizeof(uint64_t) : sizeof(uint32_t);
	return cursor_take(cursor, length == DWARF3_LENGTH_64_BIT ? cursor_u64(cursor) : length);
}

static inline uint8_t size_of_form(uint64_t form, struct encoding encoding)
{
	switch (form) {
	case DW_FORM_flag_present:
	case DW_FORM_implicit_const:
		return 0;
	case DW_FORM_data1:
	case DW_FORM_flag:
	case DW_FORM_ref1:
	case DW_FORM_strx1:
	case DW_FORM_addrx1:
		return 1;
	case DW_FORM_data2:
	case DW_FORM_ref2:
	case DW_FORM_strx2:
	case DW_FORM_addrx2:
		return 2;
	case DW_FORM_strx3:
	case DW_FORM_addrx3:
		return 3;
	case DW_FORM_data4:
	case DW_FORM_ref4:
	case DW_FORM_ref_sup4:
	case DW_FORM_strx4:
	case DW_FORM_addrx4:
		return 4;
	case DW_FORM_data8:
	case DW_FORM_ref8:
	case DW_FORM_ref_sig8:
	case DW_FORM_ref_sup8:
		return 8;
	case DW_FORM_addr:
		return encoding.address_size;
	case DW_FORM_ref_addr:
		return encoding.version == 2 ? encoding.address_size : encoding.offset_size;
	case DW_FORM_strp:
	case DW_FORM_line_strp:
	case DW_FORM_strp_sup:
	case DW_FORM_sec_offset:
	case DW_FORM_GNU_ref_alt:
	case DW_FORM_GNU_strp_alt:
		return encoding.offset_size;
	default:
		return VARIABLE_SIZE;
	}
}

/* How many bytes follow, for a value that is a run of them. */
static uint64_t read_block_size(struct cursor *cursor, uint64_t form)
{
	switch (form) {
	case DW_FORM_block1:
		return cursor_u8(cursor);
	case DW_FORM_block2:
		return cursor_u16(cursor);
	case DW_FORM_block4:
		return cursor_u32(cursor);
	case DW_FORM_block:
	case DW_FORM_exprloc:
		return cursor_uleb128(cursor);
	case DW_FORM_data16:
		return 16;
	default:
		return UINT64_MAX;
	}
}

struct value value_read(struct cursor *cursor, uint64_t form, struct encoding encoding)
{
	if (unlikely(form == DW_FORM_indirect))
		form = cursor_uleb128(cursor);

	const uint8_t size = size_of_form(form, encoding);
	struct value value = { .form = (uint32_t)form };

	if (size != VARIABLE_SIZE) {
		value.number = cursor_sized(cursor, size);
		return value;
	}
	switch (form) {
	case DW_FORM_string:
		value.string = cursor_string(cursor);
		break;
	case DW_FORM_sdata:
		value.number = (uint64_t)cursor_sleb128(cursor);
		break;
	case DW_FORM_udata:
	case DW_FORM_ref_udata:
	case DW_FORM_strx:
	case DW_FORM_addrx:
	case DW_FORM_loclistx:
	case DW_FORM_rnglistx:
	case DW_FORM_GNU_addr_index:
	case DW_FORM_GNU_str_index:
		value.number = cursor_uleb128(cursor);
		break;
	default:
		cursor_bytes(cursor, read_block_size(cursor, form));
	}
	return value;
}

static inline bool next_attribute(struct cursor *list, struct attribute *attribute)
{
	attribute->name = cursor_uleb128(list);
	attribute->form = cursor_uleb128(list);
	attribute->constant = attribute->form == DW_FORM_implicit_const ? cursor_sleb128(list) : 0;
	return attribute->name || attribute->form;
}

bool abbreviation_read(struct cursor *table, struct encoding encoding,
		       struct abbreviation *abbreviation)
{
	/* The last table of a section may lack its final zero. */
	struct abbreviation read = { .code = table->left ? cursor_uleb128(table) : 0,
				     .has_fixed_size = true };
	size_t count = 0;

	if (!read.code)
		return false;
	read.tag = (uint16_t)cursor_uleb128(table);
	read.has_children = cursor_u8(table) == DW_CHILDREN_yes;
	read.attributes = table->next;
	for (struct attribute attribute; next_attribute(table, &attribute); count++) {
		const uint8_t size = size_of_form(attribute.form, encoding);

		read.values_size += size;
		read.has_fixed_size &= size != VARIABLE_SIZE;
		read.has_code |= attribute.name == DW_AT_low_pc || attribute.name == DW_AT_ranges;
	}

	const size_t size = (size_t)(table->next - read.attributes);

	read.attributes_size = (uint16_t)size;
	if (count > MAX_ATTRIBUTES || size > MAX_ATTRIBUTES * sizeof(uint64_t))
		table->overrun = true;
	*abbreviation = read;
	return !table->overrun;
}

static int compare_codes(const void *left, const void *right)
{
	const struct abbreviation *a = left, *b = right;

	return COMPARE(a->code, b->code);
}

struct error *abbreviations_read(struct abbreviations *all, struct cursor *table,
				 struct encoding encoding)
{
	bool is_sorted = true;

	for (struct abbreviation next; abbreviation_read(table, encoding, &next);) {
		is_sorted &= !all->count || vector_last(all)->code < next.code;
		TRY(vector_push(all, next));
	}
	if (!is_sorted)
		vector_sort(all, compare_codes);
	return NULL;
}

const struct abbreviation *entry_begin(struct cursor *entries, const struct abbreviations *all)
{
	const uint64_t code = cursor_uleb128(entries);

	if (!code)
		return NULL;
	/* Compilers count from 1, but need not. */
	if (likely(code <= all->count && all->items[code - 1].code == code))
		return &all->items[code - 1];

	const struct abbreviation *found =
		all->count ? bsearch(&(struct abbreviation){ .code = code }, all->items, all->count,
				     sizeof(*found), compare_codes)
			   : NULL;

	if (!found)
		cursor_has(entries, UINT64_MAX);
	return found;
}

static enum slot slot_of(uint64_t attribute)
{
	switch (attribute) {
	case DW_AT_name:
		return SLOT_NAME;
	case DW_AT_linkage_name:
	case DW_AT_MIPS_linkage_name:
		return SLOT_LINKAGE_NAME;
	case DW_AT_abstract_origin:
	case DW_AT_specification:
		return SLOT_ORIGIN;
	case DW_AT_low_pc:
		return SLOT_LOW_PC;
	case DW_AT_high_pc:
		return SLOT_HIGH_PC;
	case DW_AT_ranges:
		return SLOT_RANGES;
	case DW_AT_call_file:
		return SLOT_CALL_FILE;
	case DW_AT_call_line:
		return SLOT_CALL_LINE;
	case DW_AT_decl_line:
		return SLOT_DECLARED_LINE;
	case DW_AT_comp_dir:
		return SLOT_FOLDER;
	case DW_AT_stmt_list:
		return SLOT_LINE_PROGRAM;
	case DW_AT_addr_base:
	case DW_AT_GNU_addr_base:
		return SLOT_ADDRESSES;
	case DW_AT_str_offsets_base:
		return SLOT_STRING_OFFSETS;
	case DW_AT_rnglists_base:
		return SLOT_RANGE_LISTS;
	case DW_AT_GNU_ranges_base:
		return SLOT_SPLIT_RANGES;
	case DW_AT_dwo_name:
	case DW_AT_GNU_dwo_name:
		return SLOT_SPLIT_NAME;
	case DW_AT_GNU_dwo_id:
		return SLOT_SPLIT_ID;
	default:
		return SLOT_UNUSED;
	}
}

void entry_read(struct cursor *entries, const struct abbreviation *abbreviation,
		struct encoding encoding, struct entry *entry)
{
	struct cursor list =
		cursor_over(abbreviation->attributes, abbreviation->attributes_size, false);

	entry->present = 0;
	for (struct attribute attribute; next_attribute(&list, &attribute);) {
		const enum slot slot = slot_of(attribute.name);

		entry->present |= 1U << slot;
		entry->values[slot] = value_read(entries, attribute.form, encoding);
		if (attribute.form == DW_FORM_implicit_const)
			entry->values[slot].number = (uint64_t)attribute.constant;
	}
}
