#include <stdio.h>

#include "base/file.h"
#include "cli/hit_objects.h"
#include "cli/input.h"
#include "cli/terminal.h"
#include "object/elf_file.h"
#include "object/export.h"

#define SETTINGS buildid_cache_settings
struct buildid_cache_settings {
	struct input_settings input; /* for --missing */
	const char *add, *update, *remove, *purge;
	bool list, purge_all, verbose;
};

/* Taking a second list in place of the first would quietly leave files out. */
static struct error *set_once(void *field, const char *value)
{
	return *(const char **)field ? error_create("give it once, with commas between the files")
				     : option_set_string(field, value);
}

static const struct option_spec options[] = {
	OPTION_FLAG('l', "list", list, "show the id and the original path of each entry"),
	OPTION('a', "add", "FILE,...", set_once, add,
	       "copy programs, libraries or debug files into the cache"),
	OPTION('u', "update", "FILE,...", set_once, update,
	       "the same, even in place of a copy with more symbols"),
	OPTION('r', "remove", "FILE,...", set_once, remove,
	       "remove the entries with these files' build ids"),
	OPTION('p', "purge", "FILE,...", set_once, purge,
	       "remove every build that was ever copied from these paths"),
	OPTION_FLAG('P', "purge-all", purge_all, "remove all entries"),
	OPTION('M', "missing", "FILE", option_set_string, input.path,
	       "show the files that a recording needs and the cache lacks"),
	OPTION_FLAG('f', "force", input.force, "read that recording even if it is another user's"),
	OPTION_FLAG('v', "verbose", verbose, "say what is added and removed"),
	OPTIONS_END,
};

struct cache {
	struct store store;
	const struct notices *notices; /* null unless verbose */
	struct text out;
};

static void cache_deinit(struct cache *cache)
{
	store_deinit(&cache->store);
	text_deinit(&cache->out);
}

static void add_entry(struct text *out, const struct build_id *id, const char *path)
{
	char text[BUILD_ID_TEXT_SIZE];

	text_printf(out, "%s ", build_id_format(id, text));
	text_add_name(out, path, 0);
}

static void tell(const struct cache *cache, const char *what, const struct store_item *item)
{
	AUTO_TEXT line = { 0 };

	add_entry(&line, &item->id, item->path);
	notice(cache->notices, "%s %s", what, text_string(&line));
}

static FALLIBLE open_marked(const char *path, struct elf_file **file)
{
	TRY(elf_file_open(path, file));
	if ((*file)->build_id.size)
		return NULL;
	return error_set_hint(error_create("%s has no build id", path),
			      "link it with -Wl,--build-id; 'brisk record' keeps it even without");
}

static bool holds_as_rich(const struct store *store, const struct store_item *item,
			  const struct elf_file *file)
{
	if (!store_holds(store, &item->id, item->role))
		return false;

	AUTO(elf_file) *cached = store_open_elf(store, &item->id, item->role);

	/* Of two with the same symbols, the larger has debug information as well. */
	return cached && elf_richness(cached) >= elf_richness(file) &&
	       cached->sections.count >= file->sections.count;
}

static FALLIBLE copy_in(struct cache *cache, const char *path, bool replaces)
{
	AUTO(elf_file) *file = NULL;
	AUTO_CLOSE int fd = -1;

	TRY(open_marked(path, &file));

	struct store_item item = { path, file->build_id,
				   elf_is_debug_only(file) ? STORE_DEBUG : STORE_ELF };

	if (!replaces && holds_as_rich(&cache->store, &item, file)) {
		tell(cache, "already has", &item);
		return NULL;
	}
	TRY(file_open_regular(path, &fd));
	TRY(store_add_file(&cache->store, &item, fd));
	tell(cache, "added", &item);
	return NULL;
}

static FALLIBLE add(struct cache *cache, const char *path)
{
	return copy_in(cache, path, false);
}

static FALLIBLE update(struct cache *cache, const char *path)
{
	return copy_in(cache, path, true);
}

static FALLIBLE remove_entry(void *context, const struct store_item *entry)
{
	const struct cache *cache = context;

	TRY(error_add_context(store_remove(&cache->store, &entry->id), "%s", entry->path));
	tell(cache, "removed", entry);
	return NULL;
}

