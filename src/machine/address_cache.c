#include "machine/address_cache.h"

#include <string.h>

enum {
	FEWEST_SLOTS = 1024,
	MOST_SLOTS = 64 * 1024,
};

static void place(struct address_cache *cache, struct cached_address entry)
{
	size_t i = hash_pair(entry.address, entry.context);

	while (cache->slots[i & cache->mask].context)
		i++;
	cache->slots[i & cache->mask] = entry;
	cache->count++;
}

static struct error *grow(struct address_cache *cache)
{
	const size_t old_size = cache->slots ? cache->mask + 1 : 0;
	struct address_cache grown = { .mask = MAX(old_size * 4, FEWEST_SLOTS) - 1 };

	TRY(allocated(grown.slots = calloc(grown.mask + 1, sizeof(*grown.slots))));
	for (size_t i = 0; i < old_size; i++)
		if (cache->slots[i].context)
			place(&grown, cache->slots[i]);
	free(cache->slots);
	*cache = grown;
	return NULL;
}

struct error *address_cache_add(struct address_cache *cache, struct cached_address entry)
{
	if (!cache->slots || (cache->count > cache->mask / 4 && cache->mask * 4 < MOST_SLOTS))
		TRY(grow(cache));
	else if (cache->count > cache->mask / 2)
		address_cache_clear(cache);
	place(cache, entry);
	return NULL;
}

void address_cache_clear(struct address_cache *cache)
{
	if (cache->slots)
		memset(cache->slots, 0, (cache->mask + 1) * sizeof(*cache->slots));
	cache->count = 0;
}

void address_cache_deinit(struct address_cache *cache)
{
	free(cache->slots);
	*cache = (struct address_cache){ 0 };
}
