#include "object/plt.h"

#include <inttypes.h>
#include <limits.h>

#include "base/hash.h"
#include "base/index.h"
#include "base/text.h"
#include "object/elf_symbols.h"
#include "object/plt_stubs.h"
#include "object/symbol_builder.h"

enum {
	NAMES_SIZE_LIMIT = 64 * 1024 * 1024,
};

struct stub {
	uint64_t address, slot;
	const char *target; /* null until the slot's relocation is found */
};

struct plt {
	const struct elf_file *file;
	const struct plt_format *format;
	const struct symbol_table *symbols;
	VECTOR(struct stub) stubs; /* in the order of their sections */
	struct index by_slot;
	size_t unnamed;
	struct symbol_drafts drafts;
	struct text names;
};

static void plt_deinit(struct plt *plt)
{
	vector_deinit(&plt->stubs);
	index_deinit(&plt->by_slot);
	vector_deinit(&plt->drafts);
	text_deinit(&plt->names);
}

static const char *const section_names[] = { ".plt", ".plt.got", ".plt.sec", ".plt.bnd", ".iplt" };

/* Null unless the file has that section, with code in it. */
static const struct elf_section *find_section(const struct elf_file *file, const char *name)
{
	const struct elf_section *section = elf_section_named(file, name);

	return section && section->header.sh_flags & SHF_EXECINSTR ? section : NULL;
}

static uint64_t got_address(const struct elf_file *file)
{
	const struct elf_section *got = elf_section_named(file, ".got.plt");

	if (!got)
		got = elf_section_named(file, ".got");
	return got ? got->header.sh_addr : 0;
}

static struct stub *stub_of_slot(const struct plt *plt, uint64_t slot)
{
	struct probe probe = index_probe(&plt->by_slot, hash_word(slot));

	for (uint32_t id; probe_next(&probe, &id);)
		if (plt->stubs.items[id].slot == slot)
			return &plt->stubs.items[id];
	return NULL;
}

static FALLIBLE find_stubs(struct plt *plt, const struct elf_section *section)
{
	struct plt_site next = { elf_section_bytes(plt->file, section), section->header.sh_addr,
				 got_address(plt->file) };

	while (next.code.left) {
		struct plt_site site = next;
		struct stub stub = { .address = next.address };
		uint64_t step = plt->format->alignment;

		if (plt->format->decode(&site, &stub.slot) && !site.code.overrun &&
		    !stub_of_slot(plt, stub.slot)) {
			TRY(vector_push(&plt->stubs, stub));
			TRY(index_add(&plt->by_slot, hash_word(stub.slot), plt->stubs.count - 1));
			step = align_up(next.code.left - site.code.left, step);
		}
		cursor_bytes(&next.code, step);
		next.address += step;
	}
	return NULL;
}

/* A relocation without an addend keeps it in the slot. */
static bool read_relocation(const struct plt *plt, Elf_Data *data, int index, GElf_Rela *relocation)
{
	GElf_Rel brief;

	if (data->d_type == ELF_T_RELA)
		return gelf_getrela(data, index, relocation);
	if (!gelf_getrel(data, index, &brief))
		return false;
	*relocation = (GElf_Rela){ brief.r_offset, brief.r_info, 0 };
	if (GELF_R_TYPE(brief.r_info) == plt->format->irelative) {
		struct cursor slot = elf_bytes_at(plt->file, brief.r_offset);

		relocation->r_addend = cursor_u32(&slot);
	}
	return true;
}

static const char *target_of(const struct plt *plt, const struct elf_symbols *imports,
			     const GElf_Rela *relocation)
{
	GElf_Sym symbol;

	/* A relocation without a symbol leads to the file's own code, or to its resolver. */
	if (!GELF_R_SYM(relocation->r_info)) {
		const bool is_thumb = plt->format->machine == EM_ARM;
		const uint64_t address = (uint64_t)relocation->r_addend & ~(uint64_t)is_thumb;
		const struct symbol *resolver = symbol_table_find(plt->symbols, address);

		return resolver && resolver->address == address
			       ? symbol_table_name(plt->symbols, resolver)
			       : "";
	}
	return gelf_getsym(imports->data, (int)GELF_R_SYM(relocation->r_info), &symbol)
		       ? elf_symbol_name(imports, &symbol)
		       : "";
}

static FALLIBLE apply_relocations(struct plt *plt, const struct elf_section *section)
{
	Elf_Data *data = elf_getdata(section->handle, NULL);
	struct elf_symbols imports;
	GElf_Rela relocation;

	if (!data || data->d_size > INT_MAX)
		return NULL;
	TRY(elf_symbols_init(&imports, plt->file, elf_section_of_type(plt->file, SHT_DYNSYM)));

	int index = (int)(data->d_size / gelf_fsize(plt->file->elf, data->d_type, 1, EV_CURRENT));

	while (plt->unnamed && index-- && read_relocation(plt, data, index, &relocation)) {
		struct stub *stub = stub_of_slot(plt, relocation.r_offset);

		if (stub && !stub->target) {
			stub->target = target_of(plt, &imports, &relocation);
			plt->unnamed--;
		}
	}
	return NULL;
}

