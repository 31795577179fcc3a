/*
 * The tracing data of a recording, taken apart: a text for each tracepoint, which says how its
 * samples are laid out. All of it points into that data. What is damaged is left out.
 */
#pragma once

#include "base/slice.h"
#include "base/vector.h"

struct tracing_format {
	uint64_t id;
	const char *system;
	struct slice name, text;
};

struct tracing_formats {
	VECTOR_MEMBERS(struct tracing_format); /* by id */
	struct slice kernel_strings;	       /* lines of: 0xffffffff82000000 : "text" */
	bool is_big_endian;
	uint8_t long_size;
};

/* Into zeroed formats. The data may be empty. */
FALLIBLE tracing_formats_decode(struct slice data, struct tracing_formats *formats);
/* Null if none has the id. */
const struct tracing_format *tracing_formats_find(const struct tracing_formats *formats,
						  uint64_t id);
