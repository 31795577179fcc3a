#include "object/cfi_program.h"

#include <dwarf.h>

#include "base/leb128.h"

enum {
	OPERAND_BITS = 0x3f, /* three instructions have their first operand in the opcode */
	MOST_REMEMBERED = 8, /* compilers need one */
};

struct program {
	const struct cfi_section *section;
	const struct cfi_common *common;
	struct cursor bytes; /* its overrun stands for any damage */
	uint64_t location;
	struct cfi_row *row;
	struct cfi_row initial, remembered[MOST_REMEMBERED];
	size_t depth;
};

static uint64_t next_number(struct program *program)
{
	return cursor_uleb128(&program->bytes);
}

static uint8_t next_base(struct program *program)
{
	const uint64_t number = next_number(program);

	return (uint8_t)MIN(number, UINT8_MAX);
}

static int32_t check_offset(struct program *program, uint64_t offset)
{
	program->bytes.overrun |= (int64_t)offset != (int32_t)offset;
	return (int32_t)offset;
}

static int32_t next_factored(struct program *program, bool is_signed)
{
	return check_offset(program, cursor_leb128(&program->bytes, is_signed) *
					     program->common->data_factor);
}

static struct cfi_rule next_offset_rule(struct program *program, uint8_t kind, bool is_signed)
{
	return (struct cfi_rule){ .kind = kind, .offset = next_factored(program, is_signed) };
}

static struct cfi_rule next_expression(struct program *program, uint8_t kind)
{
	const struct cursor bytes = cursor_take(&program->bytes, next_number(program));

	return (struct cfi_rule){ bytes.next, .expression_size = (uint32_t)bytes.left,
				  .kind = kind };
}

/* For the instructions that name a register and then give its rule. */
static struct cfi_rule next_rule(struct program *program, uint8_t opcode, uint64_t number)
{
	switch (opcode) {
	case DW_CFA_same_value:
		return (struct cfi_rule){ .kind = CFI_UNCHANGED };
	case DW_CFA_undefined:
		return (struct cfi_rule){ .kind = CFI_UNDEFINED };
	case DW_CFA_restore_extended:
		return program->initial.registers[number < CFI_REGISTERS ? number : 0];
	case DW_CFA_offset_extended:
	case DW_CFA_offset_extended_sf:
		return next_offset_rule(program, CFI_SAVED_AT_OFFSET,
					opcode == DW_CFA_offset_extended_sf);
	case DW_CFA_val_offset:
	case DW_CFA_val_offset_sf:
		return next_offset_rule(program, CFI_IS_OFFSET, opcode == DW_CFA_val_offset_sf);
	case DW_CFA_register:
		return (struct cfi_rule){ .kind = CFI_IS_REGISTER, .base = next_base(program) };
	case DW_CFA_expression:
		return next_expression(program, CFI_SAVED_AT_EXPRESSION);
	case DW_CFA_val_expression:
		return next_expression(program, CFI_IS_EXPRESSION);
	default:
		program->bytes.overrun = true;
		return (struct cfi_rule){ 0 };
	}
}

static void change_register(struct program *program, uint8_t opcode, uint64_t number)
{
	const struct cfi_rule rule = next_rule(program, opcode, number);

	if (number < CFI_REGISTERS)
		program->row->registers[number] = rule;
}

static void change_cfa(struct program *program, uint8_t opcode)
{
	struct cfi_rule *cfa = &program->row->cfa;

	if (cfa->kind != CFI_IS_REGISTER)
		*cfa = (struct cfi_rule){ .kind = CFI_IS_REGISTER, .base = UINT8_MAX };
	if (opcode != DW_CFA_def_cfa_offset && opcode != DW_CFA_def_cfa_offset_sf)
		cfa->base = next_base(program);
	if (opcode == DW_CFA_def_cfa || opcode == DW_CFA_def_cfa_offset)
		cfa->offset = check_offset(program, next_number(program));
	else if (opcode != DW_CFA_def_cfa_register)
		cfa->offset = next_factored(program, true);
}

static void remember_or_restore(struct program *program, bool remembers)
{
	if (program->depth == (remembers ? MOST_REMEMBERED : 0))
		program->bytes.overrun = true;
	else if (remembers)
		program->remembered[program->depth++] = *program->row;
	else
		*program->row = program->remembered[--program->depth];
}

static void advance(struct program *program, uint64_t steps)
{
	program->location += steps * program->common->code_factor;
}

static void run_extended(struct program *program, uint8_t opcode)
{
	switch (opcode) {
	case DW_CFA_nop:
	case DW_CFA_AARCH64_negate_ra_state: /* signatures are stripped from every address */
		return;
	case DW_CFA_GNU_args_size:
		next_number(program);
		return;
	case DW_CFA_set_loc:
		program->location = cfi_read_pointer(program->section, &program->bytes,
						     program->common->pointer_encoding);
		return;
	case DW_CFA_advance_loc1:
		advance(program, cursor_u8(&program->bytes));
		return;
	case DW_CFA_advance_loc2:
		advance(program, cursor_u16(&program->bytes));
		return;
	case DW_CFA_advance_loc4:
		advance(program, cursor_u32(&program->bytes));
		return;
	case DW_CFA_remember_state:
	case DW_CFA_restore_state:
		remember_or_restore(program, opcode == DW_CFA_remember_state);
		return;
	case DW_CFA_def_cfa:
	case DW_CFA_def_cfa_sf:
	case DW_CFA_def_cfa_register:
	case DW_CFA_def_cfa_offset:
	case DW_CFA_def_cfa_offset_sf:
		change_cfa(program, opcode);
		return;
	case DW_CFA_def_cfa_expression:
		program->row->cfa = next_expression(program, CFI_IS_EXPRESSION);
		return;
	default:
		change_register(program, opcode, next_number(program));
	}
}

static bool run_up_to(struct program *program, struct cursor instructions, uint64_t address)
{
	program->bytes = instructions;
	while (program->bytes.left && !program->bytes.overrun && program->location <= address) {
		const uint8_t opcode = cursor_u8(&program->bytes), operand = opcode & OPERAND_BITS;

		if (opcode >= DW_CFA_restore)
			change_register(program, DW_CFA_restore_extended, operand);
		else if (opcode >= DW_CFA_offset)
			change_register(program, DW_CFA_offset_extended, operand);
		else if (opcode >= DW_CFA_advance_loc)
			advance(program, operand);
		else
			run_extended(program, opcode);
	}
	return !program->bytes.overrun;
}

bool cfi_program_run(const struct cfi_section *section, const struct cfi_description *description,
		     uint64_t address, struct cfi_row *row)
{
	const struct cfi_common *common = &description->common;
	struct program program = { section, common, .location = description->start, .row = row };

	*row = (struct cfi_row){ .return_column = (uint8_t)common->return_column,
				 .is_signal_frame = common->is_signal_frame };
	if (common->return_column >= CFI_REGISTERS ||
	    !run_up_to(&program, common->instructions, address))
		return false;
	program.initial = *row;
	return run_up_to(&program, description->instructions, address) &&
	       row->cfa.kind != CFI_UNCHANGED;
}
