/*
 * The names of an object's functions and source files, each made once from what DWARF has and then
 * shared by all threads. Equal text is the same pointer.
 */
#pragma once

#include "object/dwarf.h"
#include "object/source.h"

struct source_names;

FALLIBLE source_names_create(bool demangles, struct source_names **names);
void source_names_destroy(struct source_names *names);

FALLIBLE source_names_function(struct source_names *names, const struct dwarf_frame *frame,
			       const char **function);
FALLIBLE source_names_line(struct source_names *names, struct dwarf_line raw,
			   struct source_line *line);
