#include "object/store_paths.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

enum {
	FOLDER_MODE = 0755,
	FOLDER_FLAGS = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC,
};

const char *const store_role_names[STORE_ROLES] = {
	[STORE_ELF] = "elf",	       [STORE_DEBUG] = "debug",	      [STORE_VDSO] = "vdso",
	[STORE_KALLSYMS] = "kallsyms", [STORE_CONTENTS] = "contents",
};

struct store_link store_link_of(const struct build_id *id)
{
	char text[BUILD_ID_TEXT_SIZE] = "";
	struct store_link link;

	snprintf(link.folder, sizeof(link.folder), STORE_LINKS "/%.2s", build_id_format(id, text));
	snprintf(link.name, sizeof(link.name), "%s", text + 2);
	return link;
}

static int step(int parent, struct slice part, bool create)
{
	char name[NAME_MAX + 1];

	if (part.length > NAME_MAX || slice_equals(part, "..")) {
		errno = part.length > NAME_MAX ? ENAMETOOLONG : EINVAL;
		return -1;
	}
	snprintf(name, sizeof(name), "%.*s", SLICE_ARGS(part));
	if (create && mkdirat(parent, name, FOLDER_MODE) != 0 && errno != EEXIST)
		return -1;
	return openat(parent, name, FOLDER_FLAGS);
}

int store_walk(int top, struct slice path, bool create)
{
	int folder = openat(top, ".", FOLDER_FLAGS);

	for (struct slice part; folder >= 0 && slice_split(&path, "/", &part);) {
		if (!part.length)
			continue;

		const int next = step(folder, part, create), code = errno;

		close(folder);
		folder = next;
		errno = code;
	}
	return folder;
}

bool store_read_link(int top, const struct build_id *id, char entry[PATH_MAX])
{
	const struct store_link link = store_link_of(id);
	AUTO_CLOSE const int links = store_walk(top, slice_of(link.folder), false);
	char target[PATH_MAX], text[BUILD_ID_TEXT_SIZE];
	const ssize_t length = readlinkat(links, link.name, target, sizeof(target));
	struct slice rest = { target, length > 0 && length < PATH_MAX ? (size_t)length : 0 };

	if (!slice_skip(&rest, STORE_LINK_PREFIX))
		return false;
	snprintf(entry, PATH_MAX, "%.*s", SLICE_ARGS(rest));
	return strchr(entry, '/') && strcmp(basename(entry), build_id_format(id, text)) == 0;
}

int store_open_entry(int top, const struct build_id *id)
{
	char entry[PATH_MAX];

	return store_read_link(top, id, entry) ? store_walk(top, slice_of(entry), false) : -1;
}
