#include "unwind/frame.h"

#include "unwind/expression.h"

_Static_assert((int)CONVENTION_REGISTERS <= (int)CFI_REGISTERS, "rows must cover every register");

bool frame_from_sample(struct frame_registers *frame, const struct convention *convention,
		       const struct registers *sampled)
{
	size_t places[64], count = 0;

	for (uint64_t mask = sampled->mask; mask; mask &= mask - 1)
		places[__builtin_ctzll(mask)] = count++;
	*frame = (struct frame_registers){ 0 };
	for (uint8_t number = 0; number < convention->register_count; number++) {
		const uint8_t bit = convention->sample_bits[number];

		if (sampled->mask & BIT(bit)) {
			frame->known |= BIT(number);
			frame->values[number] = words_at(sampled->values, places[bit]);
		}
	}
	return frame_knows(frame, convention->program_counter) &&
	       frame_knows(frame, convention->stack_pointer);
}

static enum step read_register(const struct frame_registers *frame, uint8_t number, int32_t offset,
			       uint64_t *value)
{
	if (!frame_knows(frame, number))
		return STEP_FAILED;
	*value = frame->values[number] + (uint64_t)offset;
	return STEP_TAKEN;
}

/* The value, or for a register that was saved, where. `cfa` is null for the CFA's own rule. */
static enum step evaluate(const struct frame_registers *frame, const struct cfi_rule *rule,
			  const uint64_t *cfa, const struct stack_copy *copy, uint64_t *value)
{
	if (rule->kind == CFI_IS_REGISTER)
		return read_register(frame, rule->base, rule->offset, value);
	if (rule->kind == CFI_IS_EXPRESSION || rule->kind == CFI_SAVED_AT_EXPRESSION)
		return cfi_expression_run(rule, frame, copy, cfa, value);
	if (rule->kind == CFI_UNDEFINED || !cfa)
		return STEP_FAILED;
	*value = *cfa + (uint64_t)rule->offset;
	return STEP_TAKEN;
}

/*
 * Compilers do not tell when an epilogue has popped a register. But its slot is then below the
 * stack pointer or, if it is reckoned from a frame pointer that was popped too, above the frame.
 */
static bool was_restored(const struct cfi_row *row, uint8_t number, uint64_t slot, uint64_t cfa,
			 const struct stack_copy *copy)
{
	if (number == row->return_column || row->is_signal_frame)
		return false;
	return slot < copy->start ||
	       (slot >= cfa && row->registers[number].kind == CFI_SAVED_AT_EXPRESSION);
}

static enum step recover(const struct frame_registers *frame, const struct cfi_row *row,
			 uint8_t number, uint64_t cfa, const struct stack_copy *copy,
			 uint64_t *value)
{
	const struct cfi_rule *rule = &row->registers[number];

	if (rule->kind == CFI_UNCHANGED)
		return read_register(frame, number, 0, value);

	const enum step outcome = evaluate(frame, rule, &cfa, copy, value);

	if (outcome != STEP_TAKEN ||
	    (rule->kind != CFI_SAVED_AT_OFFSET && rule->kind != CFI_SAVED_AT_EXPRESSION))
		return outcome;
	if (was_restored(row, number, *value, cfa, copy))
		return read_register(frame, number, 0, value);
	return stack_copy_read(copy, *value, value) ? STEP_TAKEN : stack_copy_miss(copy, *value);
}

enum step frame_step(struct frame_registers *frame, const struct convention *convention,
		     const struct cfi_row *row, const struct stack_copy *copy)
{
	const uint8_t sp = convention->stack_pointer, pc = convention->program_counter;
	struct frame_registers caller = { .known = BIT(pc) };
	uint64_t cfa = 0, return_address = 0;
	enum step outcome = evaluate(frame, &row->cfa, NULL, copy, &cfa);

	if (outcome == STEP_TAKEN)
		outcome = recover(frame, row, row->return_column, cfa, copy, &return_address);
	if (outcome != STEP_TAKEN)
		return outcome;
	for (uint8_t number = 0; number < convention->register_count; number++)
		if (recover(frame, row, number, cfa, copy, &caller.values[number]) == STEP_TAKEN)
			caller.known |= BIT(number);
	if (row->registers[sp].kind == CFI_UNCHANGED)
		caller.values[sp] = cfa;
	caller.values[pc] = return_address;
	*frame = caller;
	return frame_knows(frame, sp) ? STEP_TAKEN : STEP_FAILED;
}
