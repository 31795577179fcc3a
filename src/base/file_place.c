#include "base/file_place.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <string.h>
#include <sys/vfs.h>

enum {
	MOST_LINKS = 40, /* as in the kernel */
	FOLDER_FLAGS = O_PATH | O_DIRECTORY | O_CLOEXEC,
};

struct walk {
	const char *path; /* for messages */
	int links;
};

static FALLIBLE walk_path(struct walk *walk, struct file_place *place, const char *path,
			  bool follows_last);

static FALLIBLE cannot_write(const struct walk *walk, int code)
{
	return error_from_errno(code, "cannot write %s", walk->path);
}

static FALLIBLE move_to(const struct walk *walk, struct file_place *place, int folder)
{
	if (folder < 0)
		return cannot_write(walk, errno);
	close(place->folder);
	*place = (struct file_place){ folder, ".", false };
	return NULL;
}

/* What does not exist yet would be made in a folder, which then has to be the user's. */
static bool belongs_to(const struct file_place *place, uid_t user)
{
	struct stat status;

	return (file_place_stat(place, &status) || fstat(place->folder, &status) == 0) &&
	       status.st_uid == user;
}

static FALLIBLE follow(struct walk *walk, struct file_place *place, int link, uid_t owner)
{
	const struct file_place start = *place;
	AUTO_FREE char *target = calloc(PATH_MAX, 1);

	TRY(allocated(target));
	if (++walk->links > MOST_LINKS)
		return cannot_write(walk, ELOOP);
	if (readlinkat(link, "", target, PATH_MAX - 1) < 0)
		return cannot_write(walk, errno);
	TRY(walk_path(walk, place, target, true));
	if (geteuid() != 0 || owner == 0 || belongs_to(place, owner))
		return NULL;

	return error_set_hint(
		error_create("will not write %s: '%s' is another user's symbolic link to %s",
			     walk->path, start.name, target),

		"name another place, or remove the link");
}

static FALLIBLE follow_if_link(struct walk *walk, struct file_place *place)
{
	AUTO_CLOSE const int fd = file_place_open(place, O_PATH, 0);
	struct statfs system;
	struct stat status;

	if (fd < 0)
		return errno == ENOENT ? NULL : cannot_write(walk, errno);
	if (fstat(fd, &status) != 0 || !S_ISLNK(status.st_mode))
		return NULL;
	place->is_kernels_link = fstatfs(fd, &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
	return place->is_kernels_link ? NULL : follow(walk, place, fd, status.st_uid);
}

/* A relative path counts from the place's folder. */
static struct error *walk_path(struct walk *walk, struct file_place *place, const char *path,
			       bool follows_last)
{
	if (*path == '/')
		TRY(move_to(walk, place, open("/", FOLDER_FLAGS)));
	for (path += strspn(path, "/"); *path; path += strspn(path, "/")) {
		const size_t length = strcspn(path, "/");

		if (length > NAME_MAX)
			return cannot_write(walk, ENAMETOOLONG);
		snprintf(place->name, sizeof(place->name), "%.*s", (int)length, path);
		path += length;
		if (*path || follows_last)
			TRY(follow_if_link(walk, place));
		if (*path)
			TRY(move_to(walk, place, file_place_open(place, FOLDER_FLAGS, 0)));
	}
	return NULL;
}

static FALLIBLE find(struct file_place *place, const char *path, bool follows_last)
{
	struct walk walk = { path, 0 };

	/* A user who cannot search the current folder may still name an absolute path. */
	*place = (struct file_place){ open(*path == '/' ? "/" : ".", FOLDER_FLAGS), ".", false };
	if (place->folder < 0 || !*path)
		return cannot_write(&walk, *path ? errno : ENOENT);
	return walk_path(&walk, place, path + strspn(path, "/"), follows_last);
}

struct error *file_place_find(struct file_place *place, const char *path)
{
	return find(place, path, true);
}

struct error *file_place_find_name(struct file_place *place, const char *path)
{
	return find(place, path, false);
}

void file_place_deinit(struct file_place *place)
{
	if (place->name[0])
		close_indirect(&place->folder);
	*place = (struct file_place){ 0 };
}

int file_place_open(const struct file_place *place, int flags, mode_t mode)
{
	return openat(place->folder, place->name,
		      flags | O_CLOEXEC | O_NOCTTY | (place->is_kernels_link ? 0 : O_NOFOLLOW),
		      mode);
}

bool file_place_stat(const struct file_place *place, struct stat *status)
{
	return fstatat(place->folder, place->name, status,
		       place->is_kernels_link ? 0 : AT_SYMLINK_NOFOLLOW) == 0;
}
