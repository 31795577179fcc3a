#include "perfdata/writer_output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/file.h"

#define PRIVATE_MODE (S_IRUSR | S_IWUSR)

struct error *ask_for_another_output(struct error *error)
{
	return error && error->hint ? error : error_set_hint(error, "name another file with -o");
}

bool output_is_stdout(const char *path)
{
	return file_named_descriptor(path) == STDOUT_FILENO;
}

static struct error *adopt_stream(struct output *output, int fd)
{
	output->fd = fd;
	output->is_stream = true;
	if (fd < 0)
		return error_from_errno(errno, "cannot open %s", output->name);
	if (isatty(fd))
		return error_set_hint(error_create("a recording is not written to a terminal"),
				      "pipe it into another command, or name a file with -o");
	return NULL;
}

/* Between lstat() and open(), somebody may have put another file there. */
static bool is_still(int fd, const struct stat *seen)
{
	struct stat status;

	return fstat(fd, &status) == 0 && status.st_dev == seen->st_dev &&
	       status.st_ino == seen->st_ino;
}

/* Scripts make their output with mktemp, and may hold it open. */
static bool is_placeholder(const struct stat *status)
{
	return S_ISREG(status->st_mode) && status->st_size == 0 && status->st_nlink == 1 &&
	       status->st_uid == geteuid();
}

static struct error *open_existing(struct output *output, const struct stat *seen)
{
	const int fd = file_place_open(&output->place, O_WRONLY, 0);

	if (!S_ISREG(seen->st_mode))
		TRY(adopt_stream(output, fd));
	else if ((output->fd = fd) < 0)
		return error_from_errno(errno, "cannot open %s", output->name);
	if (!is_still(fd, seen))
		return error_create("%s was replaced while it was being opened", output->name);
	if (!output->is_stream && fchmod(fd, PRIVATE_MODE) != 0)
		return error_from_errno(errno, "cannot make %s private", output->name);
	return NULL;
}

static bool move(const struct output *output, const char *from, const char *to, unsigned flags)
{
	return renameat2(output->place.folder, from, output->place.folder, to, flags) == 0;
}

static struct error *set_aside(struct output *output, const char *old_path)
{
	struct stat status;
	char *path = NULL;

	if (fstatat(output->place.folder, old_path, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
	    S_ISDIR(status.st_mode))
		return NULL;
	if (asprintf(&path, "%s.%d", old_path, getpid()) < 0)
		return &error_no_memory;
	if (move(output, old_path, path, RENAME_NOREPLACE))
		output->older_path = path;
	else
		free(path);
	return NULL;
}

static struct error *keep_as_old(struct output *output)
{
	char *old_path = NULL;

	if (asprintf(&old_path, "%s.old", output->place.name) < 0)
		return &error_no_memory;

	AUTO_FREE char *owned = old_path;

	TRY(set_aside(output, old_path));
	if (!move(output, output->place.name, old_path, 0)) {
		const int code = errno;

		if (output->older_path)
			move(output, output->older_path, old_path, 0);
		return ask_for_another_output(error_from_errno(code, "cannot keep %s as %s.old",
							       output->name, output->name));
	}
	output->old_path = TAKE(owned);
	return NULL;
}

struct error *output_open(struct output *output, const char *path)
{
	const int descriptor = file_named_descriptor(path);
	struct stat status;

	*output = (struct output){ output_is_stdout(path) ? "standard output" : path, .fd = -1 };
	if (descriptor >= 0)
		return adopt_stream(output, fcntl(descriptor, F_DUPFD_CLOEXEC, 0));
	TRY(ask_for_another_output(file_place_find_name(&output->place, path)));
	if (file_place_stat(&output->place, &status)) {
		if (S_ISFIFO(status.st_mode) || S_ISCHR(status.st_mode) || is_placeholder(&status))
			return open_existing(output, &status);
		if (!S_ISREG(status.st_mode) && !S_ISLNK(status.st_mode))
			return ask_for_another_output(
				error_create("%s is in the way, and is no file", path));
		TRY(keep_as_old(output));
	}
	output->fd = file_place_open(&output->place, O_WRONLY | O_CREAT | O_EXCL, PRIVATE_MODE);
	output->is_new = output->fd >= 0;
	if (!output->is_new)
		return ask_for_another_output(error_from_errno(errno, "cannot create %s", path));
	return NULL;
}

void output_revert(const struct output *output)
{
	if (output->old_path)
		move(output, output->old_path, output->place.name, 0);
	else if (output->is_new)
		unlinkat(output->place.folder, output->place.name, 0);
	if (output->old_path && output->older_path)
		move(output, output->older_path, output->old_path, 0);
}

void output_commit(struct output *output)
{
	if (output->older_path)
		unlinkat(output->place.folder, output->older_path, 0);
	free(TAKE(output->older_path));
}

void output_deinit(struct output *output)
{
	output_commit(output);
	if (output->name)
		close_indirect(&output->fd);
	file_place_deinit(&output->place);
	free(output->old_path);
	*output = (struct output){ 0 };
}
