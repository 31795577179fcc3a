#include "object/cfi_entries.h"

#include <dwarf.h>

#include "base/leb128.h"

enum {
	FORMAT_BITS = 0x0f,
	BASE_BITS = 0x70,
	/* Real ones take some 30 bytes. Each is read again for every description. */
	LARGEST_COMMON_ENTRY = 1024,
};

struct entry {
	struct cursor body; /* after the id */
	bool is_common;
	uint64_t common_at; /* for a description */
};

static uint64_t read_number(struct cursor *bytes, uint8_t format)
{
	switch (format) {
	case DW_EH_PE_absptr:
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return cursor_u64(bytes);
	case DW_EH_PE_uleb128:
		return cursor_uleb128(bytes);
	case DW_EH_PE_udata2:
		return cursor_u16(bytes);
	case DW_EH_PE_udata4:
		return cursor_u32(bytes);
	case DW_EH_PE_sleb128:
		return (uint64_t)cursor_sleb128(bytes);
	case DW_EH_PE_sdata2:
		return (uint64_t)(int16_t)cursor_u16(bytes);
	case DW_EH_PE_sdata4:
		return (uint64_t)(int32_t)cursor_u32(bytes);
	default:
		bytes->overrun = true;
		return 0;
	}
}

uint64_t cfi_read_pointer(const struct cfi_section *section, struct cursor *bytes, uint8_t encoding)
{
	const uint64_t here = section->address + (uint64_t)(bytes->next - section->bytes.next);
	const uint64_t number = read_number(bytes, encoding & FORMAT_BITS);

	if ((encoding & BASE_BITS) == DW_EH_PE_pcrel)
		return here + number;
	bytes->overrun |= (encoding & BASE_BITS) != DW_EH_PE_absptr;
	return number;
}

static struct cursor take_entry(const struct cfi_section *section, uint64_t at, bool *is_wide)
{
	struct cursor bytes = section->bytes;

	cursor_bytes(&bytes, at);

	const uint32_t length = cursor_u32(&bytes);

	*is_wide = length == DWARF3_LENGTH_64_BIT;
	return cursor_take(&bytes, *is_wide ? cursor_u64(&bytes) : length);
}

size_t cfi_next_entry(const struct cfi_section *section, size_t at)
{
	bool is_wide;
	const struct cursor entry = take_entry(section, at, &is_wide);

	return entry.overrun ? 0 : (size_t)(entry.next - section->bytes.next) + entry.left;
}

static struct entry read_entry(const struct cfi_section *section, uint64_t at)
{
	bool is_wide;
	struct entry entry = { .body = take_entry(section, at, &is_wide) };
	const uint64_t id_at = (uint64_t)(entry.body.next - section->bytes.next);

	if (section->is_debug_frame) {
		entry.common_at = is_wide ? cursor_u64(&entry.body) : cursor_u32(&entry.body);
		entry.is_common = entry.common_at == (is_wide ? UINT64_MAX : UINT32_MAX);
	} else {
		entry.common_at = id_at - cursor_u32(&entry.body);
		entry.is_common = entry.common_at == id_at;
	}
	return entry;
}

/* Each letter announces a piece of the data. An unknown one hides the places of the rest. */
static bool read_extras(struct slice letters, struct cursor data, struct cfi_common *common)
{
	for (size_t i = 0; i < letters.length; i++) {
		switch (letters.chars[i]) {
		case 'R':
			common->pointer_encoding = cursor_u8(&data);
			break;
		case 'P': /* the personality routine */
			read_number(&data, cursor_u8(&data) & FORMAT_BITS);
			break;
		case 'L': /* the encoding of the exception tables */
			cursor_u8(&data);
			break;
		case 'S':
			common->is_signal_frame = true;
			break;
		case 'B': /* Arm: return addresses are signed with the second key */
		case 'G': /* Arm: the frame's memory is tagged */
			break;
		default:
			return false;
		}
	}
	return !data.overrun;
}

static bool read_common(const struct cfi_section *section, uint64_t at, struct cfi_common *common)
{
	const struct entry entry = read_entry(section, at);
	struct cursor bytes = entry.body;

	if (!entry.is_common || bytes.left > LARGEST_COMMON_ENTRY)
		return false;

	const uint8_t version = cursor_u8(&bytes);
	struct cursor text = bytes;
	struct slice letters = cursor_text(&text, text.left);

	cursor_bytes(&bytes, letters.length + 1);
	if (version >= 4 && cursor_u16(&bytes) != sizeof(uint64_t))
		return false; /* one byte for the size of addresses, one for segment selectors */
	*common = (struct cfi_common){ .has_extras = slice_skip(&letters, "z") };
	common->code_factor = cursor_uleb128(&bytes);
	common->data_factor = (uint64_t)cursor_sleb128(&bytes);
	common->return_column = version == 1 ? cursor_u8(&bytes) : cursor_uleb128(&bytes);

	const struct cursor extras =
		cursor_take(&bytes, common->has_extras ? cursor_uleb128(&bytes) : 0);

	common->instructions = bytes;
	return read_extras(letters, extras, common) && !bytes.overrun;
}

bool cfi_read_description(const struct cfi_section *section, uint64_t at,
			  struct cfi_description *description)
{
	const struct entry entry = read_entry(section, at);
	const struct cfi_common *common = &description->common;
	struct cursor bytes = entry.body;

	if (bytes.overrun || entry.is_common ||
	    !read_common(section, entry.common_at, &description->common))
		return false;
	description->start = cfi_read_pointer(section, &bytes, common->pointer_encoding);
	description->size = read_number(&bytes, common->pointer_encoding & FORMAT_BITS);
	if (common->has_extras)
		cursor_bytes(&bytes, cursor_uleb128(&bytes));
	description->instructions = bytes;
	return !bytes.overrun;
}
