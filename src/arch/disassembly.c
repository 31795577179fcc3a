#include <elf.h>

#include "arch/disassemblers.h"
#include "base/cursor.h"

/* An AArch64 instruction that branches, or that has an operand relative to itself. */
struct pattern {
	uint32_t mask, bits;
	enum instruction_flow flow;
	uint8_t first_bit, width; /* of its distance, in words; a width of 0 if it has none */
};

static const struct pattern aarch64_patterns[] = {
	{ 0xfc000000, 0x14000000, FLOW_JUMP, 0, 26 },		  /* b */
	{ 0xfc000000, 0x94000000, FLOW_CALL, 0, 26 },		  /* bl */
	{ 0xff000000, 0x54000000, FLOW_CONDITIONAL_JUMP, 5, 19 }, /* b.cond, bc.cond */
	{ 0x7e000000, 0x34000000, FLOW_CONDITIONAL_JUMP, 5, 19 }, /* cbz, cbnz */
	{ 0x7e000000, 0x36000000, FLOW_CONDITIONAL_JUMP, 5, 14 }, /* tbz, tbnz */
	{ 0xfeff0000, 0xd61f0000, FLOW_JUMP, 0, 0 },		  /* br, and with authentication */
	{ 0xfeff0000, 0xd63f0000, FLOW_CALL, 0, 0 },		  /* blr, likewise */
	{ 0xffff0000, 0xd65f0000, FLOW_RETURN, 0, 0 },		  /* ret, likewise */
	{ 0xffff0000, 0xd69f0000, FLOW_RETURN, 0, 0 },		  /* eret, likewise */
	{ 0x3b000000, 0x18000000, FLOW_ONWARD, 5, 19 },		  /* loads of literals */
};

static void follow_aarch64(struct instruction *instruction)
{
	struct cursor bytes = cursor_over(instruction->bytes, instruction->size, false);
	const uint32_t word = cursor_u32(&bytes);

	for (size_t i = 0; i < COUNT_OF(aarch64_patterns); i++) {
		const struct pattern *pattern = &aarch64_patterns[i];

		if ((word & pattern->mask) != pattern->bits)
			continue;
		instruction->flow = pattern->flow;
		if (!pattern->width)
			return;

		const uint64_t sign = BIT(pattern->width - 1);
		const uint64_t words =
			((word >> pattern->first_bit & (2 * sign - 1)) ^ sign) - sign;

		instruction->target = instruction->reference = instruction->address + 4 * words;
		instruction->has_target = pattern->flow != FLOW_ONWARD;
		instruction->has_reference = !instruction->has_target;
	}
}

static void cut_at(struct slice *text, const char *marker)
{
	const char *found = memmem(text->chars, text->length, marker, strlen(marker));

	if (found)
		*text = slice_trim((struct slice){ text->chars, (size_t)(found - text->chars) });
}

static struct slice cut_last_word(struct slice *text)
{
	const size_t end = text->length;

	while (text->length && !strchr(" \t,", text->chars[text->length - 1]))
		text->length--;
	return (struct slice){ text->chars + text->length, end - text->length };
}

/* On any architecture, objdump ends a direct branch with its target's address and name. */
static void follow_text(const struct code_span *code, struct instruction *instruction,
			struct slice bare)
{
	const char *after = bare.chars + bare.length;
	struct slice address = cut_last_word(&bare);

	slice_skip(&address, "0x");
	if (!starts_with(after, " <"))
		return;

	AUTO(error) *error = slice_to_u64(address, 16, &instruction->target);

	instruction->has_target = !error;
	if (!error)
		instruction->flow = instruction->target - code->address - 1 < code->size - 1
					    ? FLOW_CONDITIONAL_JUMP
					    : FLOW_CALL;
}

/* A tab or several blanks follow the mnemonic; after a single one, the two are left together. */
static FALLIBLE split_text(struct arena *arena, struct slice text, struct instruction *instruction)
{
	struct slice mnemonic = slice_trim(text);

	cut_at(&mnemonic, "\t");
	cut_at(&mnemonic, "  ");

	const size_t skipped = mnemonic.length + strspn(text.chars + mnemonic.length, " \t");
	const size_t start = MIN(skipped, text.length);

	TRY(allocated(instruction->mnemonic = arena_string(arena, text.chars, mnemonic.length)));
	return allocated(instruction->operands =
				 arena_string(arena, text.chars + start, text.length - start));
}

static FALLIBLE interpret(const struct disassembly *job, struct instruction *instruction)
{
	static const char *const remarks[] = { "//", "# ", "@ ", "; ", " <" };
	struct slice text = slice_of(instruction->mnemonic);

	for (size_t i = 0; i < COUNT_OF(remarks); i++)
		cut_at(&text, remarks[i]);
	if (is_x86(job->machine))
		TRY(x86_follow(job->machine, instruction));
	else if (job->machine == EM_AARCH64)
		follow_aarch64(instruction);
	else
		follow_text(&job->code, instruction, text);
	if (instruction->has_target)
		cut_last_word(&text);
	return split_text(job->arena, text, instruction);
}

struct error *disassemble(const struct disassembly *job, struct instructions *instructions)
{
	if (is_x86(job->machine) && !job->objdump)
		return x86_disassemble(job, instructions);
	TRY(objdump_disassemble(job, instructions));
	vector_for_each(instruction, instructions)
		TRY(interpret(job, instruction));
	return NULL;
}
