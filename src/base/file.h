/* Reads and writes that go on until they are done. `name` is for messages. */
#pragma once

#include "base/error.h"
#include "base/text.h"

FALLIBLE file_write(int fd, const void *bytes, size_t size, const char *name);
FALLIBLE file_write_at(int fd, const void *bytes, size_t size, uint64_t offset, const char *name);
/* Stops short only at the end of the file. */
FALLIBLE file_read_at(int fd, void *bytes, size_t size, uint64_t offset, const char *name,
		      size_t *got);

/* Appends the whole file, which may be one of those in /proc that have no size. */
FALLIBLE file_load(const char *path, size_t limit, struct text *contents);

/* For paths that a recording names: never blocks on a FIFO, nor opens a device. */
FALLIBLE file_open_regular(const char *path, int *fd);

/* As in a shell, "-", "/dev/stdout" and their kin name a descriptor that is open. Else -1. */
int file_named_descriptor(const char *path);
