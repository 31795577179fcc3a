#include "pmu/sysfs.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/slice.h"

/* False if the path is too long, in which case no file has it. */
#define FORMAT_PATH(path, format)                                                \
	({                                                                       \
		va_list arguments;                                               \
		va_start(arguments, format);                                     \
		const int needed = vsnprintf(path, PATH_MAX, format, arguments); \
		va_end(arguments);                                               \
		needed < PATH_MAX;                                               \
	})

struct error *sysfs_read_line(struct arena *arena, const char **line, const char *path_format, ...)
{
	char path[PATH_MAX], page[4 * KIB];

	*line = NULL;
	if (!FORMAT_PATH(path, path_format))
		return NULL;

	AUTO_CLOSE const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	const ssize_t size = fd < 0 ? 0 : read(fd, page, sizeof(page) - 1);

	page[MAX(size, 0)] = '\0';

	const struct slice first = slice_trim((struct slice){ page, strcspn(page, "\n") });

	return first.length ? allocated(*line = arena_string(arena, first.chars, first.length))
			    : NULL;
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void close_folder(DIR *const *folder)
{
	if (*folder)
		closedir(*folder);
}

struct error *sysfs_list(struct arena *arena, struct names *names, const char *path_format, ...)
{
	char path[PATH_MAX];
	CLEANUP(close_folder) DIR *folder = FORMAT_PATH(path, path_format) ? opendir(path) : NULL;

	for (const struct dirent *entry; folder && (entry = readdir(folder));) {
		if (entry->d_name[0] == '.')
			continue;

		const char *name = arena_string(arena, entry->d_name, strlen(entry->d_name));

		TRY(allocated(name));
		TRY(vector_push(names, name));
	}
	vector_sort(names, compare_names);
	return NULL;
}

bool sysfs_exists(const char *path_format, ...)
{
	char path[PATH_MAX];

	return FORMAT_PATH(path, path_format) && access(path, F_OK) == 0;
}
