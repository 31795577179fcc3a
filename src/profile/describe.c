#include "profile/describe.h"

/* A call's line is not that of the address after it, which may even be in another function. */
static uint64_t instruction_offset(const struct frame *frame)
{
	return frame->at.offset - frame->is_return;
}

/* The kernel has symbols for the padding before its functions. */
static bool can_hold_a_call(struct object *object, const struct symbol *symbol)
{
	return symbol && !(object_kind(object) != OBJECT_FILE &&
			   starts_with(symbol_name(object, symbol), "__pfx_"));
}

void describe_symbol(struct frame *frame)
{
	struct object *object = frame->at.object;

	if (!object)
		return;
	frame->match = object_find_symbol(object, frame->at.offset);
	if (!frame->is_return || frame->match.offset)
		return;

	/*
	 * Either the call was its function's last instruction, or no call led here, as at a signal
	 * trampoline or at an interrupted first instruction.
	 */
	const struct symbol_match before = object_find_symbol(object, instruction_offset(frame));

	if (can_hold_a_call(object, before.symbol))
		frame->match = (struct symbol_match){ before.symbol, before.offset + 1 };
	else if (frame->match.symbol)
		frame->is_return = false;
}

static void set_line(const struct describer *describer, struct frame *frame,
		     struct source_line line)
{
	const bool is_known = describer->finds_lines && line.file;

	frame->file = !is_known		      ? NULL
		      : describer->full_paths ? line.file->path
					      : line.file->base_name;
	frame->line = is_known ? line.number : 0;
}

struct error *describe_line(const struct describer *describer, struct frame *frame)
{
	struct source_line line = { 0 };

	if (describer->finds_lines && frame->at.object)
		TRY(object_find_line(frame->at.object, instruction_offset(frame), &line));
	set_line(describer, frame, line);
	return NULL;
}

struct error *describe_inlined_calls(struct describer *describer, const struct frame *frame,
				     struct frames *calls)
{
	const struct source_frames *found = &describer->scratch;

	if (!frame->at.object)
		return NULL;
	TRY(object_find_frames(frame->at.object, instruction_offset(frame), &describer->scratch));
	for (size_t i = 0; found->count > 1 && i < found->count; i++) {
		struct frame call = *frame;

		call.inlined_name = i + 1 < found->count ? found->items[i].function : NULL;
		if (i)
			call.step = (struct step){ 0 }; /* the innermost has told it */
		set_line(describer, &call, found->items[i].line);
		TRY(vector_push(calls, call));
	}
	return NULL;
}

struct error *describe_fully(struct describer *describer, struct frame *frame, bool inlines,
			     struct frames *calls)
{
	describe_symbol(frame);
	calls->count = 0;
	if (inlines)
		TRY(describe_inlined_calls(describer, frame, calls));
	if (calls->count)
		return NULL;
	TRY(describe_line(describer, frame));
	return vector_push(calls, *frame);
}

void describer_deinit(struct describer *describer)
{
	vector_deinit(&describer->scratch);
}
