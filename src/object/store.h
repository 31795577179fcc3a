/*
 * The build-id cache, in perf's layout: copies of the files that recordings need.
 *
 *	FOLDER/usr/bin/ls/ID/elf	an entry, under the path of its original
 *	FOLDER/.build-id/xx/rest	a link to that entry, by which it is found
 *
 * Paths come from other processes and from recordings, so nothing is reached through a link or a
 * "..". A file appears under its name only when it is whole, and has proved to have the id.
 */
#pragma once

#include "base/text.h"
#include "records/build_id.h"

struct elf_file;

#define STORE_VARIABLE "PERF_BUILDID_DIR"

/* The files that an entry can have. */
enum store_role {
	STORE_ELF,
	STORE_DEBUG,
	STORE_VDSO,
	STORE_KALLSYMS,
	STORE_CONTENTS, /* of a file that has no build id, and goes by its digest */
	STORE_ROLES,
};

struct store_item {
	const char *path; /* of the original */
	struct build_id id;
	enum store_role role;
};

/* Zeroed means closed. */
struct store {
	char *folder;
	int fd; /* negative while the folder does not exist */
};

#define AUTO_STORE CLEANUP(store_deinit) struct store

/* $PERF_BUILDID_DIR or ~/.debug, to be freed; null if the environment names neither. */
char *store_default_folder(void);

/* Null is the default folder. It is made only when something is added. */
FALLIBLE store_init(struct store *store, const char *folder);
void store_deinit(struct store *store);

/* For the cache at `folder`, which may be null: where a file would be, to be freed, or null. */
char *store_file_path(const char *folder, const struct build_id *id, enum store_role role);
/* Its descriptor; negative if there is none. */
int store_open_file(const char *folder, const struct build_id *id, enum store_role role);
/* Whether there is a sound copy. One that shares its inode, as perf's do, can still be spoiled. */
bool store_holds(const struct store *store, const struct build_id *id, enum store_role role);
/* The same, and no smaller than the original `fd`, if that is open: strip leaves the id alone. */
bool store_holds_all_of(const struct store *store, const struct build_id *id, enum store_role role,
			int fd);
/* Null unless there is a copy that can be read, and has the id. */
struct elf_file *store_open_elf(const struct store *store, const struct build_id *id,
				enum store_role role);

/* Fails with the code ESTALE if the copy lacks the id. Contents without one get their digest. */
FALLIBLE store_add_file(struct store *store, struct store_item *item, int fd);
FALLIBLE store_add_bytes(struct store *store, struct store_item *item, const void *bytes,
			 size_t size);
/* The running kernel's symbols, unless they have been stored since it booted. */
FALLIBLE store_add_kallsyms(struct store *store);
FALLIBLE store_add_vdso(struct store *store);

/* What stands in for the build id of a file that has none. */
FALLIBLE digest_of_file(int fd, const char *name, struct build_id *digest);

/* Calls visit() for each entry that has a file, in the order of their ids. */
FALLIBLE store_list(const struct store *store,
		    struct error *(*visit)(void *context, const struct store_item *entry),
		    void *context);
/* Removes what writers left behind when they were killed, and fails those that are at work. */
void store_remove_drafts(const struct store *store);
/* Fails with the code ENOENT if there is no such entry. */
FALLIBLE store_remove(const struct store *store, const struct build_id *id);
