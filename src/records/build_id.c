#include "records/build_id.h"

#include <string.h>

struct build_id build_id_from_bytes(const void *bytes, size_t size)
{
	struct build_id id = { .size = (uint8_t)MIN(size, BUILD_ID_MAX_SIZE) };

	if (id.size)
		memcpy(id.bytes, bytes, id.size);
	return id;
}

bool build_id_equal(const struct build_id *a, const struct build_id *b)
{
	return memcmp(a->bytes, b->bytes, sizeof(a->bytes)) == 0;
}

const char *build_id_format(const struct build_id *id, char text[BUILD_ID_TEXT_SIZE])
{
	static const char digits[] = "0123456789abcdef";
	char *end = text;

	for (size_t i = 0; i < id->size; i++) {
		*end++ = digits[id->bytes[i] >> 4];
		*end++ = digits[id->bytes[i] & 15];
	}
	*end = '\0';
	return text;
}
