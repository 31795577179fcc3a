#include "object/source_names.h"

#include <pthread.h>

#include "base/hash.h"
#include "base/intern.h"
#include "base/threads.h"
#include "object/demangle.h"

enum {
	SHARDS = 8,
};

/* What was made from a piece of DWARF, which is known by its address. */
struct memo {
	const void *origin, *made;
};

/* A lock is held only to look up or to add. Two threads may make the same name, and one wins. */
struct shard {
	PER_THREAD pthread_mutex_t lock;
	struct strings strings;
	VECTOR(struct memo) memos;
	struct index index;
};

struct source_names {
	struct shard shards[SHARDS];
	bool demangles;
};

struct error *source_names_create(bool demangles, struct source_names **names)
{
	TRY(allocated(*names = threads_allocate(1, sizeof(**names))));
	(*names)->demangles = demangles;
	for (size_t i = 0; i < SHARDS; i++)
		pthread_mutex_init(&(*names)->shards[i].lock, NULL);
	return NULL;
}

void source_names_destroy(struct source_names *names)
{
	for (size_t i = 0; names && i < SHARDS; i++) {
		struct shard *shard = &names->shards[i];

		pthread_mutex_destroy(&shard->lock);
		strings_deinit(&shard->strings);
		vector_deinit(&shard->memos);
		index_deinit(&shard->index);
	}
	free(names);
}

static struct shard *lock_shard(struct source_names *names, uint64_t hash)
{
	struct shard *shard = &names->shards[(hash >> 32) % SHARDS];

	pthread_mutex_lock(&shard->lock);
	return shard;
}

static void unlock_shard(struct shard **shard)
{
	pthread_mutex_unlock(&(*shard)->lock);
}

#define LOCKED_SHARD CLEANUP(unlock_shard) struct shard

static const void *recall(struct source_names *names, const void *origin)
{
	const uint64_t hash = hash_word((uintptr_t)origin);
	LOCKED_SHARD *shard = lock_shard(names, hash);
	struct probe probe = index_probe(&shard->index, hash);

	for (uint32_t id; probe_next(&probe, &id);)
		if (shard->memos.items[id].origin == origin)
			return shard->memos.items[id].made;
	return NULL;
}

static FALLIBLE remember(struct source_names *names, const void *origin, const void *made)
{
	const uint64_t hash = hash_word((uintptr_t)origin);
	LOCKED_SHARD *shard = lock_shard(names, hash);

	TRY(vector_push(&shard->memos, (struct memo){ origin, made }));
	return index_add(&shard->index, hash, shard->memos.count - 1);
}

static FALLIBLE intern(struct source_names *names, const char *string, const char **interned)
{
	const size_t length = strlen(string);
	LOCKED_SHARD *shard = lock_shard(names, hash_word(length));

	return strings_intern(&shard->strings, string, length, interned);
}

struct error *source_names_function(struct source_names *names, const struct dwarf_frame *frame,
				    const char **function)
{
	*function = recall(names, frame->function);
	if (*function)
		return NULL;

	const char *name = dwarf_function_name(frame);
	AUTO_TEXT readable = { 0 };

	if (!name || !*name) {
		name = "??";
	} else if (names->demangles && looks_mangled(name)) {
		demangle(name, &readable);
		name = text_string(&readable);
		TRY(text_status(&readable));
	}
	TRY(intern(names, name, function));
	return remember(names, frame->function, *function);
}

static void descend(struct text *path, const char *part)
{
	if (*part == '/')
		path->length = 0;
	if (*part && path->length && path->chars[path->length - 1] != '/')
		text_add_char(path, '/');
	text_add(path, part);
}

static FALLIBLE keep_file(struct source_names *names, const struct source_file *file,
			  const struct source_file **kept)
{
	LOCKED_SHARD *shard = lock_shard(names, hash_word((uintptr_t)file->path));

	return allocated(*kept = arena_copy(&shard->strings.arena, file, sizeof(*file)));
}

struct error *source_names_line(struct source_names *names, struct dwarf_line raw,
				struct source_line *line)
{
	*line = (struct source_line){ raw.file ? recall(names, raw.file) : NULL, raw.number };
	if (line->file || !raw.file)
		return NULL;

	struct source_file file;
	AUTO_TEXT path = { 0 };

	descend(&path, raw.file->compilation_folder);
	descend(&path, raw.file->folder);
	descend(&path, raw.file->name);
	TRY(intern(names, text_string(&path), &file.path));
	TRY(text_status(&path));
	TRY(intern(names, raw.file->name, &file.name));
	TRY(intern(names, basename(raw.file->name), &file.base_name));
	TRY(keep_file(names, &file, &line->file));
	return remember(names, raw.file, line->file);
}
