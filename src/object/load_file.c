/* The names of programs, libraries and the vdso. */
#include <sys/utsname.h>

#include "object/elf_identity.h"
#include "object/elf_symbols.h"
#include "object/internal.h"
#include "object/plt.h"

static struct search search_for(struct object *object)
{
	const struct objects *objects = object->objects;

	return (struct search){ &objects->places, object->build_id, &object->contents.files,
				objects->options.arch, objects->options.recorded_by };
}

void find_files(struct object *object)
{
	struct search search = search_for(object);
	const char *path = object_path(object);

	/* Names such as [vsyscall] are no files. */
	if (path[0] != '[')
		search_path(&search, path, &object->contents.obstacle);
	search_copies(&search, path);
}

static bool is_from_another_host(const struct object_options *options)
{
	struct utsname here;

	return options->hostname && uname(&here) == 0 &&
	       strcmp(options->hostname, here.nodename) != 0;
}

struct error *read_files(struct object *object)
{
	const struct object_options *options = &object->objects->options;
	struct object_contents *contents = &object->contents;
	const struct elf_file *richest = object_files_richest(&contents->files);

	if (!richest)
		return NULL;
	obstacle_clear(&contents->obstacle);
	if (!object->build_id.size && !options->symfs && is_from_another_host(options))
		obstacle_note(&contents->obstacle, OBSTACLE_FILE_UNCHECKED, NULL);

	struct error *error =
		elf_read_symbols(richest, contents->files.image, &contents->own_symbols);

	/* A damaged debug file should not cost a sound program the names that it has itself. */
	if (error && contents->files.image && richest != contents->files.image) {
		error_destroy(error);
		symbol_table_deinit(&contents->own_symbols);
		error = elf_read_symbols(contents->files.image, contents->files.image,
					 &contents->own_symbols);
	}
	contents->symbols = &contents->own_symbols;
	return error;
}

static FALLIBLE read_program(struct object *object)
{
	struct object_contents *contents = &object->contents;
	const struct elf_file *image = contents->files.image;

	if (!image && !contents->files.debug)
		return NULL;
	TRY(layout_read(&contents->layout, image ? image : contents->files.debug));
	TRY(read_files(object));
	if (!object->objects->options.no_demangle)
		TRY(symbol_table_enable_demangling(&contents->own_symbols));
	if (image)
		TRY(plt_read(image, &contents->own_symbols, &contents->plt));
	if (!object->objects->options.no_demangle)
		TRY(symbol_table_enable_demangling(&contents->plt));
	return NULL;
}

struct error *load_file(struct object *object)
{
	find_files(object);
	return read_program(object);
}

static bool is_our_vdso(const struct object *object, const struct build_id *ours)
{
	if (object->build_id.size)
		return build_id_equal(&object->build_id, ours);
	/* 32-bit programs get another one from the same kernel. */
	return strcmp(object_path(object), "[vdso]") == 0 &&
	       compare_kernels(object->objects) == OBSTACLE_NONE;
}

struct error *load_vdso(struct object *object)
{
	struct search search = search_for(object);
	size_t size;
	const void *image = vdso_image(&size);
	const struct build_id ours = build_id_of_image(image, size);

	if (image && is_our_vdso(object, &ours)) {
		TRY(elf_file_from_image(image, size, &search.files->image));
		search.build_id = ours;
	}
	search_copies(&search, "[vdso]");
	obstacle_note(&object->contents.obstacle, OBSTACLE_OTHER_VDSO, NULL);
	return read_program(object);
}
