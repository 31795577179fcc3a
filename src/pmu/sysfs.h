/* The one-line files and the folders of sysfs. What is missing or unreadable is just empty. */
#pragma once

#include "base/arena.h"
#include "base/vector.h"

struct names {
	VECTOR_MEMBERS(const char *);
};

#define AUTO_NAMES CLEANUP(free_indirect) struct names

/* Gives the file's first line without the blanks around it, or null if that leaves nothing. */
PRINTF_LIKE(3, 4)
FALLIBLE sysfs_read_line(struct arena *arena, const char **line, const char *path_format, ...);
/* Appends the folder's entries, other than hidden ones, and sorts the names. */
PRINTF_LIKE(3, 4)
FALLIBLE sysfs_list(struct arena *arena, struct names *names, const char *path_format, ...);
PRINTF_LIKE(1, 2) bool sysfs_exists(const char *path_format, ...);
