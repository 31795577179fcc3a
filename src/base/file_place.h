/*
 * Where a file is about to be written: an open folder, and a name in it.
 *
 * Root often writes where others can, and they could plant a symbolic link there that leads to a
 * file of root's. So for root, another user's link is followed only to what that user owns. The
 * path is walked one name at a time and the folder is held, so nothing can be swapped in
 * afterwards.
 */
#pragma once

#include <limits.h>
#include <sys/stat.h>

#include "base/error.h"

/* Zeroed means that there is none. */
struct file_place {
	int folder;
	char name[NAME_MAX + 1];
	bool is_kernels_link; /* as /proc/self/fd/1 is, which only the kernel can follow */
};

#define AUTO_FILE_PLACE CLEANUP(file_place_deinit) struct file_place

/* The file need not exist. */
FALLIBLE file_place_find(struct file_place *place, const char *path);
/* The same, but if the last name is a link, the place is that of the link itself. */
FALLIBLE file_place_find_name(struct file_place *place, const char *path);
void file_place_deinit(struct file_place *place);

/* Like open() and lstat(), but the kernel's links are followed. */
int file_place_open(const struct file_place *place, int flags, mode_t mode);
bool file_place_stat(const struct file_place *place, struct stat *status);
