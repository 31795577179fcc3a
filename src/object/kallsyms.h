/* A kernel's symbols in the text format of /proc/kallsyms, which System.map shares. */
#pragma once

#include "base/slice.h"
#include "base/text.h"
#include "object/symbol_table.h"

#define KALLSYMS_PATH "/proc/kallsyms"
#define KALLSYMS_SIZE_LIMIT (256 * MIB)

/* The symbols by which recordings say where the kernel was. 0 for one that is not listed. */
struct kernel_anchors {
	uint64_t text, stext;
};

struct kallsyms_module {
	uint32_t name;	/* in the string table */
	uint64_t start; /* of its code */
};

/* Zeroed means empty. */
struct kallsyms {
	struct symbol_table core;
	struct kernel_anchors anchors;
	struct symbol_table of_modules;
	VECTOR(struct kallsyms_module) modules;
	void *mapping; /* if `core` lies in a mapped index */
	size_t mapping_size;
};

/* If the kernel hid the addresses, the error has the code EPERM; for an empty file, ENODATA. */
FALLIBLE kallsyms_read(struct kallsyms *kallsyms, const char *path);
/* Reads only the start of the file, which is cheap even for /proc/kallsyms. */
FALLIBLE kallsyms_check_visible(const char *path);
bool kallsyms_shows_addresses(int fd);
void kallsyms_deinit(struct kallsyms *kallsyms);

/* These return 0 for what is not listed. */
uint64_t kallsyms_anchor(const struct kallsyms *kallsyms, const char *symbol);
uint64_t kallsyms_module_start(const struct kallsyms *kallsyms, const char *module);
