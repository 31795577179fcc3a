#include "profile/sums.h"

#include <string.h>

#include "base/cursor.h"
#include "base/hash.h"

enum {
	KEYS_AT_ONCE = 32,
};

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

static inline struct error *add_hashed(struct sums *sums, const uint32_t *words, size_t length,
				       uint64_t hash, struct cost cost)
{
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

struct error *sums_add(struct sums *sums, const uint32_t *words, size_t length, struct cost cost)
{
	return add_hashed(sums, words, length, hash_words(words, length), cost);
}

static struct error *count_some(struct sums *sums, const struct quad *keys, size_t count)
{
	uint64_t hashes[KEYS_AT_ONCE];

	for (size_t i = 0; i < count; i++) {
		hashes[i] = hash_pair(load_u64(keys[i].words, false),
				      load_u64(keys[i].words + 2, false));
		index_prefetch(&sums->index, hashes[i]);
	}
	for (size_t i = 0; i < count; i++) {
		struct probe probe = index_probe(&sums->index, hashes[i]);
		uint32_t place;

		if (probe_next(&probe, &place))
			__builtin_prefetch(&sums->pool.items[place] + 2);
	}
	for (size_t i = 0; i < count; i++)
		TRY(add_hashed(sums, keys[i].words, COUNT_OF(keys->words), hashes[i],
			       (struct cost){ 1, 1 }));
	return NULL;
}

struct error *sums_count_quads(struct sums *sums, const struct quad *keys, size_t count)
{
	for (size_t done = 0; done < count; done += KEYS_AT_ONCE)
		TRY(count_some(sums, keys + done, MIN(count - done, KEYS_AT_ONCE)));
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
