/* Where the running kernel and its modules lie, and which builds they are. */
#pragma once

#include "base/arena.h"
#include "capture/sink.h"
#include "records/features.h"

struct kernel_map {
	struct file_identity file; /* "[kernel.kallsyms]", or a module's file or "[name]" */
	const char *reference;	   /* for the kernel: the symbol at `start`; else null */
	uint64_t start, length;
};

/* Zeroed means empty, which is also what a user gets from whom addresses are hidden. */
struct kernel_maps {
	VECTOR_MEMBERS(struct kernel_map);
	struct arena arena;
};

/* `root` stands before every path that is read: "", unless a test has a machine of its own. */
FALLIBLE kernel_maps_read(struct kernel_maps *maps, const char *root);
/* As MMAP records with the trailer of `attr`. */
FALLIBLE kernel_maps_describe(const struct kernel_maps *maps, const struct attr *attr,
			      bool with_build_ids, const struct sink *sink);
void kernel_maps_deinit(struct kernel_maps *maps);
