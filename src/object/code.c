#include <sys/stat.h>

#include "base/file.h"
#include "object/code_origin.h"
#include "object/elf_symbols.h"
#include "object/plt.h"

void code_origin_destroy(struct code_origin *origin)
{
	if (!origin)
		return;
	object_files_deinit(&origin->own_files);
	close_indirect(&origin->fd);
	layout_deinit(&origin->memory);
	symbol_table_deinit(&origin->slots);
	free(origin);
}
DEFINE_AUTO(code_origin)

static FALLIBLE find_program_code(struct object *object, struct code_origin *origin)
{
	origin->file = object->contents.files.image;
	if (!origin->file)
		return error_set_hint(
			error_create("only the debug file of the recorded build was found, and "
				     "that holds no code"),
			"add the program itself with 'brisk buildid-cache -a FILE', or put it "
			"under a folder and pass --symfs DIR");
	TRY(got_read(origin->file, object->contents.symbols, &origin->slots));
	return object_enable_demangling(object, &origin->slots);
}

static FALLIBLE find_jit_code(struct object *object, struct code_origin *origin)
{
	TRY(open_jit_source(object, &origin->fd));
	if (origin->fd < 0)
		return error_set_hint(error_create("the jitdump file is gone"), "record again");
	return jitdump_read_machine(origin->fd, object_path(object), &origin->machine);
}

static FALLIBLE find_code(struct object *object, struct code_origin *origin)
{
	switch (object_kind(object)) {
	case OBJECT_KERNEL:
	case OBJECT_MODULE:
		return find_kernel_code(object, origin);
	case OBJECT_KERNEL_CODE:
		return error_set_hint(
			error_create("the kernel made this code, and recordings keep no copy"),
			"for a BPF program that is still loaded, see 'bpftool prog dump jited'");
	case OBJECT_ANONYMOUS:
		return error_set_hint(error_create("a perf map has names, but no code"),
				      "have the runtime write a jitdump file, as node does with "
				      "--perf-prof, and record with -k mono");
	default:
		return (object_is_jit(object) ? find_jit_code : find_program_code)(object, origin);
	}
}

static FALLIBLE open_origin(struct object *object)
{
	AUTO(code_origin) *origin = malloc(sizeof(*origin));

	TRY(allocated(origin));
	*origin = (struct code_origin){ .fd = -1 };
	TRY(find_code(object, origin));
	object->code = TAKE(origin);
	return NULL;
}

/* A copy may be younger than the recording, but what it is a copy of cannot be. */
static struct timespec time_of_build(const struct object *object, const struct elf_file *file)
{
	const struct object_options *options = &object->objects->options;
	struct stat status;

	if (file->path && stat(file->path, &status) == 0 &&
	    !is_after_recording(options, status.st_mtim))
		return status.st_mtim;
	return (struct timespec){ options->recorded_by, options->recorded_by_ns };
}

static FALLIBLE read_from_elf(const struct object *object, struct arena *arena, struct code *code)
{
	const struct elf_file *file = object->code->file;
	struct cursor bytes = { 0 };

	code->machine = file->header.e_machine;
	code->is_unlinked = file->header.e_type == ET_REL;
	code->path = code->is_unlinked ? NULL : file->path;
	code->built_by = time_of_build(object, file);
	if (code->is_unlinked)
		TRY(elf_module_bytes_at(file, code->span.address, &bytes));
	else
		bytes = elf_bytes_at(file, code->span.address);
	code->span.size = MIN(code->span.size, bytes.left);
	if (!code->span.size)
		return NULL;
	return allocated(code->span.bytes = arena_copy(arena, bytes.next, code->span.size));
}

static FALLIBLE read_from_descriptor(const struct object *object, uint64_t position,
				     struct arena *arena, struct code *code)
{
	uint8_t *bytes = arena_alloc(arena, code->span.size + 1);

	TRY(allocated(bytes));
	code->span.bytes = bytes;
	code->machine = object->code->machine;
	return file_read_at(object->code->fd, bytes, code->span.size, position, "the code",
			    &code->span.size);
}

static FALLIBLE read_from_memory(const struct object *object, struct arena *arena,
				 struct code *code)
{
	vector_for_each(segment, &object->code->memory.segments) {
		const uint64_t within = code->span.address - segment->address;

		if (within < segment->file_size) {
			code->span.size = MIN(code->span.size, segment->file_size - within);
			return read_from_descriptor(object, segment->offset + within, arena, code);
		}
	}
	code->span.size = 0;
	return NULL;
}

static FALLIBLE read_from_dump(const struct object *object, const struct symbol *symbol,
			       struct arena *arena, struct code *code)
{
	const char *name = symbol_table_string(object->contents.symbols, symbol->name);

	if (!jitdump_has_code(object->code->fd, symbol, name))
		return error_create("the runtime left the code out of its jitdump file");
	vector_for_each(placement, &object->contents.code_log) {
		if (placement->offset == symbol->address) {
			code->span.address = placement->address;
			break;
		}
	}
	return read_from_descriptor(object, symbol->address, arena, code);
}

struct error *object_read_code(struct object *object, const struct symbol *symbol,
			       struct arena *arena, struct code *code)
{
	if (!object->code)
		TRY(open_origin(object));
	if (symbol->size > LARGEST_FUNCTION)
		return error_create("it is larger than the limit of %zu MB",
				    LARGEST_FUNCTION / MIB);
	*code = (struct code){
		.span = { .size = symbol->size, .address = symbol->address + object->code->shift },
		.shift = object->code->shift,
	};
	if (object->code->file)
		TRY(read_from_elf(object, arena, code));
	else if (object_is_jit(object))
		TRY(read_from_dump(object, symbol, arena, code));
	else
		TRY(read_from_memory(object, arena, code));
	if (code->span.size)
		return NULL;
	return error_set_hint(error_create("no code was found at its address"),
			      "the file may be damaged or cut short; use a whole copy");
}

/* Of all that was ever at the address, the last. */
static struct symbol_match name_jit_address(struct object *object, uint64_t address)
{
	const struct code_log *log = &object->contents.code_log;

	for (size_t i = log->count; i--;)
		if (address - log->items[i].address < log->items[i].size)
			return object_find_symbol(object, log->items[i].offset + address -
								  log->items[i].address);
	return (struct symbol_match){ 0 };
}

static struct address_name name_from(const struct symbol_table *table, uint64_t address)
{
	const struct symbol *symbol = table ? symbol_table_find(table, address) : NULL;

	if (!symbol)
		return (struct address_name){ 0 };
	return (struct address_name){ .name = symbol_table_name(table, symbol),
				      .offset = address - symbol->address };
}

struct address_name object_name_address(struct object *object, const struct code *code,
					uint64_t address)
{
	struct address_name slot = name_from(&object->code->slots, address);

	slot.is_slot = true;
	if (slot.name)
		return slot;

	const struct symbol_match match = object_is_jit(object)
						  ? name_jit_address(object, address)
						  : find_symbol_at(object, address - code->shift);

	if (!match.symbol)
		return name_from(object->code->kernel_symbols, address);
	return (struct address_name){ symbol_name(object, match.symbol), match.offset, match.symbol,
				      false };
}
