#include "profile/collector.h"

#include "machine/callchain.h"

static struct error *number_context(struct collector *collector, const struct profile_query *query,
				    const struct item *item, const struct sample *sample,
				    const char *comm, uint32_t *number)
{
	const struct sample_id *id = &sample->id;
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
		.is_cut = needs & NEEDS_CUTS && sample->stack_end != STACK_WHOLE,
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
				 struct code_address code, struct code_key key, uint32_t *number)
{
	*number = (uint32_t)collector->frames.count;
	TRY(vector_push(&collector->frames,
			(struct frame){ .at = machine_locate(machine, code.space, code.address),
					.cpumode = code.cpumode,
					.is_return = code.is_return }));
	return locator_remember(&collector->locator, key, *number);
}

static inline struct error *number_frame(struct collector *collector, const struct machine *machine,
					 struct code_address code, uint32_t *number)
{
	const struct code_key key =
		locator_key(&collector->locator, machine, code.space, code.address,
			    (uint32_t)code.cpumode << 1 | code.is_return);

	if (likely(locator_recall(&collector->locator, key, number)))
		return NULL;
	return learn_frame(collector, machine, code, key, number);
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

	const struct scene *scene =
		locator_scene(&collector->locator, machine, &sample->id, item->moment);

	if (filter_has_threads(query->filter) &&
	    !filter_accepts_thread(query->filter, &sample->id, scene->comm))
		return NULL;
	TRY(vector_reserve(&collector->key, STACK_CALLCHAIN + sample->callchain.count));

	uint32_t *key = collector->key.items;

	const size_t limit = query->needs & NEEDS_CALLCHAIN ? query->max_stack : 0;
	struct chain_walk walk = chain_walk_begin(sample->callchain, item->event, scene);
	size_t depth = 0;

	TRY(number_context(collector, query, item, sample, scene->comm, &key[STACK_CONTEXT]));
	TRY(number_frame(collector, machine, sampled_address(&item->record, sample, scene),
			 &key[STACK_LEAF]));
	while (depth < limit && chain_walk_next(&walk))
		TRY(number_frame(collector, machine, walk.frame, &key[STACK_CALLCHAIN + depth++]));
	TRY(sums_add(&collector->stacks, key, STACK_CALLCHAIN + depth, cost));
	if (!(query->needs & NEEDS_BEATS))
		return NULL;
	return beats_add(&collector->beats, (struct beat){ sample->id.time, cost.period, 1,
							   collector->stacks.last_place });
}

void collector_deinit(struct collector *collector)
{
	keys_deinit(&collector->contexts);
	vector_deinit(&collector->frames);
	sums_deinit(&collector->stacks);
	vector_deinit(&collector->beats);
	free(collector->totals);
	locator_forget(&collector->locator);
	vector_deinit(&collector->key);
}
