#include "profile/collector.h"

#include "machine/callchain.h"

static struct error *number_context(struct collector *collector, const struct profile_query *query,
				    const struct item *item, const struct sample_id *id,
				    const char *comm, uint32_t *number)
{
	const uint32_t needs = query->needs;
	/* A thread without a name is remembered, for it may get one later. */
	const bool needs_tid = needs & NEEDS_TID || (needs & NEEDS_COMM && !comm);
	const struct context context = {
		.comm = needs & NEEDS_COMM ? comm : NULL,
		.time = needs & NEEDS_TIME ? id->time - id->time % query->time_quantum : 0,
		.event = item->event->index,
		.pid = needs & NEEDS_PID ? id->pid : 0,
		.tid = needs_tid ? id->tid : 0,
		.cpu = needs & NEEDS_CPU ? id->cpu : 0,
	};

	if (!keys_count(&collector->contexts) ||
	    memcmp(&context, &collector->last_context, sizeof(context)) != 0) {
		TRY(keys_intern(&collector->contexts, &context, sizeof(context),
				&collector->last_context_number));
		collector->last_context = context;
	}
	*number = collector->last_context_number;
	return NULL;
}

static struct error *learn_frame(struct collector *collector, const struct machine *machine,
				 uint32_t space, uint16_t cpumode, struct cached_address *entry)
{
	const struct frame_key key = { machine_locate(machine, space, entry->address), cpumode };
	uint32_t number;

	TRY(keys_intern(&collector->frames, &key, sizeof(key), &number));
	entry->value = number;
	return address_cache_add(&collector->frames_by_address, *entry);
}

static inline struct error *number_frame(struct collector *collector, const struct machine *machine,
					 uint32_t space, uint16_t cpumode, uint64_t address,
					 uint32_t *number)
{
	const uint64_t context = address_context(space, cpumode);
	uint64_t value;

	if (unlikely(
		    !address_cache_find(&collector->frames_by_address, address, context, &value))) {
		struct cached_address entry = { address, context, 0 };

		TRY(learn_frame(collector, machine, space, cpumode, &entry));
		value = entry.value;
	}
	*number = (uint32_t)value;
	return NULL;
}

static struct error *charge_stack(struct collector *collector, size_t words, struct cost cost)
{
	uint32_t stack;

	TRY(keys_intern(&collector->stacks, collector->key.items, words * sizeof(uint32_t),
			&stack));
	if (stack == collector->costs.count)
		return vector_push(&collector->costs, cost);
	cost_add(&collector->costs.items[stack], cost);
	return NULL;
}

struct error *collector_add(struct collector *collector, const struct profile *profile,
			    const struct item *item, const struct sample *sample)
{
	const struct profile_query *query = &profile->query;
	const struct machine *machine = profile->machine;
	const struct cost cost = { sample->period, 1 };

	if (!filter_window_holds(query->filter, &sample->id))
		return NULL;
	cost_add(&collector->totals[item->event->index], cost);

	const struct scene scene =
		machine_scene(machine, sample->id.pid, sample->id.tid, item->moment);

	if (filter_has_threads(query->filter) &&
	    !filter_accepts_thread(query->filter, &sample->id, scene.comm))
		return NULL;
	TRY(vector_reserve(&collector->key, STACK_CALLCHAIN + sample->callchain.count));

	uint32_t *key = collector->key.items;
	const uint16_t cpumode = record_cpumode(&item->record);
	const size_t limit = query->needs & NEEDS_CALLCHAIN ? query->max_stack : 0;
	struct chain_walk walk = chain_walk_begin(sample->callchain, &scene);
	size_t depth = 0;

	TRY(number_context(collector, query, item, &sample->id, scene.comm, &key[STACK_CONTEXT]));
	TRY(number_frame(collector, machine, scene_space(&scene, cpumode), cpumode, sample->ip,
			 &key[STACK_LEAF]));
	while (depth < limit && chain_walk_next(&walk))
		TRY(number_frame(collector, machine, walk.space, walk.cpumode, walk.address,
				 &key[STACK_CALLCHAIN + depth++]));
	return charge_stack(collector, STACK_CALLCHAIN + depth, cost);
}

void collector_deinit(struct collector *collector)
{
	keys_deinit(&collector->contexts);
	keys_deinit(&collector->frames);
	keys_deinit(&collector->stacks);
	vector_deinit(&collector->costs);
	free(collector->totals);
	address_cache_deinit(&collector->frames_by_address);
	vector_deinit(&collector->key);
}