/* Goes backwards, since the relative relocations, which can be millions, come first. */
static FALLIBLE name_stubs(struct plt *plt)
{
	plt->unnamed = plt->stubs.count;
	for (size_t i = plt->file->sections.count; plt->unnamed && i--;) {
		const struct elf_section *section = &plt->file->sections.items[i];

		if (section->header.sh_flags & SHF_ALLOC &&
		    (section->header.sh_type == SHT_RELA || section->header.sh_type == SHT_REL))
			TRY(apply_relocations(plt, section));
	}
	return NULL;
}

/* Adds a symbol whose name was appended last, and ends at the next one if not sooner. */
static FALLIBLE add_symbol(struct plt *plt, uint64_t address, uint64_t limit, size_t name,
			   uint8_t merit)
{
	const struct symbol_draft draft = {
		.symbol = { address, (uint32_t)MIN(limit, SYMBOL_SIZE_UNLIMITED - 1),
			    (uint32_t)name },
		.merit = merit,
		.is_unsized = true,
	};

	text_add_char(&plt->names, '\0');
	if (plt->names.length > NAMES_SIZE_LIMIT)
		return error_create("the names of its PLT entries are too long");
	return vector_push(&plt->drafts, draft);
}

static FALLIBLE add_section(struct plt *plt, const struct elf_section *section)
{
	const uint64_t start = section->header.sh_addr, size = section->header.sh_size;
	size_t name = plt->names.length;

	text_add(&plt->names, section->name);
	TRY(add_symbol(plt, start, size, name, 0));
	vector_for_each(stub, &plt->stubs) {
		const uint64_t within = stub->address - start;

		if (within >= size || !stub->target)
			continue;
		name = plt->names.length;
		if (*stub->target)
			text_printf(&plt->names, "%s@plt", stub->target);
		else
			text_printf(&plt->names, "offset_%#" PRIx64 "@plt",
				    section->header.sh_offset + within);
		TRY(add_symbol(plt, stub->address, MIN(size - within, plt->format->longest), name,
			       MERIT_TYPED));
	}
	return NULL;
}

static FALLIBLE build_table(struct plt *plt, struct symbol_table *table)
{
	TRY(text_status(&plt->names));
	table->strings[0] = (struct string_table){ plt->names.chars, (uint32_t)plt->names.length };
	table->own_strings = TAKE(plt->names.chars);
	return symbol_table_build(table, &plt->drafts);
}

struct error *plt_read(const struct elf_file *file, const struct symbol_table *symbols,
		       struct symbol_table *table)
{
	CLEANUP(plt_deinit) struct plt plt = { .file = file, .symbols = symbols };
	const struct elf_section *sections[COUNT_OF(section_names)];

	plt.format = plt_format_of(file->header.e_machine);
	for (size_t i = 0; i < COUNT_OF(sections); i++) {
		sections[i] = find_section(file, section_names[i]);
		if (sections[i] && plt.format)
			TRY(find_stubs(&plt, sections[i]));
	}
	TRY(name_stubs(&plt));
	for (size_t i = 0; i < COUNT_OF(sections); i++)
		if (sections[i])
			TRY(add_section(&plt, sections[i]));
	return build_table(&plt, table);
}

static FALLIBLE list_slots(struct plt *plt, const struct elf_section *section)
{
	const size_t slot_size = gelf_fsize(plt->file->elf, ELF_T_ADDR, 1, EV_CURRENT);
	const size_t size = elf_section_bytes(plt->file, section).left;

	for (size_t at = 0; at < size; at += slot_size) {
		const struct stub stub = { .slot = section->header.sh_addr + at };

		TRY(vector_push(&plt->stubs, stub));
		TRY(index_add(&plt->by_slot, hash_word(stub.slot), plt->stubs.count - 1));
	}
	return NULL;
}

struct error *got_read(const struct elf_file *file, const struct symbol_table *symbols,
		       struct symbol_table *table)
{
	CLEANUP(plt_deinit) struct plt plt = { .file = file, .symbols = symbols };

	plt.format = plt_format_of(file->header.e_machine);
	if (!plt.format)
		return NULL;
	TRY(list_slots(&plt, elf_section_named(file, ".got")));
	TRY(list_slots(&plt, elf_section_named(file, ".got.plt")));
	TRY(name_stubs(&plt));
	vector_for_each(stub, &plt.stubs) {
		const size_t name = plt.names.length;

		if (!stub->target || !*stub->target)
			continue;
		text_add(&plt.names, stub->target);
		TRY(add_symbol(&plt, stub->slot, 1, name, MERIT_TYPED));
	}
	return build_table(&plt, table);
}
