/*
 * C++ and Rust names as perf prints them: C++ with its parameters, Rust without its hashes.
 *
 * Only names in a mangling scheme are touched, so the C function `f` does not become `float`.
 */
#pragma once

#include "base/text.h"

/* Cheap: looks at the first characters only. */
bool looks_mangled(const char *name);
/* Appends the readable form of the name, or the name itself if it has none. */
void demangle(const char *name, struct text *text);
