/* What code.c and code_kernel.c share: where one object's code is read from. */
#pragma once

#include "object/code.h"
#include "object/internal.h"

struct code_origin {
	const struct elf_file *file;   /* null if the code is read through `fd` */
	struct object_files own_files; /* those that the symbols had no need of */
	uint64_t shift;		       /* from the addresses of the symbols to the file's */
	int fd;			       /* a jitdump file or the kernel's memory; else -1 */
	struct layout memory;	       /* where the kernel's addresses are in the latter */
	uint16_t machine;
	struct symbol_table slots;
	const struct symbol_table *kernel_symbols; /* in that memory, for the calls of modules */
};

/* For the kernel and its modules. */
FALLIBLE find_kernel_code(struct object *object, struct code_origin *origin);
