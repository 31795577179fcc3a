#include "base/intern.h"

#include <string.h>

#include "base/hash.h"

const char *strings_find(const struct strings *strings, const char *chars, size_t length)
{
	struct probe probe = index_probe(&strings->index, hash_bytes(chars, length, 0));

	for (uint32_t id; probe_next(&probe, &id);) {
		const char *known = strings->all.items[id];

		if (strncmp(known, chars, length) == 0 && known[length] == '\0')
			return known;
	}
	return NULL;
}

struct error *strings_intern(struct strings *strings, const char *chars, size_t length,
			     const char **interned)
{
	*interned = strings_find(strings, chars, length);
	if (*interned)
		return NULL;
	TRY(allocated(*interned = arena_string(&strings->arena, chars, length)));
	TRY(vector_push(&strings->all, *interned));
	return index_add(&strings->index, hash_bytes(chars, length, 0), strings->all.count - 1);
}

void strings_deinit(struct strings *strings)
{
	arena_deinit(&strings->arena);
	index_deinit(&strings->index);
	vector_deinit(&strings->all);
}
