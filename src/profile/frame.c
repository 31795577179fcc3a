#include "profile/frame.h"

#include <inttypes.h>

/* With the names of the function and the file, these numbers tell frames apart. */
enum {
	PART_KIND, /* named, nameless or inlined */
	PART_START,
	PART_OBJECT,
	PART_MODE,
	PART_LINE,
	PART_OFFSET,
	PART_COUNT,
};

static const char *take_apart(const struct frame *frame, enum frame_grain grain,
			      uint64_t parts[PART_COUNT])
{
	const bool has_line = grain != BY_FUNCTION && frame->file;

	/* All inlined copies of a function are one. */
	parts[PART_KIND] = frame->inlined_name ? 2 : !frame->match.symbol;
	parts[PART_START] = frame->inlined_name ? 0 : frame->at.offset - frame->match.offset;
	parts[PART_OBJECT] = module_number(frame->at.object);
	parts[PART_MODE] = frame->cpumode;
	parts[PART_LINE] = has_line ? frame->line : 0;
	parts[PART_OFFSET] =
		grain == BY_ADDRESS || (grain == BY_LINE && !has_line) ? frame->at.offset : 0;
	return has_line ? frame->file : "";
}

void frame_identify(struct text *out, const struct frame *frame, enum frame_grain grain)
{
	uint64_t parts[PART_COUNT];
	const char *file = take_apart(frame, grain, parts);

	text_add_bytes(out, parts, sizeof(parts));
	text_add_bytes(out, file, strlen(file) + 1);
	text_add_bytes(out, &frame->inlined_name, sizeof(frame->inlined_name)); /* it is interned */
}

int frame_compare(const struct frame *a, const struct frame *b, enum frame_grain grain)
{
	const char *name_a = frame_name(a), *name_b = frame_name(b);
	const int by_name = name_a && name_b ? strcmp(name_a, name_b) : COMPARE(!name_a, !name_b);
	uint64_t parts_a[PART_COUNT], parts_b[PART_COUNT];

	if (by_name)
		return by_name;

	const char *file_a = take_apart(a, grain, parts_a), *file_b = take_apart(b, grain, parts_b);

	for (size_t i = 0; i < PART_COUNT; i++)
		if (parts_a[i] != parts_b[i])
			return COMPARE(parts_a[i], parts_b[i]);
	return strcmp(file_a, file_b);
}

void frame_add_line(struct text *out, const struct frame *frame)
{
	const char *name = frame->file ? NULL : frame_name(frame);

	if (frame->file) {
		text_add_name(out, frame->file, 0);
		text_printf(out, ":%" PRIu32, frame->line);
	} else if (name) {
		text_add_name(out, name, 0);
		text_printf(out, "+%" PRIu64, frame->match.offset);
	} else {
		text_add_name(out, module_name(frame->at.object), 0);
		text_printf(out, "[%" PRIx64 "]", frame->at.offset);
	}
}
