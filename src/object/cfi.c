#include "object/cfi.h"

#include "object/cfi_program.h"
#include "object/internal.h"

enum {
	ENTRY_CODE_SIZE = 96, /* at most; the dynamic loader's is often stripped of its symbols */
};

/* By segments, since a program need not have sections. Up to the segment's end. */
static struct cfi_section loaded_bytes(const struct object_contents *contents, uint64_t address)
{
	struct cursor file = elf_file_bytes(contents->files.image);
	struct cfi_section found = { .bytes = cursor_take(&file, 0), .address = address };

	vector_for_each(segment, &contents->layout.segments) {
		if (address - segment->address < segment->file_size) {
			cursor_bytes(&file, segment->offset);
			found.bytes = cursor_take(&file, segment->file_size);
			cursor_bytes(&found.bytes, address - segment->address);
			break;
		}
	}
	return found;
}

static bool adopt_linkers_table(const struct object_contents *contents, struct cfi_table *table)
{
	GElf_Phdr segment;
	uint64_t address;

	for (int i = 0; gelf_getphdr(contents->files.image->elf, i, &segment); i++) {
		if (segment.p_type != PT_GNU_EH_FRAME)
			continue;

		const struct cfi_section header = loaded_bytes(contents, segment.p_vaddr);

		if (!cfi_table_adopt(table, &header, &address))
			return false;
		table->section = loaded_bytes(contents, address);
		return true;
	}
	return false;
}

static struct error *open_eh_frame(const struct object_contents *contents, struct cfi_table *table)
{
	const struct elf_file *image = contents->files.image;

	if (!image || adopt_linkers_table(contents, table))
		return NULL;

	const struct elf_section *section = elf_section_named(image, ".eh_frame");

	if (!section)
		return NULL;
	return cfi_table_build(table, &(struct cfi_section){ elf_section_bytes(image, section),
							     section->header.sh_addr, false });
}

static struct error *open_debug_frame(const struct object_contents *contents,
				      struct cfi_table *table)
{
	const struct elf_file *const files[] = { contents->files.image, contents->files.debug,
						 contents->files.dwarf };

	for (size_t i = 0; i < COUNT_OF(files) && !table->count; i++) {
		struct cfi_section section = { .is_debug_frame = true };

		if (!files[i])
			continue;
		elf_contents_deinit(&table->unpacked);
		TRY(elf_contents_read(&table->unpacked, files[i],
				      elf_debug_section(files[i], ".debug_frame")));
		section.bytes = table->unpacked.bytes;
		TRY(cfi_table_build(table, &section));
	}
	return NULL;
}

/* A table that cannot be opened stays empty, and stacks that need it are counted as cut. */
static const struct cfi_table *require(struct object *object, struct lazy_cfi_table *lazy,
				       struct error *(*open)(const struct object_contents *,
							     struct cfi_table *))
{
	if (once_begin(&lazy->opening)) {
		error_destroy(open(&object->contents, &lazy->table));
		once_end(&lazy->opening);
	}
	return &lazy->table;
}

static bool has_files(struct object *object)
{
	if (object_is_jit(object) ||
	    (object->spec.kind != OBJECT_FILE && object->spec.kind != OBJECT_VDSO))
		return false;
	object_load(object);
	return object->contents.layout.segments.count && !object->is_disowned;
}

static bool find_row(const struct cfi_table *table, uint64_t address, struct cfi_row *row)
{
	struct cfi_description description;

	return cfi_table_find(table, address, &description) &&
	       cfi_program_run(&table->section, &description, address, row);
}

bool object_find_cfi(struct object *object, uint64_t offset, struct cfi_row *row)
{
	struct cfi_tables *tables = &object->cfi;
	uint64_t address;

	return has_files(object) && layout_to_address(&object->contents.layout, offset, &address) &&
	       (find_row(require(object, &tables->eh_frame, open_eh_frame), address, row) ||
		find_row(require(object, &tables->debug_frame, open_debug_frame), address, row));
}

static bool is_entry_code(struct object *object, uint64_t offset, uint64_t address)
{
	const uint64_t entry = object->contents.files.image->header.e_entry;

	if (!entry || address - entry >= ENTRY_CODE_SIZE)
		return false;

	const struct symbol_match match = object_find_symbol(object, offset);

	return !match.symbol || address - match.offset == entry ||
	       strcmp(symbol_name(object, match.symbol), "_dl_start_user") == 0;
}

static struct code_view view_image(struct object *object, uint64_t offset, uint64_t address)
{
	const struct elf_file *image = object->contents.files.image;

	vector_for_each(section, &image->sections) {
		const uint64_t at = address - section->header.sh_addr;
		struct code_view view = { CODE_PLAIN, elf_section_bytes(image, section), at };

		if (!(section->header.sh_flags & SHF_EXECINSTR) || at >= view.section.left)
			continue;
		if (starts_with(section->name, ".plt") || strcmp(section->name, ".iplt") == 0)
			view.kind = CODE_STUBS;
		else if (is_entry_code(object, offset, address))
			view.kind = CODE_ENTRY;
		return view;
	}
	return (struct code_view){ .kind = image->sections.count ? CODE_NONE : CODE_PLAIN };
}

struct code_view object_view_code(struct object *object, uint64_t offset)
{
	const struct object_contents *contents = &object->contents;
	uint64_t address;

	if (object_is_jit(object))
		return (struct code_view){ .kind = CODE_JIT };
	if (object->spec.kind == OBJECT_ANONYMOUS)
		return (struct code_view){ .kind = CODE_NONE };
	if (!has_files(object) || !contents->files.image)
		return (struct code_view){ .kind = CODE_UNSEEN };
	if (!layout_to_address(&contents->layout, offset, &address))
		return (struct code_view){ .kind = CODE_NONE };
	return view_image(object, offset, address);
}
