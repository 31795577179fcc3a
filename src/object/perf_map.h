/*
 * The text in which a JIT names its code: a line "START SIZE NAME" for each function, with the
 * numbers in hexadecimal. It tells no times, so where lines overlap the later one wins.
 */
#pragma once

#include "object/symbol_table.h"

/* Lines of any other form are skipped. Fails if there is text, but no line of this form. */
FALLIBLE perf_map_read(int fd, const char *path, struct symbol_table *table);
