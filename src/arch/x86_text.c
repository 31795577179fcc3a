/* x86 through Zydis, spelled as compilers and objdump do where Zydis has names of its own. */
#include <elf.h>

#include "arch/disassemblers.h"
#include "arch/zydis.h"
#include "base/slice.h"
#include "base/text.h"

enum {
	LONGEST_TEXT = 256,
};

struct decoded {
	ZydisDecodedInstruction head;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

struct respelling {
	const char *zydis, *usual;
};

static const struct respelling conditions[] = {
	{ "z", "e" },	{ "nz", "ne" }, { "nb", "ae" },
	{ "nbe", "a" }, { "nl", "ge" }, { "nle", "g" },
};

static const struct respelling att_names[] = {
	{ "cbw", "cbtw" }, { "cwde", "cwtl" }, { "cdqe", "cltq" },
	{ "cwd", "cwtd" }, { "cdq", "cltd" },  { "cqo", "cqto" },
};

/* AT&T's assembler swapped these where they write to another register than the top. */
static const struct respelling att_reversals[] = {
	{ "fsub", "fsubr" }, { "fsubr", "fsub" }, { "fsubp", "fsubrp" }, { "fsubrp", "fsubp" },
	{ "fdiv", "fdivr" }, { "fdivr", "fdiv" }, { "fdivp", "fdivrp" }, { "fdivrp", "fdivp" },
};

static const char *respell(const char *name, const struct respelling *table, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (strcmp(name, table[i].zydis) == 0)
			return table[i].usual;
	return name;
}

static bool decode(const struct zydis *zydis, uint16_t machine,
		   const struct instruction *instruction, struct decoded *decoded)
{
	const bool is_long = machine == EM_X86_64;
	ZydisDecoder decoder;

	zydis->DecoderInit(&decoder,
			   is_long ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LEGACY_32,
			   is_long ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
	return ZYAN_SUCCESS(zydis->DecoderDecodeFull(&decoder, instruction->bytes,
						     instruction->size, &decoded->head,
						     decoded->operands));
}

static enum instruction_flow flow_of(const ZydisDecodedInstruction *head)
{
	if (head->mnemonic == ZYDIS_MNEMONIC_XEND || head->mnemonic == ZYDIS_MNEMONIC_XABORT)
		return FLOW_ONWARD;
	switch (head->meta.category) {
	case ZYDIS_CATEGORY_COND_BR:
		return FLOW_CONDITIONAL_JUMP;
	case ZYDIS_CATEGORY_UNCOND_BR:
		return FLOW_JUMP;
	case ZYDIS_CATEGORY_CALL:
		return FLOW_CALL;
	case ZYDIS_CATEGORY_RET:
		return FLOW_RETURN;
	default:
		return FLOW_ONWARD;
	}
}

static void follow(const struct zydis *zydis, const struct decoded *decoded,
		   struct instruction *instruction)
{
	instruction->flow = flow_of(&decoded->head);
	for (size_t i = 0; i < decoded->head.operand_count_visible; i++) {
		const ZydisDecodedOperand *operand = &decoded->operands[i];
		ZyanU64 address;

		if (ZYAN_FAILED(zydis->CalcAbsoluteAddress(&decoded->head, operand,
							   instruction->address, &address)))
			continue;
		if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
			instruction->target = address;
			instruction->has_target = true;
		} else if (operand->mem.base == ZYDIS_REGISTER_RIP) {
			instruction->reference = address;
			instruction->has_reference = true;
		}
	}
}

struct error *x86_follow(uint16_t machine, struct instruction *instruction)
{
	const struct zydis *zydis;
	struct decoded decoded;

