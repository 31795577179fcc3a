/*
 * Finds the build id of a file, an image in memory, the running kernel or a loaded module.
 *
 * Many have none, so none of this is an error: whatever cannot be read, is not ELF or carries no
 * id yields an id of size 0. Only headers and notes are read.
 */
#pragma once

#include <libelf.h>

#include "records/build_id.h"

struct build_id build_id_of_elf(Elf *elf);
struct build_id build_id_of_fd(int fd);
/* Never blocks on a FIFO, nor opens a device. */
struct build_id build_id_of_path(const char *path);
struct build_id build_id_of_image(const void *image, size_t size);

struct build_id build_id_of_running_kernel(void);
/* Takes the name as /proc/modules has it: "nf_conntrack". */
struct build_id build_id_of_loaded_module(const char *name);

/* This process's vdso as a whole ELF file, or null if the kernel maps none. */
const void *vdso_image(size_t *size);
struct build_id build_id_of_vdso(void);
