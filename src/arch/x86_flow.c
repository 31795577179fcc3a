#include "arch/x86_flow.h"

enum {
	LINUX_CODE_SEGMENT_32 = 0x23,
	LINUX_CODE_SEGMENT_64 = 0x33,

	OPCODE_LOOPNE = 0xe0,
	OPCODE_LOOPE,
	OPCODE_LOOP,
	OPCODE_JCXZ,
	OPCODE_POP_SS = 0x17,
	OPCODE_MOVE_TO_SEGMENT = 0x8e,
};

#define CARRY_FLAG BIT(0)
#define PARITY_FLAG BIT(2)
#define ZERO_FLAG BIT(6)
#define SIGN_FLAG BIT(7)
#define OVERFLOW_FLAG BIT(11)

size_t x86_word_size(const struct x86_registers *registers)
{
	if (registers->cs == LINUX_CODE_SEGMENT_64)
		return sizeof(uint64_t);
	return registers->cs == LINUX_CODE_SEGMENT_32 ? sizeof(uint32_t) : 0;
}

static uint64_t low_bits(size_t count)
{
	return count < 64 ? BIT(count) - 1 : UINT64_MAX;
}

/* Intel and AMD disagree on what a branch with a 16-bit operand does. */
static bool is_ordinary_branch(const ZydisDecodedInstruction *decoded)
{
	return (decoded->meta.branch_type == ZYDIS_BRANCH_TYPE_SHORT ||
		decoded->meta.branch_type == ZYDIS_BRANCH_TYPE_NEAR) &&
	       decoded->mnemonic != ZYDIS_MNEMONIC_XBEGIN &&
	       (!(decoded->attributes & ZYDIS_ATTRIB_HAS_OPERANDSIZE) || decoded->raw.rex.W) &&
	       (decoded->address_width >= 32 || decoded->raw.imm[0].is_relative);
}

/* After a load of the stack segment, the CPU lets the next instruction run without a trap. */
static bool defeats_traps(const ZydisDecodedInstruction *decoded)
{
	switch (decoded->mnemonic) {
	case ZYDIS_MNEMONIC_PUSHF:
	case ZYDIS_MNEMONIC_PUSHFD:
	case ZYDIS_MNEMONIC_PUSHFQ:
	case ZYDIS_MNEMONIC_POPF:
	case ZYDIS_MNEMONIC_POPFD:
	case ZYDIS_MNEMONIC_POPFQ:
	case ZYDIS_MNEMONIC_ENCLU:
	case ZYDIS_MNEMONIC_UIRET:
		return true;
	case ZYDIS_MNEMONIC_MOV:
	case ZYDIS_MNEMONIC_POP:
		return decoded->opcode == OPCODE_MOVE_TO_SEGMENT ||
		       decoded->opcode == OPCODE_POP_SS;
	default:
		return false;
	}
}

static enum x86_flow if_ordinary(const ZydisDecodedInstruction *decoded, enum x86_flow flow)
{
	return is_ordinary_branch(decoded) ? flow : X86_OPAQUE;
}

static enum x86_flow classify(const ZydisDecodedInstruction *decoded)
{
	const bool is_direct = decoded->raw.imm[0].is_relative;

	switch (decoded->meta.category) {
	case ZYDIS_CATEGORY_COND_BR:
		return if_ordinary(decoded, X86_CONDITIONAL);
	case ZYDIS_CATEGORY_UNCOND_BR:
		return if_ordinary(decoded, is_direct ? X86_JUMP : X86_INDIRECT_JUMP);
	case ZYDIS_CATEGORY_CALL:
		return if_ordinary(decoded, is_direct ? X86_CALL : X86_INDIRECT_CALL);
	case ZYDIS_CATEGORY_RET:
		return if_ordinary(decoded, X86_RETURN);
	case ZYDIS_CATEGORY_SYSCALL:
	case ZYDIS_CATEGORY_SYSRET:
	case ZYDIS_CATEGORY_INTERRUPT:
		return X86_OPAQUE;
	default:
		return defeats_traps(decoded) ? X86_OPAQUE : X86_STRAIGHT;
	}
}

