/* Any bytes as an ELF file: its segments, symbols and linkage tables, and its DWARF. */
#include "fuzz/fuzz.h"
#include "fuzz/symbols.h"
#include "object/dwarf.h"
#include "object/elf_symbols.h"
#include "object/layout.h"
#include "object/plt.h"

enum {
	CODE_START = 0xf00, /* where the seeds have their code */
	CODE_END = 0x1200,
	STRIDE = 11,
};

static void read_symbols(struct elf_file *file)
{
	CLEANUP(layout_deinit) struct layout layout = { 0 };
	CLEANUP(symbol_table_deinit) struct symbol_table symbols = { 0 };
	CLEANUP(symbol_table_deinit) struct symbol_table stubs = { 0 };
	uint64_t address;

	elf_debug_link(file);
	if (succeeds(layout_read(&layout, file)))
		layout_to_address(&layout, layout_to_offset(&layout, CODE_START), &address);
	if (!succeeds(elf_read_symbols(file, file, &symbols)))
		return;
	check_symbols(&symbols);
	if (succeeds(plt_read(file, &symbols, &stubs)))
		check_symbols(&stubs);
}

static void check_frame(const struct dwarf_frame *frame)
{
	const struct dwarf_path *file = frame->line.file;

	assert(strlen(dwarf_function_name(frame) ?: "") < 16 * MIB);
	assert(!file ||
	       strlen(file->compilation_folder) + strlen(file->folder) + strlen(file->name) <
		       16 * MIB);
	dwarf_function_line(frame);
}

static void read_dwarf(const struct elf_file *file)
{
	const struct search_places places = { .root = "symfs",
					      .is_flat = true,
					      .is_offline = true };
	AUTO(dwarf) *dwarf = NULL;
	struct dwarf_frame frame;

	must(dwarf_create(file, (struct dwarf_home){ &places, "/program" }, &dwarf));
	dwarf_open(dwarf);
	for (uint64_t address = CODE_START; address < CODE_END; address += STRIDE) {
		dwarf_find_line(dwarf, address);
		for (bool more = dwarf_first_frame(dwarf, address, &frame); more;
		     more = dwarf_next_frame(&frame))
			check_frame(&frame);
	}
}

static void fuzz(const uint8_t *bytes, size_t size)
{
	/* libelf may write to an image. */
	AUTO_FREE void *image = memcpy(malloc(size), bytes, size);
	AUTO(elf_file) *file = NULL;

	if (!succeeds(elf_file_from_image(image, size, &file)))
		return;
	read_symbols(file);
	read_dwarf(file);
}
