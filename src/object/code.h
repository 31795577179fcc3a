/*
 * The machine code of an object's functions, and the names of the addresses in it. Like symbols,
 * code is taken only from a file or kernel that is the one that was recorded.
 *
 * For one thread at a time for each object.
 */
#pragma once

#include "arch/instruction.h"
#include "object/object.h"

#define LARGEST_FUNCTION (16 * MIB)

struct code {
	struct code_span span;	  /* at link-time addresses; JIT code at those where it first ran */
	uint16_t machine;	  /* as in an ELF header */
	const char *path;	  /* of an ELF file that has the code at these addresses, or null */
	bool is_unlinked;	  /* so where it refers to other sections, it has blanks */
	uint64_t shift;		  /* from the addresses of the object's symbols to these */
	struct timespec built_by; /* the latest that it can have been compiled; 0 if unknown */
};

/* The bytes are copied to the arena. If there are none, the error says why, and what would help. */
FALLIBLE object_read_code(struct object *object, const struct symbol *symbol, struct arena *arena,
			  struct code *code);

/* What is at an address that code refers to. */
struct address_name {
	const char *name;	     /* null if it is not known */
	uint64_t offset;	     /* from the start of that function or variable */
	const struct symbol *symbol; /* if it is one of the object's own */
	bool is_slot; /* of the global offset table; the name is of what it points to */
};

struct address_name object_name_address(struct object *object, const struct code *code,
					uint64_t address);
