#include "views/script_code.h"

#define HAS(field) (fields & BIT(field))
#define MOST_TEXT (64 * MIB)

/* A place has a text for each of its inlined calls, and each text starts with this. */
struct text_header {
	uint32_t length;
	uint32_t is_inlined; /* so that another follows */
};

/* perf shows a module as "[ext4]", unless it knows the path from the header. */
static const char *dso_name(const struct machine *machine, const struct object *object)
{
	if (!object)
		return "[unknown]";
	if (object_kind(object) == OBJECT_MODULE && !machine_lists(machine, object))
		return object_short_name(object);
	return object_path(object);
}

static struct frame frame_at(struct location at, bool is_return, uint64_t fields)
{
	struct frame frame = { .at = at, .is_return = is_return };

	if (HAS(FIELD_SYM))
		describe_symbol(&frame);
	return frame;
}

static void add_names(struct text *out, const struct machine *machine, uint64_t fields,
		      const struct frame *frame)
{
	if (HAS(FIELD_SYM)) {
		const char *name = frame_name(frame);

		text_add_char(out, ' ');
		text_add_name(out, name ? name : "[unknown]", 0);
		if (frame->match.symbol && HAS(FIELD_SYMOFF)) {
			text_add(out, "+0x");
			text_add_hex(out, frame->match.offset, 0);
		}
	}
	if (HAS(FIELD_DSO) && !frame->inlined_name) {
		text_add(out, " (");
		text_add_name(out, dso_name(machine, frame->at.object), 0);
		if (frame->at.object && HAS(FIELD_DSOFF)) {
			text_add(out, "+0x");
			text_add_hex(out, frame->at.offset, 0);
		}
		text_add_char(out, ')');
	}
}

void code_add_names(struct text *out, const struct machine *machine, uint64_t fields,
		    struct location at)
{
	const struct frame frame = frame_at(at, false, fields);

	add_names(out, machine, fields, &frame);
}

static void store_text(struct code_printer *printer, uint64_t fields, const struct frame *frame,
		       bool in_callchain)
{
	struct text *texts = &printer->texts;
	const size_t start = texts->length;
	struct text_header header = { .is_inlined = frame->inlined_name != NULL };

	text_add_bytes(texts, &header, sizeof(header));
	add_names(texts, printer->machine, fields, frame);
	if (HAS(FIELD_SRCLINE) && frame->at.object) {
		text_add(texts, "\n  ");
		frame_add_line(texts, &(struct frame){ .at = frame->at,
						       .file = frame->file,
						       .line = frame->line });
	}
	text_add(texts, frame->inlined_name ? " (inlined)" : "");
	text_add(texts, in_callchain ? "\n" : "");
	header.length = (uint32_t)(texts->length - start - sizeof(header));
	if (!texts->failed)
		memcpy(texts->chars + start, &header, sizeof(header));
}

static struct error *learn_place(struct code_printer *printer, uint64_t fields,
				 struct code_address code, bool in_callchain, uint32_t *place)
{
	struct frame frame = frame_at(machine_locate(printer->machine, code.space, code.address),
				      code.is_return, fields);

	*place = (uint32_t)printer->texts.length;

	printer->describer.finds_lines = HAS(FIELD_SRCLINE);
	printer->describer.full_paths = printer->options->full_source_paths;
	printer->calls.count = 0;
	if (in_callchain && printer->options->inlines)
		TRY(describe_inlined_calls(&printer->describer, &frame, &printer->calls));
	if (!printer->calls.count) {
		TRY(describe_line(&printer->describer, &frame));
		TRY(vector_push(&printer->calls, frame));
	}
	vector_for_each(call, &printer->calls)
		store_text(printer, fields, call, in_callchain);
	return text_status(&printer->texts);
}

static inline void drop_stale_texts(struct code_printer *printer)
{
	const uint64_t late_ids = printer->machine->path_ids.late_ids;

	if (unlikely(printer->texts.length > MOST_TEXT || printer->late_ids != late_ids)) {
		printer->texts.length = 0;
		printer->late_ids = late_ids;
		locator_forget(&printer->locator);
	}
}

static inline struct error *add_place(struct code_printer *printer, struct text *out,
				      uint64_t fields, struct code_address code, bool in_callchain)
{
	const uint32_t naming = fields >> FIELD_SYM & (BIT(FIELD_SRCLINE - FIELD_SYM + 1) - 1);
	const struct code_key key =
		locator_key(&printer->locator, printer->machine, code.space, code.address,
			    naming << 2 | (uint32_t)in_callchain << 1 | code.is_return);
	struct text_header header;
	uint32_t place;

	if (unlikely(!locator_recall(&printer->locator, key, &place))) {
		TRY(learn_place(printer, fields, code, in_callchain, &place));
		TRY(locator_remember(&printer->locator, key, place));
	}
	for (const char *text = printer->texts.chars + place;; text += header.length) {
		memcpy(&header, text, sizeof(header));
		text += sizeof(header);
		if (unlikely(!text_reserve(out, 1 + HEX_WORD_WIDTH + header.length)))
			return text_status(out);

		char *end = out->chars + out->length;

		out->length += 1 + HEX_WORD_WIDTH + header.length;
		end[0] = in_callchain ? '\t' : ' ';
		format_hex_word(end + 1, code.address);
		memcpy(end + 1 + HEX_WORD_WIDTH, text, header.length);
		if (likely(!header.is_inlined))
			return NULL;
	}
}

struct error *code_add_address(struct code_printer *printer, struct text *out, uint64_t fields,
			       struct code_address code)
{
	drop_stale_texts(printer);
	return add_place(printer, out, fields, code, false);
}

struct error *code_add_callchain(struct code_printer *printer, struct text *out, uint64_t fields,
				 struct chain_walk walk)
{
	drop_stale_texts(printer);
	text_add_char(out, '\n');
	for (uint32_t left = printer->options->max_stack; left && chain_walk_next(&walk); left--)
		TRY(add_place(printer, out, fields, walk.frame, true));
	return NULL;
}

void code_printer_deinit(struct code_printer *printer)
{
	describer_deinit(&printer->describer);
	vector_deinit(&printer->calls);
	text_deinit(&printer->texts);
	locator_forget(&printer->locator);
}
