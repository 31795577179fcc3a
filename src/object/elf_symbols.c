#include "object/elf_symbols.h"

#include <limits.h>

#include "object/symbol_builder.h"

/* Where a section lies in memory, and what its symbols are good for. */
struct placement {
	uint64_t start, size;
	uint64_t base; /* to add to its symbols' values */
	bool is_loaded;
	bool has_useful_labels;
};

struct error *elf_symbols_init(struct elf_symbols *list, const struct elf_file *file,
			       const struct elf_section *section)
{
	*list = (struct elf_symbols){ .file = file };
	if (!section)
		return NULL;

	const struct cursor strings =
		elf_section_bytes(file, elf_section_at(file, section->header.sh_link));
	Elf_Data *data = elf_getdata(section->handle, NULL);

	if (!data || data->d_type != ELF_T_SYM || data->d_size > INT_MAX || !strings.left ||
	    strings.left > INT_MAX || strings.next[strings.left - 1] != '\0')
		return error_create("its symbol table is damaged");
	list->data = data;
	list->count = (int)(data->d_size / gelf_fsize(file->elf, ELF_T_SYM, 1, EV_CURRENT));
	list->strings = (struct string_table){ (const char *)strings.next, (uint32_t)strings.left };
	return NULL;
}

const char *elf_symbol_name(const struct elf_symbols *list, const GElf_Sym *symbol)
{
	return symbol->st_name < list->strings.size ? list->strings.chars + symbol->st_name : "";
}

uint64_t elf_find_symbol(const struct elf_file *file, const char *name)
{
	struct elf_symbols list;
	AUTO(error) *error = elf_symbols_init(&list, file, elf_section_of_type(file, SHT_SYMTAB));
	GElf_Sym symbol;

	for (int i = 0; !error && i < list.count && gelf_getsym(list.data, i, &symbol); i++)
		if (symbol.st_shndx != SHN_UNDEF &&
		    strcmp(elf_symbol_name(&list, &symbol), name) == 0)
			return symbol.st_value;
	return 0;
}

bool is_assembler_mark(const char *name)
{
	if (name[0] == '$')
		return name[1] && strchr("adtx", name[1]) &&
		       (!name[2] || name[2] == '.' || starts_with(name, "$xrv"));
	return starts_with(name, ".L") || starts_with(name, "L0\001");
}

static void place_as_linked(const struct elf_file *file, struct placement *placements)
{
	vector_for_each(section, &file->sections) {
		const GElf_Shdr *header = &section->header;

		*placements++ = (struct placement){
			.start = header->sh_addr,
			.size = header->sh_size,
			.is_loaded = header->sh_flags & SHF_ALLOC && !(header->sh_flags & SHF_TLS),
			.has_useful_labels = header->sh_flags & SHF_EXECINSTR ||
					     strstr(section->name, "text") ||
					     strstr(section->name, "data"),
		};
	}
}

/* The kernel packs the code that a module keeps in the order of its sections. */
static void place_as_module(const struct elf_file *file, struct placement *placements)
{
	const uint64_t code = SHF_ALLOC | SHF_EXECINSTR;
	uint64_t next = 0;

	for (size_t i = 0; i < file->sections.count; i++) {
		const struct elf_section *section = &file->sections.items[i];

		if ((section->header.sh_flags & code) != code ||
		    starts_with(section->name, ".init"))
			continue;
		/* It gets its size while loading, so what follows could be anywhere. */
		if (strcmp(section->name, ".plt") == 0)
			return;
		next = align_up(next, MAX(section->header.sh_addralign, 1));
		placements[i] =
			(struct placement){ next, section->header.sh_size, next, true, true };
		next += section->header.sh_size;
	}
}

struct error *elf_module_bytes_at(const struct elf_file *file, uint64_t address,
				  struct cursor *bytes)
{
	AUTO_FREE struct placement *placements =
		calloc(file->sections.count + 1, sizeof(*placements));

	TRY(allocated(placements));
	place_as_module(file, placements);
	*bytes = elf_section_bytes(file, NULL);
	for (size_t i = 0; i < file->sections.count; i++) {
		if (address - placements[i].start < placements[i].size) {
			*bytes = elf_section_bytes(file, &file->sections.items[i]);
			cursor_bytes(bytes, address - placements[i].start);
		}
	}
	return NULL;
}