	TRY(zydis_load(&zydis));
	if (decode(zydis, machine, instruction, &decoded))
		follow(zydis, &decoded, instruction);
	return NULL;
}

static const char *size_suffix(uint16_t bits)
{
	return bits == 8 ? "b" : bits == 16 ? "w" : bits == 32 ? "l" : bits == 64 ? "q" : "";
}

static const char *x87_suffix(const ZydisDecodedOperand *memory)
{
	switch (memory->element_type) {
	case ZYDIS_ELEMENT_TYPE_FLOAT32:
		return "s";
	case ZYDIS_ELEMENT_TYPE_FLOAT64:
		return "l";
	case ZYDIS_ELEMENT_TYPE_FLOAT80:
		return "t";
	case ZYDIS_ELEMENT_TYPE_INT:
		return memory->size == 16 ? "s" : memory->size == 32 ? "l" : "ll";
	default:
		return "";
	}
}

/* Whether the size of the operand in memory is one that no register of the instruction tells. */
static bool needs_suffix(const struct decoded *decoded)
{
	switch (decoded->head.meta.category) {
	case ZYDIS_CATEGORY_SHIFT:
	case ZYDIS_CATEGORY_ROTATE:
		return decoded->head.operand_count_visible == 2;
	case ZYDIS_CATEGORY_BINARY:
	case ZYDIS_CATEGORY_LOGICAL:
	case ZYDIS_CATEGORY_BITBYTE:
	case ZYDIS_CATEGORY_DATAXFER:
	case ZYDIS_CATEGORY_WIDENOP:
		return decoded->head.operand_count_visible == 1 ||
		       decoded->operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
	default:
		return false;
	}
}

static void add_att_name(struct text *out, const char *name, const struct decoded *decoded)
{
	const ZydisDecodedOperand *first = &decoded->operands[0];
	const ZydisMnemonic mnemonic = decoded->head.mnemonic;
	const uint8_t count = decoded->head.operand_count_visible;
	const ZydisDecodedOperand *last = &decoded->operands[count ? count - 1 : 0];
	const bool is_in_memory = count && first->type == ZYDIS_OPERAND_TYPE_MEMORY;

	if (mnemonic == ZYDIS_MNEMONIC_MOVZX || mnemonic == ZYDIS_MNEMONIC_MOVSX ||
	    mnemonic == ZYDIS_MNEMONIC_MOVSXD)
		text_printf(out, "%.4s%s%s", name, size_suffix(last->size),
			    size_suffix(first->size));
	else if (strstr(name, "cvtsi2s") && last->type == ZYDIS_OPERAND_TYPE_MEMORY)
		text_printf(out, "%s%s", name, size_suffix(last->size));
	else if (name[0] == 'f' && is_in_memory)
		text_printf(out, "%s%s", name, x87_suffix(first));
	else if (name[0] == 'f' && decoded->head.opcode != 0xd8)
		text_add(out, respell(name, att_reversals, COUNT_OF(att_reversals)));
	else if (is_in_memory && needs_suffix(decoded))
		text_printf(out, "%s%s", name, size_suffix(first->size));
	else
		text_add(out, respell(name, att_names, COUNT_OF(att_names)));
}

static void add_name(struct text *out, const char *name, const struct decoded *decoded,
		     enum syntax syntax)
{
	static const char *const stems[] = { "j", "set", "cmov" };

	for (size_t i = 0; i < COUNT_OF(stems); i++) {
		if (starts_with(name, stems[i])) {
			text_add(out, stems[i]);
			text_add(out, respell(name + strlen(stems[i]), conditions,
					      COUNT_OF(conditions)));
			return;
		}
	}
	if (decoded->head.mnemonic == ZYDIS_MNEMONIC_MOV && decoded->head.raw.imm[0].size == 64)
		text_add(out, "movabs");
	else if (syntax == SYNTAX_ATT)
		add_att_name(out, name, decoded);
	else
		text_add(out, name);
}

static void add_operands(struct text *out, const char *formatted)
{
	for (const char *next = formatted; *next; next++)
		if (*next != ' ' || (next > formatted && next[-1] != ',' && next[1] != '{'))
			text_add_char(out, *next);
}

struct speller {
	const struct disassembly *job;
	const struct zydis *zydis;
	ZydisFormatter formatter;
	struct text scratch;
};

static void speller_deinit(struct speller *speller)
{
	text_deinit(&speller->scratch);
}

static FALLIBLE keep(struct speller *speller, const char **string)
{
	struct text *text = &speller->scratch;

	TRY(text_status(text));
	*string = arena_string(speller->job->arena, text_string(text), text->length);
	text->length = 0;
	return allocated(*string);
}

static FALLIBLE spell(struct speller *speller, struct decoded *decoded,
		      struct instruction *instruction)
{
	const enum syntax syntax = speller->job->syntax;
	const char *name = speller->zydis->MnemonicGetString(decoded->head.mnemonic);
	char formatted[LONGEST_TEXT] = "";

