#include "base/vector.h"

#include <string.h>

struct error *vector_grow(void *items, size_t *capacity, size_t count, size_t extra,
			  size_t item_size)
{
	size_t needed;
	void *old;

	if (__builtin_add_overflow(count, extra, &needed))
		return &error_no_memory;
	needed = MAX(needed, *capacity ? *capacity * 2 : 4);
	memcpy(&old, items, sizeof(old));

	void *grown = reallocarray(old, needed, item_size);

	TRY(allocated(grown));
	memcpy(items, &grown, sizeof(grown));
	*capacity = needed;
	return NULL;
}
