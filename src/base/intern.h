/* Interned strings: equal text gives the same pointer, which lives as long as the table. */
#pragma once

#include "base/arena.h"
#include "base/index.h"
#include "base/vector.h"

struct strings {
	struct arena arena;
	struct index index;
	VECTOR(const char *) all;
};

/* The chars must hold no NUL. */
FALLIBLE strings_intern(struct strings *strings, const char *chars, size_t length,
			const char **interned);
/* Null if the text was never interned. */
const char *strings_find(const struct strings *strings, const char *chars, size_t length);
void strings_deinit(struct strings *strings);