	/* Zydis shows the register field of a long nop, which means nothing. */
	if (decoded->head.mnemonic == ZYDIS_MNEMONIC_NOP)
		decoded->head.operand_count_visible = MIN(decoded->head.operand_count_visible, 1);
	speller->zydis->FormatterFormatInstruction(&speller->formatter, &decoded->head,
						   decoded->operands,
						   decoded->head.operand_count_visible, formatted,
						   sizeof(formatted), instruction->address, NULL);

	const char *after_prefixes = strstr(formatted, name) ?: formatted;

	text_add_bytes(&speller->scratch, formatted, (size_t)(after_prefixes - formatted));
	add_name(&speller->scratch, name, decoded, syntax);
	TRY(keep(speller, &instruction->mnemonic));
	if (instruction->has_target)
		return keep(speller, &instruction->operands);
	if (syntax == SYNTAX_ATT &&
	    (instruction->flow == FLOW_CALL || instruction->flow == FLOW_JUMP))
		text_add_char(&speller->scratch, '*');
	add_operands(&speller->scratch, strchrnul(after_prefixes, ' '));
	return keep(speller, &instruction->operands);
}

static void set_up_formatter(struct speller *speller)
{
	const bool is_intel = speller->job->syntax == SYNTAX_INTEL;
	const struct {
		ZydisFormatterProperty name;
		ZyanUPointer value;
	} properties[] = {
		{ ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, false },
		{ ZYDIS_FORMATTER_PROP_FORCE_RELATIVE_RIPREL, true },
		{ ZYDIS_FORMATTER_PROP_FORCE_SIZE, is_intel },
		{ ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE, ZYDIS_PADDING_DISABLED },
		{ ZYDIS_FORMATTER_PROP_DISP_PADDING, ZYDIS_PADDING_DISABLED },
		{ ZYDIS_FORMATTER_PROP_IMM_PADDING, ZYDIS_PADDING_DISABLED },
		{ ZYDIS_FORMATTER_PROP_IMM_SIGNEDNESS, ZYDIS_SIGNEDNESS_UNSIGNED },
	};

	speller->zydis->FormatterInit(&speller->formatter, is_intel ? ZYDIS_FORMATTER_STYLE_INTEL
								    : ZYDIS_FORMATTER_STYLE_ATT);
	for (size_t i = 0; i < COUNT_OF(properties); i++)
		speller->zydis->FormatterSetProperty(&speller->formatter, properties[i].name,
						     properties[i].value);
}

struct error *x86_disassemble(const struct disassembly *job, struct instructions *instructions)
{
	CLEANUP(speller_deinit) struct speller speller = { .job = job };

	TRY(zydis_load(&speller.zydis));
	set_up_formatter(&speller);
	for (size_t offset = 0; offset < job->code.size;
	     offset += vector_last(instructions)->size) {
		struct instruction instruction = { .address = job->code.address + offset,
						   .bytes = job->code.bytes + offset,
						   .size = (uint32_t)(job->code.size - offset),
						   .mnemonic = "(bad)",
						   .operands = "" };
		struct decoded decoded;
		const bool is_valid = decode(speller.zydis, job->machine, &instruction, &decoded);

		instruction.size = is_valid ? decoded.head.length : 1;
		if (is_valid) {
			follow(speller.zydis, &decoded, &instruction);
			TRY(spell(&speller, &decoded, &instruction));
		}
		TRY(vector_push(instructions, instruction));
	}
	return NULL;
}
