/*
 * Numbers distinct keys from 0, in the order in which they are first seen. A key is any run of
 * bytes, so a struct used as one must have no padding. Zeroed means empty.
 */
#pragma once

#include "base/index.h"
#include "base/vector.h"

struct keys {
	VECTOR(uint8_t) pool;
	VECTOR(size_t) ends;
	struct index index;
};

/* A new key gets the number that keys_count() gave before. */
FALLIBLE keys_intern(struct keys *keys, const void *key, size_t size, uint32_t *number);
bool keys_find(const struct keys *keys, const void *key, size_t size, uint32_t *number);
void keys_deinit(struct keys *keys);

static inline size_t keys_count(const struct keys *keys)
{
	return keys->ends.count;
}

static inline size_t keys_start(const struct keys *keys, size_t number)
{
	return number ? keys->ends.items[number - 1] : 0;
}

/* Valid until the next key is added. Aligned as well as the sizes of the keys are. */
static inline void *keys_at(const struct keys *keys, size_t number)
{
	return keys->pool.items + keys_start(keys, number);
}

static inline size_t keys_size(const struct keys *keys, size_t number)
{
	return keys->ends.items[number] - keys_start(keys, number);
}
