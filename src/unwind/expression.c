#include "unwind/expression.h"

#include <dwarf.h>

#include "base/leb128.h"

enum {
	STACK_DEPTH = 32,
	MOST_OPERATIONS = 256, /* an expression can loop */
};

struct evaluation {
	const struct frame_registers *frame;
	const struct stack_copy *copy;
	struct cursor whole, bytes; /* an overrun of the latter stands for any failure */
	bool left_copy;
	uint64_t stack[STACK_DEPTH];
	size_t depth;
};

static uint64_t fail(struct evaluation *state)
{
	state->bytes.overrun = true;
	return 0;
}

static void push(struct evaluation *state, uint64_t value)
{
	if (state->depth < STACK_DEPTH)
		state->stack[state->depth++] = value;
	else
		fail(state);
}

static uint64_t pop(struct evaluation *state)
{
	return state->depth ? state->stack[--state->depth] : fail(state);
}

static uint64_t peek(struct evaluation *state, size_t below_top)
{
	return below_top < state->depth ? state->stack[state->depth - 1 - below_top] : fail(state);
}

static uint64_t register_plus_offset(struct evaluation *state, uint64_t number)
{
	const uint64_t offset = (uint64_t)cursor_sleb128(&state->bytes);

	return frame_knows(state->frame, number) ? state->frame->values[number] + offset
						 : fail(state);
}

static uint64_t load(struct evaluation *state, uint8_t size)
{
	const uint64_t address = pop(state);
	uint64_t word;

	if (state->bytes.overrun || size > sizeof(word))
		return fail(state);
	if (stack_copy_read(state->copy, address, &word))
		return size < sizeof(word) ? word & (BIT(8 * size) - 1) : word;
	state->left_copy = stack_copy_miss(state->copy, address) == STEP_OFF_COPY;
	return fail(state);
}

static uint64_t combine(struct evaluation *state, uint8_t opcode)
{
	const uint64_t b = pop(state), a = pop(state);
	const int order = COMPARE((int64_t)a, (int64_t)b);

	switch (opcode) {
	case DW_OP_and:
		return a & b;
	case DW_OP_or:
		return a | b;
	case DW_OP_xor:
		return a ^ b;
	case DW_OP_plus:
		return a + b;
	case DW_OP_minus:
		return a - b;
	case DW_OP_mul:
		return a * b;
	case DW_OP_div:
		if (b == UINT64_MAX)
			return -a;
		return b ? (uint64_t)((int64_t)a / (int64_t)b) : fail(state);
	case DW_OP_mod:
		return b ? a % b : fail(state);
	case DW_OP_shl:
		return b < 64 ? a << b : 0;
	case DW_OP_shr:
		return b < 64 ? a >> b : 0;
	case DW_OP_shra:
		return (uint64_t)((int64_t)a >> MIN(b, 63));
	case DW_OP_eq:
		return order == 0;
	case DW_OP_ne:
		return order != 0;
	case DW_OP_lt:
		return order < 0;
	case DW_OP_le:
		return order <= 0;
	case DW_OP_gt:
		return order > 0;
	case DW_OP_ge:
		return order >= 0;
	default:
		return fail(state);
	}
}

/* For the operations that push one value. */
static uint64_t compute(struct evaluation *state, uint8_t opcode)
{
	struct cursor *bytes = &state->bytes;

	switch (opcode) {
	case DW_OP_lit0 ... DW_OP_lit31:
		return (uint64_t)opcode - DW_OP_lit0;
	case DW_OP_breg0 ... DW_OP_breg31:
		return register_plus_offset(state, (uint64_t)opcode - DW_OP_breg0);
	case DW_OP_bregx:
		return register_plus_offset(state, cursor_uleb128(bytes));
	case DW_OP_const1u:
		return cursor_u8(bytes);
	case DW_OP_const1s:
		return (uint64_t)(int8_t)cursor_u8(bytes);
	case DW_OP_const2u:
		return cursor_u16(bytes);
	case DW_OP_const2s:
		return (uint64_t)(int16_t)cursor_u16(bytes);
	case DW_OP_const4u:
		return cursor_u32(bytes);
	case DW_OP_const4s:
		return (uint64_t)(int32_t)cursor_u32(bytes);
	case DW_OP_const8u:
	case DW_OP_const8s:
		return cursor_u64(bytes);
	case DW_OP_constu:
	case DW_OP_consts:
		return cursor_leb128(bytes, opcode == DW_OP_consts);
	case DW_OP_dup:
	case DW_OP_over:
		return peek(state, opcode == DW_OP_over);
	case DW_OP_pick:
		return peek(state, cursor_u8(bytes));
	case DW_OP_deref:
		return load(state, sizeof(uint64_t));
	case DW_OP_deref_size:
		return load(state, cursor_u8(bytes));
	case DW_OP_abs:
		return (int64_t)peek(state, 0) < 0 ? -pop(state) : pop(state);
	case DW_OP_neg:
		return -pop(state);
	case DW_OP_not:
		return ~pop(state);
	case DW_OP_plus_uconst:
		return pop(state) + cursor_uleb128(bytes);
	default:
		return combine(state, opcode);
	}
}

/* Moves the top value down, below the next `count`. */
static void sink_top(struct evaluation *state, size_t count)
{
	const uint64_t top = peek(state, 0);

	if (state->depth <= count) {
		fail(state);
		return;
	}

	uint64_t *place = &state->stack[state->depth - 1 - count];

	memmove(place + 1, place, count * sizeof(*place));
	*place = top;
}

static void jump(struct evaluation *state, bool is_taken)
{
	const int16_t distance = (int16_t)cursor_u16(&state->bytes);
	const size_t target = state->whole.left - state->bytes.left + (size_t)distance;

	if (!is_taken || state->bytes.overrun)
		return;
	state->bytes = state->whole;
	cursor_bytes(&state->bytes, target);
}

static void operate(struct evaluation *state, uint8_t opcode)
{
	if (opcode == DW_OP_drop)
		pop(state);
	else if (opcode == DW_OP_swap || opcode == DW_OP_rot)
		sink_top(state, opcode == DW_OP_swap ? 1 : 2);
	else if (opcode == DW_OP_skip || opcode == DW_OP_bra)
		jump(state, opcode == DW_OP_skip || pop(state));
	else if (opcode != DW_OP_nop)
		push(state, compute(state, opcode));
}

enum step cfi_expression_run(const struct cfi_rule *rule, const struct frame_registers *frame,
			     const struct stack_copy *copy, const uint64_t *first, uint64_t *result)
{
	const struct cursor bytes = cursor_over(rule->expression, rule->expression_size, false);
	struct evaluation state = { frame, copy, bytes, .bytes = bytes };

	if (first)
		push(&state, *first);
	for (int left = MOST_OPERATIONS; left && state.bytes.left && !state.bytes.overrun; left--)
		operate(&state, cursor_u8(&state.bytes));
	*result = pop(&state);
	if (state.left_copy)
		return STEP_OFF_COPY;
	return state.bytes.overrun || state.bytes.left ? STEP_FAILED : STEP_TAKEN;
}
