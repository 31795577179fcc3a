/*
 * Where in the source an offset of an object is: its file and line, and the inlined calls that
 * lead there. DWARF is read in process, and only as far as the offsets asked about need it.
 *
 * Any number of threads may ask, and no answer depends on the order of the questions. Strings and
 * files live as long as the objects; within one object, equal strings are the same pointer.
 * Missing or damaged DWARF gives empty answers, and objects_explain() tells of the damage. Only
 * running out of memory is an error.
 *
 * For a return address, ask about the byte before it, which belongs to the call.
 */
#pragma once

#include "base/vector.h"
#include "object/object.h"

/* One file may have several of these, so compare their strings. */
struct source_file {
	const char *name;      /* as the compiler recorded it, perhaps with folders */
	const char *base_name; /* what perf shows, unless given --full-source-path */
	const char *path;      /* joined to its folder and to that of the compilation */
};

struct source_line {
	const struct source_file *file; /* null if it is not known */
	uint32_t number;		/* 0 for code that the compiler ascribes to no line */
};

struct source_frame {
	const char *function; /* demangled like a symbol's name; "??" if it has none */
	struct source_line line;
	uint32_t function_line; /* where it is defined; 0 if unknown, or not asked for */
};

struct source_frames {
	VECTOR_MEMBERS(struct source_frame);
	bool wants_function_lines;
};

/* Whether there is any DWARF to ask. Opens it, so that this can be done beside other work. */
bool object_has_source(struct object *object);

/* The line of the offset itself. Cheaper than its frames, since no function is looked at. */
FALLIBLE object_find_line(struct object *object, uint64_t offset, struct source_line *line);

/*
 * Replaces the contents of `frames` with those at the offset, innermost first; none if DWARF says
 * nothing about it. The first has the line of the offset, and each other one the line at which it
 * calls the frame before. All are inlined but the last, the function that holds the code. That one
 * too has DWARF's name ("parse"), where perf shows the symbol's ("parse.cold").
 */
FALLIBLE object_find_frames(struct object *object, uint64_t offset, struct source_frames *frames);