static FALLIBLE remove_build(struct cache *cache, const char *path)
{
	AUTO(elf_file) *file = NULL;

	TRY(open_marked(path, &file));
	return remove_entry(cache, &(struct store_item){ .path = path, .id = file->build_id });
}

struct purge {
	struct cache *cache;
	const char *path;
	bool has_found;
};

static FALLIBLE purge_entry(void *context, const struct store_item *entry)
{
	struct purge *purge = context;

	if (strcmp(entry->path, purge->path) != 0)
		return NULL;
	purge->has_found = true;
	return remove_entry(purge->cache, entry);
}

static FALLIBLE purge(struct cache *cache, const char *path)
{
	struct purge purge = { cache, path, false };

	TRY(store_list(&cache->store, purge_entry, &purge));
	if (purge.has_found)
		return NULL;
	return error_set_hint(error_create("the cache has nothing that was copied from %s", path),
			      "-l lists the paths of its entries");
}

/* Entries go by the paths that the kernel reports. What is to be purged need not exist any more. */
static char *absolute_path(const char *name)
{
	char *path = realpath(name, NULL);
	AUTO_FREE char *here = getcwd(NULL, 0);
	struct slice rest = slice_of(name);

	if (path || name[0] == '/' || name[0] == '[' || !here)
		return path ? path : strdup(name);
	slice_skip(&rest, "./");
	return asprintf(&path, "%s/%s", here[1] ? here : "", rest.chars) < 0 ? NULL : path;
}

static FALLIBLE for_each_file(struct cache *cache, const char *list,
			      struct error *(*act)(struct cache *cache, const char *path))
{
	for (struct slice rest = { list, list ? strlen(list) : 0 }, piece;
	     slice_split(&rest, ",", &piece);) {
		AUTO_FREE char *name = strndup(piece.chars, piece.length);
		AUTO_FREE char *path = name ? absolute_path(name) : NULL;

		TRY(allocated(path));
		TRY(act(cache, path));
	}
	return NULL;
}

static FALLIBLE list_entry(void *out, const struct store_item *entry)
{
	add_entry(out, &entry->id, entry->path);
	text_add_char(out, '\n');
	return NULL;
}

static FALLIBLE list_missing(struct cache *cache, struct input *input)
{
	CLEANUP(free_indirect) struct hit_objects hit = { 0 };

	TRY(input_open(input));
	TRY(hit_objects_find(input, &hit));
	vector_for_each(object, &hit) {
		const struct store_item item = object_store_item(*object);

		if (item.id.size && !store_holds(&cache->store, &item.id, item.role))
			TRY(list_entry(&cache->out, &item));
	}
	return input_finish(input);
}

static struct error *run(struct invocation *call)
{
	struct buildid_cache_settings settings = { 0 };
	AUTO_INPUT input = { .settings = &settings.input };
	CLEANUP(cache_deinit) struct cache cache = { 0 };

	TRY(options_parse(call, &settings));
	if (!settings.list && !settings.add && !settings.update && !settings.remove &&
	    !settings.purge && !settings.purge_all && !settings.input.path)
		return error_set_hint(error_create("buildid-cache was given nothing to do"),
				      "-l lists the cache, and --help shows the rest");
	cache.notices = settings.verbose ? &terminal_notices : NULL;
	TRY(store_init(&cache.store, NULL));
	if (settings.purge_all) {
		store_remove_drafts(&cache.store);
		TRY(store_list(&cache.store, remove_entry, &cache));
	}
	TRY(for_each_file(&cache, settings.purge, purge));
	TRY(for_each_file(&cache, settings.remove, remove_build));
	TRY(for_each_file(&cache, settings.add, add));
	TRY(for_each_file(&cache, settings.update, update));
	if (settings.list)
		TRY(store_list(&cache.store, list_entry, &cache.out));
	if (settings.input.path)
		TRY(list_missing(&cache, &input));
	return text_flush(&cache.out, STDOUT_FILENO);
}

const struct command buildid_cache_command = {
	.name = "buildid-cache",
	.summary = "List, add and remove the copies of programs that keep recordings' names",
	.examples = "brisk buildid-cache -l\n"
		    "brisk buildid-cache -a build/server.debug\n"
		    "brisk buildid-cache -p /opt/app/server\n",
	.options = options,
	.lacking = "-k --kcore --target-ns --debuginfod",
	.run = run,
};
