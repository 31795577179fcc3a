/* Finds the parts of a build's DWARF that lie in further files. Each gives null if it cannot. */
#pragma once

#include "object/search.h"

/* Where a .dwo file may be. Only its units can tell whether it is the right one. */
enum split_place {
	SPLIT_AS_COMPILED,
	SPLIT_BELOW_PROGRAM,
	SPLIT_BESIDE_PROGRAM,
	SPLIT_PLACES,
};

/* `program` is the recorded path; `folder` and `name` are as the compiler noted them. */
struct elf_file *search_split(const struct search_places *places, const char *program,
			      const char *folder, const char *name, enum split_place place);
/* The .dwp file of a program. */
struct elf_file *search_package(const struct search_places *places, const char *program);

/* From .gnu_debugaltlink, or DWARF 5's .debug_sup. */
struct supplement_link {
	const char *path; /* null if the file needs no supplement */
	struct build_id id;
};

struct supplement_link supplement_link_of(const struct elf_file *file);
struct elf_file *search_supplement(const struct search_places *places, const struct elf_file *file,
				   struct supplement_link link);
