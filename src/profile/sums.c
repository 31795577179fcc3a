#include "profile/sums.h"

#include <string.h>

#include "base/cursor.h"
#include "base/hash.h"
#include "base/threads.h"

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

/* The index's slot should be on its way already. */
static inline void prefetch_sum(const struct sums *sums, uint64_t hash, size_t length)
{
	struct probe probe = index_probe(&sums->index, hash);
	uint32_t place;

	if (!probe_next(&probe, &place))
		return;

	const char *sum = (const char *)&sums->pool.items[place];
	const size_t size = sum_size_in_pool(length) * sizeof(uint64_t);

	for (size_t offset = 0; offset < size; offset += CACHE_LINE_SIZE)
		__builtin_prefetch(sum + offset);
	__builtin_prefetch(sum + size - 1);
}

struct error *sums_defer(const struct sums *sums, struct sum_batch *batch, const uint32_t *words,
			 size_t length, struct cost cost)
{
	const uint64_t hash = hash_words(words, length);

	index_prefetch(&sums->index, hash);
	TRY(vector_reserve(&batch->words, length));
	memcpy(batch->words.items + batch->words.count, words, length * sizeof(*words));
	batch->items[batch->count++] =
		(struct addition){ cost, hash, (uint32_t)batch->words.count, (uint32_t)length, 0 };
	batch->words.count += length;
	return NULL;
}

struct error *sums_add_batch(struct sums *sums, struct sum_batch *batch)
{
	const struct addition *end = batch->items + batch->count;

	for (struct addition *item = batch->items; item < end; item++)
		prefetch_sum(sums, item->hash, item->length);
	for (struct addition *item = batch->items; item < end; item++) {
		TRY(add_hashed(sums, batch->words.items + item->start, item->length, item->hash,
			       item->cost));
		item->place = sums->last_place;
	}
	batch->count = batch->words.count = 0;
	return NULL;
}

static struct error *count_some(struct sums *sums, const struct quad *keys, size_t count)
{
	uint64_t hashes[SUMS_AT_ONCE];

	for (size_t i = 0; i < count; i++) {
		hashes[i] = hash_pair(load_u64(keys[i].words, false),
				      load_u64(keys[i].words + 2, false));
		index_prefetch(&sums->index, hashes[i]);
	}
	for (size_t i = 0; i < count; i++)
		prefetch_sum(sums, hashes[i], COUNT_OF(keys->words));
	for (size_t i = 0; i < count; i++)
		TRY(add_hashed(sums, keys[i].words, COUNT_OF(keys->words), hashes[i],
			       (struct cost){ 1, 1 }));
	return NULL;
}

struct error *sums_count_quads(struct sums *sums, const struct quad *keys, size_t count)
{
	for (size_t done = 0; done < count; done += SUMS_AT_ONCE)
		TRY(count_some(sums, keys + done, MIN(count - done, SUMS_AT_ONCE)));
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