struct x86_instruction x86_decode(const struct zydis *zydis, size_t word_size, const uint8_t *code,
				  size_t size, uint64_t address)
{
	const bool is_long = word_size == sizeof(uint64_t);
	struct x86_instruction instruction = { X86_OPAQUE, .address = address };
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	ZydisDecodedInstruction decoded;
	ZydisDecoder decoder;

	zydis->DecoderInit(&decoder,
			   is_long ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LONG_COMPAT_32,
			   is_long ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
	if (ZYAN_FAILED(zydis->DecoderDecodeInstruction(&decoder, NULL, code, size, &decoded)))
		return instruction;
	instruction.flow = classify(&decoded);
	instruction.target = instruction.next = address + decoded.length;
	if (decoded.raw.imm[0].is_relative)
		instruction.target =
			(instruction.next + decoded.raw.imm[0].value.u) & low_bits(8 * word_size);
	instruction.repeats = decoded.attributes & (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE |
						    ZYDIS_ATTRIB_HAS_REPNE);
	instruction.opcode = decoded.opcode;
	instruction.address_mask = low_bits(decoded.address_width);
	/* Operands take as long again to decode, and only these have one that matters. */
	if (instruction.flow == X86_INDIRECT_JUMP || instruction.flow == X86_INDIRECT_CALL) {
		zydis->DecoderDecodeFull(&decoder, code, size, &decoded, operands);
		instruction.operand = operands[0];
	}
	return instruction;
}

/* The opcode of a jcc ends in three bits that pick a test, and one that negates it. */
static bool flags_satisfy(uint8_t opcode, uint64_t flags)
{
	const bool carry = flags & CARRY_FLAG, parity = flags & PARITY_FLAG,
		   zero = flags & ZERO_FLAG, sign = flags & SIGN_FLAG,
		   overflow = flags & OVERFLOW_FLAG, less = sign != overflow;
	const bool tests[] = {
		overflow, carry, zero, carry || zero, sign, parity, less, less || zero,
	};

	return tests[opcode / 2 % COUNT_OF(tests)] != opcode % 2;
}

static bool condition_holds(const struct x86_instruction *instruction,
			    const struct x86_registers *registers)
{
	const uint64_t count = registers->cx & instruction->address_mask;

	switch (instruction->opcode) {
	case OPCODE_LOOPNE:
		return count != 1 && !(registers->flags & ZERO_FLAG);
	case OPCODE_LOOPE:
		return count != 1 && (registers->flags & ZERO_FLAG);
	case OPCODE_LOOP:
		return count != 1;
	case OPCODE_JCXZ:
		return count == 0;
	default:
		return flags_satisfy(instruction->opcode, registers->flags);
	}
}

/* What a register adds to an address. */
static uint64_t value_of(ZydisRegister name, const struct x86_instruction *instruction,
			 const struct x86_registers *all)
{
	const uint64_t general[] = { all->ax,  all->cx,	 all->dx,  all->bx, all->sp,  all->bp,
				     all->si,  all->di,	 all->r8,  all->r9, all->r10, all->r11,
				     all->r12, all->r13, all->r14, all->r15 };

	switch (name) {
	case ZYDIS_REGISTER_RAX ... ZYDIS_REGISTER_R15:
		return general[name - ZYDIS_REGISTER_RAX];
	case ZYDIS_REGISTER_EAX ... ZYDIS_REGISTER_R15D:
		return (uint32_t)general[name - ZYDIS_REGISTER_EAX];
	case ZYDIS_REGISTER_RIP:
	case ZYDIS_REGISTER_EIP:
		return instruction->next;
	case ZYDIS_REGISTER_FS:
		return all->fs_base;
	case ZYDIS_REGISTER_GS:
		return all->gs_base;
	default:
		return 0;
	}
}

static struct x86_outcome resolve_operand(const struct x86_instruction *instruction,
					  const struct x86_registers *registers)
{
	const ZydisDecodedOperand *operand = &instruction->operand;

	if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
		return (struct x86_outcome){ true, false,
					     value_of(operand->reg.value, instruction, registers) };

	const uint64_t offset =
		value_of(operand->mem.base, instruction, registers) +
		value_of(operand->mem.index, instruction, registers) * operand->mem.scale +
		(uint64_t)operand->mem.disp.value;
	const uint64_t address = value_of(operand->mem.segment, instruction, registers) +
				 (offset & instruction->address_mask);

	return (struct x86_outcome){ true, true, address & low_bits(8 * x86_word_size(registers)) };
}

struct x86_outcome x86_resolve(const struct x86_instruction *instruction,
			       const struct x86_registers *registers)
{
	switch (instruction->flow) {
	case X86_INDIRECT_JUMP:
	case X86_INDIRECT_CALL:
		return resolve_operand(instruction, registers);
	case X86_RETURN:
		return (struct x86_outcome){ true, true, registers->sp };
	case X86_CONDITIONAL:
		if (!condition_holds(instruction, registers))
			return (struct x86_outcome){ .address = instruction->next };
		return (struct x86_outcome){ true, false, instruction->target };
	default:
		return (struct x86_outcome){ instruction->flow != X86_STRAIGHT, false,
					     instruction->target };
	}
}
