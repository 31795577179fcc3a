#include "machine/path_ids.h"

static struct error *require(struct path_ids *path_ids, struct slice path, bool of_guest,
			     struct path_id **identity)
{
	struct path_id_table *table = &path_ids->tables[of_guest];
	uint32_t number;

	TRY(keys_intern(&table->paths, path.chars, path.length, &number));
	if (number == table->count)
		TRY(vector_push(table, (struct path_id){ 0 }));
	*identity = &table->items[number];
	return NULL;
}

static struct error *add(struct path_ids *path_ids, const struct file_identity *file,
			 struct slice path, bool is_in_header)
{
	struct path_id *identity;

	TRY(require(path_ids, path, cpumode_is_guest(file->cpumode), &identity));
	if (identity->build_id.size)
		return NULL;
	identity->build_id = file->build_id;
	identity->is_in_header = is_in_header;
	path_ids->late_ids += identity->waiting.count;
	vector_for_each(object, &identity->waiting)
		object_learn_build_id(*object, &file->build_id);
	vector_deinit(&identity->waiting);
	return NULL;
}

struct error *path_ids_add_header(struct path_ids *path_ids, const struct features *features)
{
	vector_for_each(file, &features->build_ids) {
		if (!path_ids->vmlinux.size && file->cpumode == PERF_RECORD_MISC_KERNEL &&
		    strstr(file->path, "vmlinux"))
			path_ids->vmlinux = file->build_id;
		TRY(add(path_ids, file, slice_of(file->path), true));
	}
	return NULL;
}

struct error *path_ids_add_record(struct path_ids *path_ids, const struct file_identity *record,
				  struct slice path)
{
	return record->build_id.size ? add(path_ids, record, path, false) : NULL;
}

struct error *path_ids_follow(struct path_ids *path_ids, struct slice path, struct object *object)
{
	struct path_id *identity;

	TRY(require(path_ids, path, object_is_guest(object), &identity));
	if (!identity->build_id.size)
		return vector_push(&identity->waiting, object);
	object_learn_build_id(object, &identity->build_id);
	return NULL;
}

struct build_id path_ids_in_header(const struct path_ids *path_ids, struct slice path,
				   bool of_guest)
{
	const struct path_id_table *table = &path_ids->tables[of_guest];
	uint32_t number;

	if (keys_find(&table->paths, path.chars, path.length, &number) &&
	    table->items[number].is_in_header)
		return table->items[number].build_id;
	return (struct build_id){ 0 };
}

void path_ids_deinit(struct path_ids *path_ids)
{
	for (size_t i = 0; i < COUNT_OF(path_ids->tables); i++) {
		struct path_id_table *table = &path_ids->tables[i];

		vector_for_each(identity, table)
			vector_deinit(&identity->waiting);
		vector_deinit(table);
		keys_deinit(&table->paths);
	}
}
