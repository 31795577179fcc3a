#include "machine/mappings.h"

#include <sys/mman.h>

#include "base/text.h"
#include "object/jitdump.h"

bool machine_lists(const struct machine *machine, const struct object *object)
{
	return path_ids_in_header(&machine->path_ids, slice_of(object_path(object)),
				  object_is_guest(object))
		.size;
}

static struct build_id find_digest(const struct machine *machine, const char *label)
{
	return path_ids_in_header(&machine->path_ids, slice_of(label), false);
}

static struct kept_copy find_kept_copy(const struct machine *machine,
				       const struct object_spec *spec)
{
	char label[KEPT_LABEL_SIZE];

	if (spec->kind == OBJECT_FILE && spec->inode)
		return (struct kept_copy){
			find_digest(machine, kept_file_label(spec->path, spec->inode, label)), false
		};
	if (spec->kind != OBJECT_ANONYMOUS || !spec->pid)
		return (struct kept_copy){ 0 };

	const struct build_id foreign =
		find_digest(machine, kept_map_label(spec->pid, true, label));

	if (foreign.size)
		return (struct kept_copy){ foreign, true };
	return (struct kept_copy){ find_digest(machine, kept_map_label(spec->pid, false, label)),
				   false };
}

static struct error *intern(struct machine *machine, struct object_spec *spec,
			    struct mapping *mapping)
{
	const size_t objects_before = objects_count(machine->objects);

	if (!spec->build_id.size)
		spec->build_id = path_ids_in_header(&machine->path_ids, spec->path, spec->is_guest);
	if (!spec->build_id.size && spec->kind == OBJECT_KERNEL && !spec->is_guest)
		spec->build_id = machine->path_ids.vmlinux;
	if (!spec->build_id.size && !spec->is_guest)
		spec->kept = find_kept_copy(machine, spec);
	TRY(objects_intern(machine->objects, spec, &mapping->object));
	if (spec->build_id.size || objects_count(machine->objects) == objects_before)
		return NULL;
	return path_ids_follow(&machine->path_ids, spec->path, mapping->object);
}

static bool has_prefix(struct slice text, const char *prefix)
{
	return slice_skip(&text, prefix);
}

static struct error *map_kernel_part(struct machine *machine, const struct mmap_record *record,
				     struct object_spec *spec, struct mapping *mapping)
{
	const struct slice path = record->path;

	if (has_prefix(path, "[kernel.kallsyms") || has_prefix(path, "[guest.kernel.kallsyms")) {
		/* "[kernel.kallsyms]_text", where the page offset is the address of _text. */
		const char *bracket = memchr(path.chars, ']', path.length);

		spec->kind = OBJECT_KERNEL;
		spec->path.length = bracket ? (size_t)(bracket - path.chars) + 1 : path.length;
		spec->reference_symbol = (struct slice){ path.chars + spec->path.length,
							 path.length - spec->path.length };
		spec->reference_address = record->page_offset;
		if (!record->start &&
		    !record->length) /* the recorder could not see the addresses */
			mapping->end = UINT64_MAX;
		TRY(intern(machine, spec, mapping));
		if (!spec->is_guest)
			machine->kernel_object = mapping->object;
		return NULL;
	}
	if (has_prefix(path, "/") || has_prefix(path, "[")) {
		spec->kind = OBJECT_MODULE;
		mapping->bias = record->start;
		return intern(machine, spec, mapping);
	}
	/* A second view of part of the kernel, such as an entry trampoline. */
	mapping->object = spec->is_guest ? NULL : machine->kernel_object;
	mapping->bias = record->start - record->page_offset;
	return NULL;
}

bool mapping_is_anonymous(const struct mmap_record *record)
{
	static const char *const prefixes[] = { "//anon", "/dev/zero", "/anon_hugepage", "[anon:",
						"[heap]", "[stack",    "/SYSV" };

	/* JITs map their code twice from such a file, once to write it and once to run it. */
	if (has_prefix(record->path, "/memfd:"))
		return record->protection & PROT_EXEC && record->flags & MAP_SHARED;
	for (size_t i = 0; i < COUNT_OF(prefixes); i++)
		if (has_prefix(record->path, prefixes[i]))
			return true;
	return false;
}

/* Shared anonymous memory has an inode too. One file may have many paths, so they come last. */
static struct error *identify_shared_memory(struct machine *machine,
					    const struct mmap_record *record,
					    struct mapping *mapping)
{
	const uint64_t file[] = { record->major, record->minor, record->inode };
	AUTO_TEXT identity = { 0 };

	text_add_bytes(&identity, file, sizeof(file));
	if (!record->inode)
		text_add_bytes(&identity, record->path.chars, record->path.length);
	TRY(text_status(&identity));
	TRY(keys_intern(&machine->shared_memories, identity.chars, identity.length,
			&mapping->shared_memory));
	mapping->shared_memory++;
	mapping->shared_bias = record->start - record->page_offset;
	return NULL;
}

struct error *mapping_from_mmap(struct machine *machine, const struct mmap_record *record,
				uint16_t cpumode, struct mapping *mapping)
{
	struct object_spec spec = { .path = record->path,
				    .build_id = record->build_id,
				    .is_guest = cpumode_is_guest(cpumode) };

	*mapping = (struct mapping){ .start = record->start };
	if (__builtin_add_overflow(record->start, record->length, &mapping->end))
		mapping->end = UINT64_MAX;
	if (cpumode == PERF_RECORD_MISC_KERNEL || cpumode == PERF_RECORD_MISC_GUEST_KERNEL)
		return map_kernel_part(machine, record, &spec, mapping);

	if (record->flags & MAP_SHARED)
		TRY(identify_shared_memory(machine, record, mapping));
	if (mapping_is_anonymous(record)) {
		spec.kind = OBJECT_ANONYMOUS;
		mapping->is_anonymous = true;
		spec.pid = record->protection & PROT_EXEC ? record->pid : 0;
	} else if (slice_equals(record->path, "[vdso]")) {
		spec.kind = OBJECT_VDSO;
		if (record->start <= UINT32_MAX && machine->features->arch &&
		    strstr(machine->features->arch, "64"))
			spec.path = slice_of("[vdso32]");
		mapping->bias = record->start;
	} else {
		spec.kind = OBJECT_FILE;
		spec.inode = record->inode;
		spec.pid = is_jitdump_path(record->path) ? record->pid : 0;
		mapping->bias = record->start - record->page_offset;
	}
	return intern(machine, &spec, mapping);
}

struct error *mapping_from_ksymbol(struct machine *machine, const struct ksymbol_record *record,
				   struct mapping *mapping)
{
	const struct object_spec spec = { .kind = OBJECT_KERNEL_CODE,
					  .path = record->name,
					  .size = record->length };

	*mapping = (struct mapping){ record->address, record->address + record->length,
				     record->address, .object = NULL };
	if (record->flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER)
		return NULL;
	return objects_intern(machine->objects, &spec, &mapping->object);
}
