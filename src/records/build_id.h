/* The identity of a program file or a kernel. */
#pragma once

#include "base/compiler.h"

enum {
	BUILD_ID_MAX_SIZE = 20,
	BUILD_ID_TEXT_SIZE = 2 * BUILD_ID_MAX_SIZE + 1,
};

struct build_id {
	uint8_t bytes[BUILD_ID_MAX_SIZE]; /* zero past `size` */
	uint8_t size;			  /* 0 when the id is not known */
};

/* Keeps the first 20 bytes of a longer id, as the kernel and perf do. */
struct build_id build_id_from_bytes(const void *bytes, size_t size);
/* Ignores the sizes: old recordings pad every id to 20 bytes with zeros. */
bool build_id_equal(const struct build_id *a, const struct build_id *b);
/* Returns `text`, filled with hexadecimal digits. */
const char *build_id_format(const struct build_id *id, char text[BUILD_ID_TEXT_SIZE]);
