#include "profile/sums.h"

#include <string.h>

#include "base/hash.h"

/* Samples without a stack make keys of two words, which are not worth two calls. */
static inline uint64_t hash_words(const uint32_t *words, size_t length)
{
	return length == 2 ? hash_pair(words[0], words[1])
			   : hash_bytes(words, length * sizeof(*words), 0);
}

static inline bool has_key(const struct sum *sum, const uint32_t *words, size_t length)
{
	if (sum->length != length)
		return false;
	return length == 2 ? sum->words[0] == words[0] && sum->words[1] == words[1]
			   : memcmp(sum->words, words, length * sizeof(*words)) == 0;
}

struct error *sums_add(struct sums *sums, const uint32_t *words, size_t length, struct cost cost)
{
	const uint64_t hash = hash_words(words, length);
	struct probe probe = index_probe(&sums->index, hash);
	struct sum *sum;

	for (uint32_t place; probe_next(&probe, &place);) {
		sum = (struct sum *)&sums->pool.items[place];
		if (likely(has_key(sum, words, length))) {
			cost_add(&sum->cost, cost);
			sums->last_place = place;
			return NULL;
		}
	}
	TRY(vector_reserve(&sums->pool, sum_size_in_pool(length)));
	TRY(index_add(&sums->index, hash, sums->pool.count));
	sum = (struct sum *)&sums->pool.items[sums->pool.count];
	sums->last_place = (uint32_t)sums->pool.count;
	sums->pool.count += sum_size_in_pool(length);
	sum->cost = cost;
	sum->length = (uint32_t)length;
	memcpy(sum->words, words, length * sizeof(*words));
	return NULL;
}

void sums_close(struct sums *sums)
{
	index_deinit(&sums->index);
}

void sums_deinit(struct sums *sums)
{
	vector_deinit(&sums->pool);
	index_deinit(&sums->index);
}
