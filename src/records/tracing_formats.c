#include "records/tracing_formats.h"

#include "base/cursor.h"

#define TRACING_MAGIC "\027\010\104tracing"

static const char *read_string(struct cursor *bytes)
{
	const size_t length = bytes->left ? strnlen((const char *)bytes->next, bytes->left) : 0;
	const uint8_t *chars = cursor_bytes(bytes, length + 1);

	return chars ? (const char *)chars : "";
}

/* A format starts with the lines "name: sched_switch" and "ID: 316". */
static bool identify(struct tracing_format *format)
{
	struct slice rest = format->text, id;

	if (!rest.length || !slice_split(&rest, "\n", &format->name) ||
	    !slice_skip(&format->name, "name: ") || !slice_split(&rest, "\n", &id) ||
	    !slice_skip(&id, "ID: "))
		return false;

	AUTO(error) *not_a_number = slice_to_u64(id, 10, &format->id);

	return !not_a_number;
}

static struct error *read_system(struct cursor *bytes, const char *system,
				 struct tracing_formats *formats)
{
	for (size_t left = cursor_count(bytes, cursor_u32(bytes), sizeof(uint64_t)); left; left--) {
		struct tracing_format format = { .system = system,
						 .text = cursor_text(bytes, cursor_u64(bytes)) };

		if (identify(&format))
			TRY(vector_push(formats, format));
	}
	return NULL;
}

static int compare_ids(const void *a, const void *b)
{
	return COMPARE(((const struct tracing_format *)a)->id,
		       ((const struct tracing_format *)b)->id);
}

struct error *tracing_formats_decode(struct slice data, struct tracing_formats *formats)
{
	if (!data.length || !slice_skip(&data, TRACING_MAGIC))
		return NULL;

	struct cursor bytes = cursor_over(data.chars, data.length, false);

	read_string(&bytes); /* the version */
	formats->is_big_endian = bytes.swapped = cursor_u8(&bytes);
	formats->long_size = cursor_u8(&bytes);
	cursor_u32(&bytes); /* the page size */
	/* The headers of a page and of an event in ftrace's ring. */
	for (int header = 0; header < 2; header++) {
		read_string(&bytes);
		cursor_bytes(&bytes, cursor_u64(&bytes));
	}
	TRY(read_system(&bytes, "ftrace", formats));
	for (size_t left = cursor_count(&bytes, cursor_u32(&bytes), sizeof(uint32_t)); left; left--)
		TRY(read_system(&bytes, read_string(&bytes), formats));
	cursor_bytes(&bytes, cursor_u32(&bytes)); /* kallsyms, which recorders leave empty */
	formats->kernel_strings = cursor_text(&bytes, cursor_u32(&bytes));
	vector_sort(formats, compare_ids);
	return NULL;
}

const struct tracing_format *tracing_formats_find(const struct tracing_formats *formats,
						  uint64_t id)
{
	const struct tracing_format wanted = { .id = id };

	return formats->count ? bsearch(&wanted, formats->items, formats->count, sizeof(wanted),
					compare_ids)
			      : NULL;
}
