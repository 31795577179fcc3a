#include "unwind/walk.h"

enum {
	WORD = sizeof(uint64_t),
	RECORD_SIZE = 2 * WORD,
	/* Farther than these from the stack pointer, an address is not on the same stack. */
	LARGEST_SIGNAL_FRAME = 16 * KIB,
	LARGEST_FRAME = 256 * KIB,
};

/* What a step comes to, if it is not the stack's end. */
#define GO_ON STACK_ENDS
#define START_OVER (STACK_ENDS + 1)

struct walk {
	struct rulebook *book;
	const struct convention *convention;
	uint32_t space;
	struct stack_copy copy;
	enum stack_end when_exhausted;

	/* The current frame. */
	uint64_t place, pc, sp, fp, link;
	union rule rule;
	bool made_no_call;   /* it was sampled or interrupted, and `link` holds its register */
	bool came_by_record; /* a frame pointer led here */
};

static inline enum stack_end step_by_rule(struct walk *walk)
{
	const union rule rule = walk->rule;
	const uint64_t base = rule.kind == RULE_FROM_STACK_POINTER ? walk->sp : walk->fp;
	const uint64_t cfa = base + (uint64_t)rule.size * WORD;

	if (unlikely(cfa <= walk->sp) && (cfa < walk->sp || !walk->made_no_call))
		return STACK_ASTRAY;
	if (likely(rule.return_slot)) {
		if (!stack_copy_read(&walk->copy, cfa - (uint64_t)rule.return_slot * WORD,
				     &walk->pc))
			return walk->when_exhausted;
	} else if (walk->made_no_call) {
		walk->pc = walk->link;
	} else {
		return STACK_ASTRAY;
	}
	/* A slot that lies below the copy has been popped, and the register has its value again. */
	if (rule.frame_slot)
		stack_copy_read(&walk->copy, cfa - (uint64_t)rule.frame_slot * WORD, &walk->fp);
	walk->sp = cfa;
	walk->made_no_call = walk->came_by_record = false;
	return GO_ON;
}

static inline enum stack_end end_for_lack_of_info(union rule rule)
{
	return rule.kind == RULE_NO_FILE ? STACK_FILE_MISSING : STACK_NO_UNWIND_INFO;
}

static inline enum stack_end step_by_record(struct walk *walk)
{
	const uint64_t record = walk->fp;

	if (!record && walk->came_by_record)
		return STACK_WHOLE;
	if (record % WORD || record - walk->sp > LARGEST_FRAME)
		return end_for_lack_of_info(walk->rule);
	if (!stack_copy_read(&walk->copy, record, &walk->fp) ||
	    !stack_copy_read(&walk->copy, record + WORD, &walk->pc))
		return walk->came_by_record ? walk->when_exhausted
					    : end_for_lack_of_info(walk->rule);
	walk->sp = record + RECORD_SIZE;
	walk->made_no_call = false;
	walk->came_by_record = true;
	return GO_ON;
}

static inline bool is_stack_pointer_guessed(const struct walk *walk)
{
	return walk->came_by_record && !walk->convention->record_is_at_top;
}

/* A frame's own record, which the frame pointer leads to, shows where the frame is. */
static void correct_stack_pointer(const struct walk *walk, const struct cfi_row *row,
				  struct frame_registers *frame)
{
	const uint8_t sp = walk->convention->stack_pointer;
	const int32_t record = row_record_offset(walk->convention, row);

	if (record && row->cfa.kind == CFI_IS_REGISTER && row->cfa.base == sp)
		frame->values[sp] = walk->fp - (uint64_t)record - (uint64_t)row->cfa.offset;
}

static inline void take_registers(struct walk *walk, const struct frame_registers *frame)
{
	const struct convention *convention = walk->convention;

	walk->pc = frame->values[convention->program_counter];
	walk->sp = frame->values[convention->stack_pointer];
	walk->fp = frame->values[convention->frame_pointer];
	walk->link = frame->values[convention->return_column];
}

static enum stack_end step_by_row(struct walk *walk, struct frame_registers *frame)
{
	const struct convention *convention = walk->convention;
	struct cfi_row storage;
	const struct cfi_row *row = rulebook_row(walk->book, walk->space, walk->place, &storage);
	const uint64_t old_sp = walk->sp;

	if (walk->came_by_record) {
		frame->known = BIT(convention->stack_pointer) | BIT(convention->frame_pointer);
		frame->values[convention->stack_pointer] = walk->sp;
		frame->values[convention->frame_pointer] = walk->fp;
	}
	if (is_stack_pointer_guessed(walk))
		correct_stack_pointer(walk, row, frame);
	if (row->is_signal_frame)
		walk->place = walk->pc; /* it was not called from the byte before */

