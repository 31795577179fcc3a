#include "base/keys.h"

#include <string.h>

#include "base/hash.h"

static bool find(const struct keys *keys, uint64_t hash, const void *key, size_t size,
		 uint32_t *number)
{
	for (struct probe probe = index_probe(&keys->index, hash); probe_next(&probe, number);)
		if (keys_size(keys, *number) == size &&
		    memcmp(keys_at(keys, *number), key, size) == 0)
			return true;
	return false;
}

bool keys_find(const struct keys *keys, const void *key, size_t size, uint32_t *number)
{
	return find(keys, hash_bytes(key, size, 0), key, size, number);
}

struct error *keys_intern(struct keys *keys, const void *key, size_t size, uint32_t *number)
{
	const uint64_t hash = hash_bytes(key, size, 0);

	if (find(keys, hash, key, size, number))
		return NULL;
	TRY(vector_reserve(&keys->pool, size + 1));
	memcpy(keys->pool.items + keys->pool.count, key, size);
	keys->pool.count += size;
	*number = (uint32_t)keys_count(keys);
	TRY(vector_push(&keys->ends, keys->pool.count));
	return index_add(&keys->index, hash, *number);
}

void keys_deinit(struct keys *keys)
{
	vector_deinit(&keys->pool);
	vector_deinit(&keys->ends);
	index_deinit(&keys->index);
}
