/*
 * Gives a program or library one name in all the recordings that are compared.
 *
 * People keep the old build as "server-old", libraries change their version, and JIT code is named
 * after its process. So when a recording has a module that no earlier one had, and lacks one that
 * they had, the roster looks for signs that the two are the same. The first name stays.
 */
#pragma once

#include "profile/profile.h"

struct renaming {
	const char *name, *first_name;
};

struct renamings {
	VECTOR_MEMBERS(struct renaming);
};

/* Zeroed means empty. It keeps copies of all that it needs, and so may outlive the profiles. */
struct roster {
	struct renamings modules, comms;

	/* The rest is for roster.c alone. */
	VECTOR(struct member) members;
	struct keys names; /* numbered as the members are */
	struct arena arena;
	uint32_t recordings;
};

/* The profile must have comms and be named. Remarks on each pair that it makes. */
FALLIBLE roster_enter(struct roster *roster, const struct profile *profile,
		      const struct notices *notices);
void roster_deinit(struct roster *roster);

/* The first name of an object, which may be null, or of a command. */
const char *roster_module(const struct roster *roster, const struct object *object);
const char *roster_comm(const struct roster *roster, const char *comm);

/* Where the filter has one name of a module or command, adds its others. */
FALLIBLE roster_widen(const struct roster *roster, struct filter *filter);

/* Whether a module's short name has ".so" at its end, or before a version. */
bool is_library_name(const char *module);
/* The length of "libssl.so" for "libssl.so.3", and otherwise of the whole name. */
size_t length_without_version(const char *module);

/* Whether the rest of a name marks a copy that the compiler made, as ".isra.0" does. */
bool starts_with_copy_mark(const char *rest);
/* A function's name without what differs from build to build: "parse" for "parse.isra.0". */
struct slice lasting_name(const char *name);
