#include "object/export.h"

#include "base/file.h"
#include "object/internal.h"

struct store_item object_store_item(const struct object *object)
{
	const enum object_kind kind = object_kind(object);

	if (object->spec.kept.digest.size)
		return (struct store_item){ object_path(object), object->spec.kept.digest,
					    STORE_CONTENTS };
	return (struct store_item){ object_path(object), object->build_id,
				    kind == OBJECT_KERNEL ? STORE_KALLSYMS
				    : kind == OBJECT_VDSO ? STORE_VDSO
							  : STORE_ELF };
}

static FALLIBLE export_elf(const struct object *object, const struct elf_file *file,
			   enum store_role role, struct store *store)
{
	struct store_item item = object_store_item(object);
	const struct cursor bytes = file ? elf_file_bytes(file) : (struct cursor){ 0 };

	if (!bytes.left || (role != STORE_CONTENTS && !build_id_equal(&file->build_id, &item.id)))
		return NULL;
	item.role = role;
	return store_add_bytes(store, &item, bytes.next, bytes.left);
}

static FALLIBLE export_kept(const struct object *object, struct store *store, bool *is_done)
{
	struct store_item item = object_store_item(object);
	AUTO_CLOSE const int fd =
		store_open_file(object->objects->places.cache, &item.id, item.role);

	*is_done = fd >= 0 || object->contents.files.image;
	return fd >= 0 ? store_add_file(store, &item, fd)
		       : export_elf(object, object->contents.files.image, item.role, store);
}

static FALLIBLE export_kallsyms(const struct objects *objects, struct store *store, bool *is_done)
{
	struct store_item item = { "[kernel.kallsyms]", objects->kernel->build_id, STORE_KALLSYMS };
	AUTO_FREE char *cached = search_kallsyms(&objects->places, &item.id);
	AUTO_CLOSE int fd = -1;

	/* The running kernel has the most recent modules, but may hide its addresses. */
	if (compare_kernels(objects) == OBSTACLE_NONE)
		error_destroy(store_add_kallsyms(store));
	if (cached && !store_holds(store, &item.id, item.role)) {
		TRY(file_open_regular(cached, &fd));
		TRY(store_add_file(store, &item, fd));
	}
	*is_done = store_holds(store, &item.id, item.role);
	return NULL;
}

static FALLIBLE export_files(const struct object *object, struct store *store, bool *is_done)
{
	const struct object_files *files = &object->contents.files;
	const enum object_kind kind = object_kind(object);

	if (object->spec.kept.digest.size)
		return export_kept(object, store, is_done);
	if ((kind == OBJECT_KERNEL || kind == OBJECT_MODULE) && !files->image && !files->debug)
		return object->objects->kernel && object->objects->kernel->build_id.size
			       ? export_kallsyms(object->objects, store, is_done)
			       : NULL;
	if (!object->build_id.size)
		return NULL;
	*is_done = true;
	TRY(export_elf(object, files->image, kind == OBJECT_VDSO ? STORE_VDSO : STORE_ELF, store));
	/* MiniDebugInfo has no path, and comes along inside the image. */
	return export_elf(object, files->debug && files->debug->path ? files->debug : files->dwarf,
			  STORE_DEBUG, store);
}

struct error *object_export(struct object *object, struct store *store,
			    enum export_outcome *outcome)
{
	bool is_done = false;

	object_load(object);
	*outcome = EXPORT_NOTHING;
	if (!object->spec.kept.is_foreign && (!object->contents.symbols || object->is_disowned ||
					      object_kind(object) == OBJECT_KERNEL_CODE))
		return NULL;
	TRY(export_files(object, store, &is_done));
	*outcome = is_done ? EXPORT_DONE : EXPORT_NO_ID;
	return NULL;
}
