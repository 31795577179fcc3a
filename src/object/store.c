/* Opening the store, and looking into it. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#ifndef __clang_analyzer__
#define XXH_INLINE_ALL
#endif
#define XXH_STATIC_LINKING_ONLY
#include <xxhash.h>

#include "base/file.h"
#include "base/file_place.h"
#include "object/elf_file.h"
#include "object/store_paths.h"

char *store_default_folder(void)
{
	const char *named = getenv(STORE_VARIABLE), *home = getenv("HOME");
	char *folder;

	if (named && *named)
		return strdup(named);
	return home && *home && asprintf(&folder, "%s/.debug", home) >= 0 ? folder : NULL;
}

struct error *store_init(struct store *store, const char *folder)
{
	*store = (struct store){ folder ? strdup(folder) : store_default_folder(), -1 };
	if (!store->folder)
		return folder ? &error_no_memory
			      : error_create("neither HOME nor " STORE_VARIABLE " is set");

	/* "cache/" has to be made as "cache". */
	for (size_t end = strlen(store->folder); end > 1 && store->folder[end - 1] == '/';)
		store->folder[--end] = '\0';

	AUTO_FILE_PLACE place = { 0 };
	AUTO(error) *error = file_place_find(&place, store->folder);

	if (error)
		return error->code == ENOENT ? NULL : TAKE(error);
	store->fd = file_place_open(&place, O_RDONLY | O_DIRECTORY, 0);
	if (store->fd < 0 && errno != ENOENT)
		return error_from_errno(errno, "cannot open %s", store->folder);
	return NULL;
}

void store_deinit(struct store *store)
{
	if (store->folder)
		close_indirect(&store->fd);
	free(TAKE(store->folder));
}

char *store_file_path(const char *folder, const struct build_id *id, enum store_role role)
{
	const struct store_link link = store_link_of(id);
	char *path;

	return folder && asprintf(&path, "%s/%s/%s/%s", folder, link.folder, link.name,
				  store_role_names[role]) >= 0
		       ? path
		       : NULL;
}

static int open_file(int top, const struct build_id *id, enum store_role role, struct stat *status)
{
	AUTO_CLOSE const int entry = store_open_entry(top, id);
	const char *name = store_role_names[role];

	if (fstatat(entry, name, status, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISREG(status->st_mode))
		return -1;
	return openat(entry, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
}

int store_open_file(const char *folder, const struct build_id *id, enum store_role role)
{
	AUTO_CLOSE const int top = folder ? open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
	struct stat status;

	return open_file(top, id, role, &status);
}

struct elf_file *store_open_elf(const struct store *store, const struct build_id *id,
				enum store_role role)
{
	AUTO_FREE char *path = store_file_path(store->folder, id, role);
	AUTO(elf_file) *file = NULL;

	if (path)
		error_destroy(elf_file_open(path, &file));
	return file && build_id_equal(&file->build_id, id) ? TAKE(file) : NULL;
}

static bool holds_at_least(const struct store *store, const struct build_id *id,
			   enum store_role role, off_t size)
{
	struct stat status;
	AUTO_CLOSE const int fd = open_file(store->fd, id, role, &status);

	if (fd < 0 || status.st_nlink != 1 || status.st_size < size)
		return false;
	if (role == STORE_KALLSYMS || role == STORE_CONTENTS)
		return true;

	AUTO(elf_file) *file = store_open_elf(store, id, role);

	return file != NULL;
}

bool store_holds(const struct store *store, const struct build_id *id, enum store_role role)
{
	return holds_at_least(store, id, role, 1);
}

bool store_holds_all_of(const struct store *store, const struct build_id *id, enum store_role role,
			int fd)
{
	struct stat status;

	return holds_at_least(store, id, role, fstat(fd, &status) == 0 ? status.st_size : 1);
}

struct error *digest_of_file(int fd, const char *name, struct build_id *digest)
{
	uint8_t block[64 * KIB];
	size_t size = sizeof(block);
	XXH3_state_t state;
	XXH128_canonical_t canonical;

	XXH3_128bits_reset(&state);
	for (uint64_t offset = 0; size == sizeof(block); offset += size) {
		TRY(file_read_at(fd, block, sizeof(block), offset, name, &size));
		XXH3_128bits_update(&state, block, size);
	}
	XXH128_canonicalFromHash(&canonical, XXH3_128bits_digest(&state));
	*digest = build_id_from_bytes(canonical.digest, sizeof(canonical.digest));
	return NULL;
}
