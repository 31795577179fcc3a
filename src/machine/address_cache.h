/*
 * Remembers one word for each address that a thread has looked up. A recording has millions of
 * frames but few addresses, so this stands in front of everything that resolves one.
 *
 * Its memory is bounded: when it is full, it forgets everything. Zeroed means empty.
 */
#pragma once

#include "base/error.h"
#include "base/hash.h"

struct cached_address {
	uint64_t address;
	uint64_t context; /* 0 in a free slot */
	uint64_t value;
};

struct address_cache {
	struct cached_address *slots;
	size_t mask, count;
};

/* Joins the space with whatever else the value depends on. */
static inline uint64_t address_context(uint32_t space, uint16_t variant)
{
	return (uint64_t)space << 32 | (uint64_t)variant << 1 | 1;
}

static inline bool address_cache_find(const struct address_cache *cache, uint64_t address,
				      uint64_t context, uint64_t *value)
{
	if (unlikely(!cache->slots))
		return false;
	for (size_t i = hash_pair(address, context);; i++) {
		const struct cached_address *slot = &cache->slots[i & cache->mask];

		if (likely(slot->address == address && slot->context == context)) {
			*value = slot->value;
			return true;
		}
		if (!slot->context)
			return false;
	}
}

FALLIBLE address_cache_add(struct address_cache *cache, struct cached_address entry);
void address_cache_clear(struct address_cache *cache);
void address_cache_deinit(struct address_cache *cache);