static bool is_function(const GElf_Sym *symbol)
{
	return GELF_ST_TYPE(symbol->st_info) == STT_FUNC ||
	       GELF_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC;
}

/* Reads no name but a label's, to leave most of the string table untouched. */
static bool is_wanted(const struct elf_symbols *list, const GElf_Sym *symbol,
		      const struct placement *placement)
{
	const int visibility = GELF_ST_VISIBILITY(symbol->st_other);

	if (!placement->is_loaded || !symbol->st_name || symbol->st_name >= list->strings.size)
		return false;
	if (GELF_ST_TYPE(symbol->st_info) != STT_NOTYPE)
		return is_function(symbol) || GELF_ST_TYPE(symbol->st_info) == STT_OBJECT;
	/* Hidden labels are notes to tools, such as annobin's. */
	return placement->has_useful_labels && visibility != STV_HIDDEN &&
	       visibility != STV_INTERNAL && !is_assembler_mark(elf_symbol_name(list, symbol));
}

static uint8_t merit_of(const GElf_Sym *symbol)
{
	const int binding = GELF_ST_BIND(symbol->st_info);

	return (GELF_ST_TYPE(symbol->st_info) != STT_NOTYPE ? MERIT_TYPED : 0) |
	       (binding != STB_WEAK ? MERIT_NOT_WEAK : 0) |
	       (binding == STB_GLOBAL ? MERIT_GLOBAL : 0);
}

static FALLIBLE add_drafts(const struct elf_symbols *list, uint8_t source, uint32_t first_name,
			   struct symbol_drafts *drafts)
{
	if (!list->count)
		return NULL;

	const struct elf_file *file = list->file;
	const size_t sections = MIN(file->sections.count, SHN_LORESERVE);
	AUTO_FREE struct placement *placements = calloc(file->sections.count, sizeof(*placements));
	GElf_Sym symbol;

	TRY(allocated(placements));
	(file->header.e_type == ET_REL ? place_as_module : place_as_linked)(file, placements);
	for (int i = 0; i < list->count && gelf_getsym(list->data, i, &symbol); i++) {
		if (symbol.st_shndx == SHN_UNDEF || symbol.st_shndx >= sections ||
		    !is_wanted(list, &symbol, &placements[symbol.st_shndx]))
			continue;

		const struct placement *section = &placements[symbol.st_shndx];
		const bool is_thumb = file->header.e_machine == EM_ARM && is_function(&symbol);
		const uint64_t address = section->base + (symbol.st_value & ~(uint64_t)is_thumb);
		const uint64_t within = address - section->start;

		if (within >= section->size)
			continue;

		const uint64_t size = symbol.st_size ? symbol.st_size : section->size - within;
		const struct symbol_draft draft = {
			.symbol = { address, (uint32_t)MIN(size, SYMBOL_SIZE_UNLIMITED - 1),
				    first_name + symbol.st_name },
			.merit = merit_of(&symbol),
			.source = source,
			.is_unsized = !symbol.st_size,
		};

		TRY(vector_push(drafts, draft));
	}
	return NULL;
}

struct error *elf_read_symbols(const struct elf_file *full, const struct elf_file *dynamic,
			       struct symbol_table *table)
{
	struct elf_symbols all, exported;
	AUTO_DRAFTS drafts = { 0 };

	TRY(elf_symbols_init(&all, full, elf_section_of_type(full, SHT_SYMTAB)));
	TRY(elf_symbols_init(&exported, dynamic,
			     dynamic ? elf_section_of_type(dynamic, SHT_DYNSYM) : NULL));
	table->strings[0] = all.strings;
	table->strings[1] = exported.strings;
	TRY(vector_reserve(&drafts, (size_t)all.count + (size_t)exported.count));
	TRY(add_drafts(&all, 0, 0, &drafts));
	TRY(add_drafts(&exported, 1, all.strings.size, &drafts));
	return symbol_table_build(table, &drafts);
}
