/*
 * Any bytes as an .eh_frame, as a .debug_frame, as an .eh_frame_hdr, and as one DWARF expression.
 * Each row that is found is followed to the caller, which runs its expressions.
 */
#include "fuzz/fuzz.h"
#include "object/cfi_program.h"
#include "object/cfi_table.h"
#include "unwind/expression.h"
#include "unwind/rule.h"

enum {
	SECTION_ADDRESS = 0x2000,
	STACK_ADDRESS = 0x7000,
	MOST_FUNCTIONS = 8,
	PLACES_IN_EACH = 4,
};

static struct stack_copy stack(void)
{
	static const uint64_t words[32] = { STACK_ADDRESS + 16, 0x1010, UINT64_MAX, BIT(63) };

	return (struct stack_copy){ { (const uint8_t *)words, sizeof(words) }, STACK_ADDRESS };
}

/* Register 3 is unknown, and the others point into the stack. */
static struct frame_registers registers(void)
{
	struct frame_registers frame = { .known = (BIT(CFI_REGISTERS) - 1) & ~BIT(3) };

	for (size_t i = 0; i < CFI_REGISTERS; i++)
		frame.values[i] = STACK_ADDRESS + i % 4 * sizeof(uint64_t);
	return frame;
}

static void unwind_from(const struct cfi_table *table, uint64_t address)
{
	static const char *const archs[] = { "x86_64", "aarch64" };
	const struct stack_copy copy = stack();
	struct cfi_description description;
	struct cfi_row row;

	if (!cfi_table_find(table, address, &description) ||
	    !cfi_program_run(&table->section, &description, address, &row))
		return;
	assert(row.return_column < CFI_REGISTERS);
	for (size_t i = 0; i < COUNT_OF(archs); i++) {
		struct frame_registers frame = registers();

		row_record_offset(convention_for(archs[i]), &row);
		frame_step(&frame, convention_for(archs[i]), &row, &copy);
	}
}

static void read_section(const struct cfi_section *section)
{
	struct cfi_table table = { 0 };
	struct cfi_description found;

	must(cfi_table_build(&table, section));
	for (size_t i = 0; i < MIN(table.count, (size_t)MOST_FUNCTIONS); i++) {
		assert(cfi_read_description(section, table.built.items[i].at, &found));
		for (uint64_t place = 0; place < PLACES_IN_EACH; place++)
			unwind_from(&table,
				    found.start + (found.size - 1) / (PLACES_IN_EACH - 1) * place);
	}
	vector_deinit(&table.built);
}

static void read_header(const struct cfi_section *header)
{
	struct cfi_table table = { .section = *header };

	if (!cfi_table_adopt(&table, header, &table.section.address))
		return;
	for (uint64_t address = 0; address < 2 * (uint64_t)SECTION_ADDRESS; address += 0x410)
		unwind_from(&table, address);
}

static void fuzz(const uint8_t *bytes, size_t size)
{
	const struct cfi_rule expression = { bytes, .expression_size = (uint32_t)size };
	const struct frame_registers frame = registers();
	const struct stack_copy copy = stack();
	uint64_t result;

	for (int form = 0; form < 4; form++) {
		const struct cfi_section section = { cursor_over(bytes, size, form & 1),
						     SECTION_ADDRESS, form & 2 };

		read_section(&section);
		if (!section.is_debug_frame)
			read_header(&section);
	}
	cfi_expression_run(&expression, &frame, &copy, NULL, &result);
	cfi_expression_run(&expression, &frame, &copy, &copy.start, &result);
}
