/*
 * The quick way from an SPE trace to a plain profile. An operation is a sample of three events on
 * average, and sampled operations have no locality, so each sample would wait for memory twice.
 * Instead, a whole block looks up one counter for each operation, with all the loads under way at
 * once. The counters become stacks at the end.
 */
#include "profile/collector.h"

#include "pipeline/trace_reader.h"

enum {
	FEWEST_SLOTS = 1024,
	EVENT_SETS = 1 << SPE_EVENT_COUNT,
};

/* Half a cache line. */
struct operation_counter {
	uint64_t offset;
	uint32_t object_and_variant; /* with the offset, a code_key */
	uint32_t context;	     /* of no event in particular */
	uint32_t events;	     /* BIT(enum spe_event); 0 in a free slot */
	uint32_t leaf;
	uint64_t count;
};

struct operation_counters {
	const struct spe_synthesis *synthesis;
	struct operation_counter *slots;
	size_t size, used;
	uint64_t totals[EVENT_SETS]; /* with the operations of threads that the filter refused */
};

struct lookup {
	struct operation_counter key;
	struct code_address code;
};

static inline size_t hash_counter(const struct operation_counter *key)
{
	return hash_pair(key->offset + ((uint64_t)key->events << 48),
			 (uint64_t)key->context << 32 | key->object_and_variant);
}

/* The key's slot, or a free one. */
static inline struct operation_counter *find_slot(const struct operation_counters *counters,
						  const struct operation_counter *key)
{
	for (size_t i = hash_counter(key);; i++) {
		struct operation_counter *slot = &counters->slots[i & (counters->size - 1)];

		if (likely(!((slot->offset ^ key->offset) | (slot->context ^ key->context) |
			     (slot->object_and_variant ^ key->object_and_variant) |
			     (slot->events ^ key->events))) ||
		    !slot->events)
			return slot;
	}
}

static struct error *grow(struct operation_counters *counters)
{
	const size_t old_size = counters->size, size = MAX(2 * old_size, FEWEST_SLOTS);
	AUTO_FREE struct operation_counter *old = counters->slots;

	counters->slots = threads_allocate(1, size * sizeof(*old));
	counters->size = counters->slots ? size : 0;
	TRY(allocated(counters->slots));
	for (size_t i = 0; i < old_size; i++)
		if (old[i].events)
			*find_slot(counters, &old[i]) = old[i];
	return NULL;
}

static const struct event *first_event(const struct spe_synthesis *synthesis, uint32_t events)
{
	return synthesis->events[__builtin_ctz(events)];
}

/* Works out the keys of the operations that pass the filters, and starts to load their slots. */
static struct error *start_lookups(struct collector *collector, const struct profile *profile,
				   const struct traced_block *block, struct lookup *lookups,
				   size_t *count)
{
	const struct filter *filter = profile->query.filter;
	struct operation_counters *counters = collector->operations;
	const struct event *any_event =
		first_event(block->synthesis, block->synthesis->request.events);
	struct sample_id last = { 0 };
	const char *last_comm = NULL;
	uint32_t context = 0;

	for (const struct traced *next = block->items; next < block->items + block->count; next++) {
		const struct sample_id id = traced_id(next, block->has_times);

		if (!filter_window_holds(filter, &id))
			continue;
		counters->totals[next->events]++;

		const struct scene *scene =
			locator_scene(&collector->locator, profile->machine, &id, next->moment);

		if (filter_has_threads(filter) && !filter_accepts_thread(filter, &id, scene->comm))
			continue;
		if (unlikely(!*count || id.tid != last.tid || id.pid != last.pid ||
			     scene->comm != last_comm))
			TRY(collector_number_context(collector, &profile->query, any_event, &id,
						     scene->comm, false, &context));
		last.pid = id.pid;
		last.tid = id.tid;
		last_comm = scene->comm;

		const uint16_t cpumode = traced_cpumode(next);
		const struct code_address code = { next->operation.pc, scene_space(scene, cpumode),
						   cpumode, false };
		const struct code_key key = locator_key(&collector->locator, profile->machine,
							code.space, code.address, cpumode);
		struct lookup *lookup = &lookups[(*count)++];

		*lookup = (struct lookup){
			{ key.offset, key.object_and_variant, context, next->events, 0, 0 }, code
		};
		__builtin_prefetch(
			&counters->slots[hash_counter(&lookup->key) & (counters->size - 1)]);
	}
	return NULL;
}

struct error *collect_operations(struct collector *collector, const struct profile *profile,
				 const struct traced_block *block)
{
	if (!collector->operations)
		TRY(allocated(collector->operations = calloc(1, sizeof(*collector->operations))));

	struct operation_counters *counters = collector->operations;
	struct lookup lookups[TRACED_BLOCK_SIZE];
	size_t count = 0;

	counters->synthesis = block->synthesis;
	if (2 * (counters->used + TRACED_BLOCK_SIZE) > counters->size)
		TRY(grow(counters));
	TRY(start_lookups(collector, profile, block, lookups, &count));
	for (const struct lookup *lookup = lookups; lookup < lookups + count; lookup++) {
		struct operation_counter *slot = find_slot(counters, &lookup->key);

		if (unlikely(!slot->events)) {
			*slot = lookup->key;
			counters->used++;
			TRY(collector_number_frame(collector, profile->machine, lookup->code,
						   &slot->leaf));
		}
		slot->count++;
	}
	return NULL;
}

static struct cost cost_of(const struct spe_synthesis *synthesis, uint64_t count)
{
	uint64_t period;

	if (__builtin_mul_overflow(count, synthesis->request.period, &period))
		period = UINT64_MAX;
	return (struct cost){ period, count };
}

static struct error *stack_counter(struct collector *collector,
				   const struct operation_counter *counter)
{
	const struct spe_synthesis *synthesis = collector->operations->synthesis;
	struct context context = *(struct context *)keys_at(&collector->contexts, counter->context);
	uint32_t key[] = { [STACK_LEAF] = counter->leaf };

	for (uint32_t events = counter->events; events; events &= events - 1) {
		context.event = first_event(synthesis, events)->index;
		TRY(keys_intern(&collector->contexts, &context, sizeof(context),
				&key[STACK_CONTEXT]));
		TRY(sums_add(&collector->stacks, key, COUNT_OF(key),
			     cost_of(synthesis, counter->count)));
	}
	return NULL;
}

struct error *collector_stack_operations(struct collector *collector)
{
	const struct operation_counters *counters = collector->operations;

	if (!counters)
		return NULL;
	for (uint32_t set = 0; set < EVENT_SETS; set++)
		for (uint32_t events = counters->totals[set] ? set : 0; events;
		     events &= events - 1)
			cost_add(
				&collector->totals[first_event(counters->synthesis, events)->index],
				cost_of(counters->synthesis, counters->totals[set]));
	for (size_t i = 0; i < counters->size; i++)
		if (counters->slots[i].events)
			TRY(stack_counter(collector, &counters->slots[i]));
	operation_counters_destroy(TAKE(collector->operations));
	return NULL;
}

void operation_counters_destroy(struct operation_counters *counters)
{
	if (counters)
		free(counters->slots);
	free(counters);
}