	const enum step outcome = frame_step(frame, convention, row, &walk->copy);

	if (outcome == STEP_FAILED && walk->when_exhausted != STACK_ALTERNATE)
		return STACK_ASTRAY;
	if (outcome != STEP_TAKEN)
		return walk->when_exhausted;
	take_registers(walk, frame);
	if (row->is_signal_frame && walk->sp - old_sp > LARGEST_SIGNAL_FRAME)
		walk->when_exhausted = STACK_ALTERNATE;
	else if (!row->is_signal_frame && walk->sp <= old_sp - walk->made_no_call)
		return STACK_ASTRAY;
	walk->made_no_call = row->is_signal_frame;
	walk->came_by_record = false;
	return GO_ON;
}

/* `frame` is null in a walk that follows only three registers. */
static inline enum stack_end step(struct walk *walk, struct frame_registers *frame)
{
	if (likely(walk->rule.kind <= RULE_FROM_FRAME_POINTER && !frame &&
		   !is_stack_pointer_guessed(walk)))
		return step_by_rule(walk);
	if (walk->rule.kind <= RULE_NEEDS_ROW)
		return frame ? step_by_row(walk, frame) : START_OVER;
	if (walk->rule.kind != RULE_OUTERMOST)
		return step_by_record(walk);
	walk->place += walk->rule.size;
	return STACK_WHOLE;
}

static inline void look_up(struct walk *walk)
{
	walk->place = walk->pc - !walk->made_no_call;
	walk->rule = rulebook_rule(walk->book, walk->space, walk->place);
}

/* A signal at address 0 comes of a call through a null pointer, which did nothing but call. */
static enum stack_end undo_null_call(struct walk *walk, struct frame_registers *frame)
{
	const struct convention *convention = walk->convention;

	walk->pc = walk->link;
	if (convention_pushes_returns(convention)) {
		if (!stack_copy_read(&walk->copy, walk->sp, &walk->pc))
			return walk->when_exhausted;
		walk->sp += WORD;
	}
	frame->values[convention->program_counter] = walk->pc;
	frame->values[convention->stack_pointer] = walk->sp;
	walk->made_no_call = false;
	return walk->pc ? GO_ON : STACK_ASTRAY;
}

/* Finds the rule of the frame that a step has led to. */
static inline enum stack_end arrive(struct walk *walk, struct frame_registers *frame)
{
	const union rule callee = walk->rule;

	/* Only a walk with all the registers gets past a signal frame. */
	if (frame && unlikely(walk->made_no_call && !walk->pc)) {
		const enum stack_end end = undo_null_call(walk, frame);

		if (end != GO_ON)
			return end;
	}
	look_up(walk);
	if (likely(walk->rule.kind != RULE_NOT_CODE))
		return GO_ON;
	walk->pc = rulebook_strip(walk->book, walk->space, walk->pc);
	look_up(walk);
	if (walk->rule.kind != RULE_NOT_CODE)
		return GO_ON;
	if (walk->came_by_record)
		return end_for_lack_of_info(callee);
	/* Go and some coroutine libraries end their stacks with a return address of 0. */
	return walk->pc ? STACK_ASTRAY : STACK_WHOLE;
}

/* Compiled once for each kind of walk. */
static inline __attribute__((always_inline)) enum stack_end follow(struct rulebook *book,
								   const struct walk_input *input,
								   struct frame_registers *frame,
								   uint64_t *places, size_t *count)
{
	struct walk walk = { book, book->convention, input->space,
			     .when_exhausted = input->when_exhausted, .made_no_call = true };
	const size_t most = walk_most_frames(input);
	enum stack_end end;
	size_t depth = 0;

	take_registers(&walk, &input->leaf);
	walk.copy = (struct stack_copy){ input->stack, walk.sp };
	look_up(&walk);
	do {
		end = step(&walk, frame);
		places[depth++] = walk.place;
		if (likely(end == GO_ON))
			end = likely(depth < most) ? arrive(&walk, frame) : STACK_ASTRAY;
	} while (likely(end == GO_ON));
	*count = depth;
	return end;
}

enum stack_end walk_stack(struct rulebook *book, const struct walk_input *input, uint64_t *places,
			  size_t *count)
{
	const enum stack_end end = follow(book, input, NULL, places, count);

	if (likely(end != START_OVER))
		return end;

	struct frame_registers frame = input->leaf;

	return follow(book, input, &frame, places, count);
}
