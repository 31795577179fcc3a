#include "cli/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/file.h"

static struct error *ask_for_another(struct error *error)
{
	return error_set_hint(error, "name another file with -o");
}

static struct error *adopt(struct destination *destination, int fd)
{
	destination->fd = fd;
	return fd < 0 ? ask_for_another(
				error_from_errno(errno, "cannot write %s", destination->name))
		      : NULL;
}

/* A slip such as "-o *.data" must not cost a recording. */
static bool is_recording(const char *path)
{
	AUTO_CLOSE const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	char magic[sizeof("PERFILE2")] = { 0 };

	return fd >= 0 && read(fd, magic, sizeof(magic) - 1) > 0 &&
	       (strcmp(magic, "PERFILE2") == 0 || strcmp(magic, "2ELIFREP") == 0);
}

static struct error *open_draft(struct destination *destination, mode_t mode)
{
	char *draft_path = NULL;

	TRY(allocated(destination->path));
	if (asprintf(&draft_path, "%s.%d.part", destination->path, getpid()) < 0)
		return &error_no_memory;

	AUTO_FREE char *owned = draft_path;

	TRY(adopt(destination, open(draft_path, O_WRONLY | O_CLOEXEC | O_CREAT | O_EXCL, mode)));
	destination->draft_path = TAKE(owned);
	return NULL;
}

struct error *destination_open(struct destination *destination, const char *path)
{
	const int descriptor = file_named_descriptor(path);
	struct stat status;

	*destination = (struct destination){ descriptor == STDOUT_FILENO ? "standard output" : path,
					     .fd = -1 };
	if (descriptor >= 0)
		return adopt(destination, fcntl(descriptor, F_DUPFD_CLOEXEC, 0));
	if (stat(path, &status) != 0) {
		if (errno != ENOENT || !path[0])
			return adopt(destination, -1);
		destination->path = strdup(path);
		return open_draft(destination, DEFFILEMODE);
	}
	if (!S_ISREG(status.st_mode))
		return adopt(destination, open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY));
	if (is_recording(path))
		return ask_for_another(error_create("%s is a recording, and would be lost", path));
	/* A symbolic link stays one, and a private file stays private. */
	destination->path = realpath(path, NULL);
	return destination->path ? open_draft(destination, status.st_mode & DEFFILEMODE)
				 : adopt(destination, -1);
}

struct error *destination_commit(struct destination *destination)
{
	if (close(take_fd(&destination->fd)) != 0 ||
	    (destination->draft_path && rename(destination->draft_path, destination->path) != 0))
		return error_from_errno(errno, "cannot write %s", destination->name);
	free(TAKE(destination->draft_path));
	return NULL;
}

void destination_deinit(struct destination *destination)
{
	if (destination->name)
		close_indirect(&destination->fd);
	if (destination->draft_path)
		unlink(destination->draft_path);
	free(destination->path);
	free(destination->draft_path);
	*destination = (struct destination){ 0 };
}
