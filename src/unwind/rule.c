#include "unwind/rule.h"

enum {
	WORD = sizeof(uint64_t),
};

static struct cfi_rule saved_at(int32_t offset)
{
	return (struct cfi_rule){ .kind = CFI_SAVED_AT_OFFSET, .offset = offset };
}

static struct cfi_rule above_stack_pointer(const struct convention *convention, uint32_t offset)
{
	return (struct cfi_rule){ .kind = CFI_IS_REGISTER,
				  .base = convention->stack_pointer,
				  .offset = (int32_t)offset };
}

/* For code that has done nothing since the call but push `depth` bytes. */
static struct cfi_row frameless_row(const struct convention *convention, uint32_t depth)
{
	const bool pushes = convention_pushes_returns(convention);
	struct cfi_row row = { .cfa = above_stack_pointer(convention, depth + (pushes ? WORD : 0)),
			       .return_column = convention->return_column };

	if (pushes)
		row.registers[row.return_column] = saved_at(-WORD);
	return row;
}

/* musl and the Arm kernels do not describe theirs. The byte before it stands for its "call". */
static bool is_signal_return(const struct signal_return *known, const struct code_view *code)
{
	const size_t first = code->at - MIN(code->at, known->code_size);
	const size_t end = MIN(code->at + 1 + known->code_size, code->section.left);

	return first < end &&
	       memmem(code->section.next + first, end - first, known->code, known->code_size);
}

static struct cfi_row signal_row(const struct convention *convention)
{
	const struct signal_return *layout = &convention->signal_return;
	struct cfi_row row = { .cfa = above_stack_pointer(convention, layout->registers_offset),
			       .return_column = convention->program_counter,
			       .is_signal_frame = true };

	for (int32_t i = 0; i < convention->register_count; i++)
		row.registers[layout->registers[i]] = saved_at(i * WORD);
	return row;
}

/* makecontext() plants the first byte of glibc's __start_context as a return address. */
static bool precedes_context_start(const struct convention *convention, struct location at)
{
	static const uint8_t endbr64[] = { 0xf3, 0x0f, 0x1e, 0xfa };
	static const uint8_t rbx_to_rsp[] = { 0x48, 0x89, 0xdc };
	struct code_view code = object_view_code(at.object, at.offset);
	struct cfi_row row;

	cursor_bytes(&code.section, code.at + 1);
	if (!convention_pushes_returns(convention) || code.section.overrun ||
	    code.section.left < sizeof(endbr64) + sizeof(rbx_to_rsp))
		return false;
	if (memcmp(code.section.next, endbr64, sizeof(endbr64)) == 0)
		cursor_bytes(&code.section, sizeof(endbr64));
	return memcmp(code.section.next, rbx_to_rsp, sizeof(rbx_to_rsp)) == 0 &&
	       object_find_cfi(at.object, at.offset + 1, &row);
}

static bool starts_function(struct location at)
{
	const struct symbol_match match = object_find_symbol(at.object, at.offset);

	return match.symbol && !match.offset;
}

/* Makes up a row for code that has none. Returns RULE_NEEDS_ROW if it could. */
static enum rule_kind infer_row(const struct convention *convention, struct location at,
				struct cfi_row *row)
{
	const struct code_view code = object_view_code(at.object, at.offset);

	if (is_signal_return(&convention->signal_return, &code)) {
		*row = signal_row(convention);
		return RULE_NEEDS_ROW;
	}
	switch (code.kind) {
	case CODE_NONE:
		return RULE_NOT_CODE;
	case CODE_JIT:
		return RULE_NO_INFO;
	case CODE_UNSEEN:
		return RULE_NO_FILE;
	case CODE_ENTRY:
		return RULE_OUTERMOST;
	case CODE_STUBS:
		*row = frameless_row(
			convention,
			convention->stub_depth(code.section.next, code.section.left, code.at));
		return RULE_NEEDS_ROW;
	case CODE_PLAIN:
		break;
	}
	*row = frameless_row(convention, 0);
	return starts_function(at) ? RULE_NEEDS_ROW : RULE_NO_INFO;
}

static bool to_words(int64_t bytes, int bits, uint32_t *words)
{
	*words = (uint32_t)(bytes / WORD);
	return bytes >= 0 && bytes % WORD == 0 && *words < BIT(bits);
}

static bool to_slot(const struct cfi_rule *rule, uint32_t *slot)
{
	*slot = 0;
	if (rule->kind != CFI_SAVED_AT_OFFSET)
		return rule->kind == CFI_UNCHANGED;
	return rule->offset && to_words(-(int64_t)rule->offset, RULE_SLOT_BITS, slot);
}

static union rule condense(const struct convention *convention, const struct cfi_row *row)
{
	const struct cfi_rule *cfa = &row->cfa, *rules = row->registers;
	const bool is_from_sp = cfa->base == convention->stack_pointer;
	uint32_t size, return_slot, frame_slot;

	if (rules[row->return_column].kind == CFI_UNDEFINED)
		return (union rule){ .kind = RULE_OUTERMOST };
	if (row->is_signal_frame || row->return_column != convention->return_column ||
	    cfa->kind != CFI_IS_REGISTER ||
	    (!is_from_sp && cfa->base != convention->frame_pointer) ||
	    rules[convention->stack_pointer].kind != CFI_UNCHANGED ||
	    !to_words(cfa->offset, RULE_SIZE_BITS, &size) ||
	    !to_slot(&rules[row->return_column], &return_slot) ||
	    !to_slot(&rules[convention->frame_pointer], &frame_slot))
		return (union rule){ .kind = RULE_NEEDS_ROW };
	return (union rule){ .kind = is_from_sp ? RULE_FROM_STACK_POINTER : RULE_FROM_FRAME_POINTER,
			     .size = size % BIT(RULE_SIZE_BITS),
			     .return_slot = return_slot % BIT(RULE_SLOT_BITS),
			     .frame_slot = frame_slot % BIT(RULE_SLOT_BITS) };
}

union rule rule_compile(const struct convention *convention, struct location at,
			struct cfi_row *row)
{
	if (!object_find_cfi(at.object, at.offset, row)) {
		const enum rule_kind kind = infer_row(convention, at, row);

		if (kind == RULE_NO_INFO && precedes_context_start(convention, at))
			return (union rule){ .kind = RULE_OUTERMOST, .size = 1 };
		if (kind != RULE_NEEDS_ROW)
			return (union rule){ .kind = kind & 7 };
	}
	return condense(convention, row);
}

int32_t row_record_offset(const struct convention *convention, const struct cfi_row *row)
{
	const struct cfi_rule *frame = &row->registers[convention->frame_pointer];
	const struct cfi_rule *link = &row->registers[row->return_column];

	if (frame->kind != CFI_SAVED_AT_OFFSET || link->kind != CFI_SAVED_AT_OFFSET)
		return 0;
	return (int64_t)link->offset - frame->offset == WORD ? frame->offset : 0;
}
