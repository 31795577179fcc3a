#include "pipeline/worker.h"

/* Puts the deferred frames in place of the cookie. Their record follows the sample's. */
static struct error *join_deferred_chain(struct worker *worker, const struct item *item,
					 struct sample *sample)
{
	const struct record record =
		record_at(item->record.bytes + item->record.size, item->record.swapped);
	struct cursor body = record_body(&record);

	cursor_u64(&body);

	const struct words user = cursor_words(&body, cursor_u64(&body)),
			   kernel = sample->callchain;

	worker->callchain.count = 0;
	for (size_t i = 0; i + 2 < kernel.count; i++)
		TRY(vector_push(&worker->callchain, words_at(kernel, i)));
	TRY(vector_push(&worker->callchain, PERF_CONTEXT_USER));
	for (size_t i = 0; i < user.count; i++)
		TRY(vector_push(&worker->callchain, words_at(user, i)));
	sample->callchain = (struct words){ (const uint8_t *)worker->callchain.items,
					    worker->callchain.count, false };
	return NULL;
}

static struct error *deliver_recorders_own(struct worker *worker, const struct item *item)
{
	const struct consumer *consumer = worker->consumer;
	const struct traces *traces = worker->sampler.traces;

	TRY(consumer->record(consumer->context, worker->number, item, NULL));
	if (item->record.type != RECORD_AUXTRACE || !consumer->trace || !traces->synthesis)
		return NULL;
	return consumer->trace(consumer->context, worker->number,
			       traces_find(traces, item->moment.position));
}

static struct error *deliver_other(struct worker *worker, const struct item *item)
{
	const struct consumer *consumer = worker->consumer;
	struct sideband decoded;

	if (!item->event)
		return deliver_recorders_own(worker, item);
	if (sideband_decode(&item->record, &item->event->attr, &decoded))
		return consumer->record(consumer->context, worker->number, item, &decoded);
	damage_note_short_record(&worker->damage, item);
	return NULL;
}

/* `entry` is null for a record of a plain run. */
static inline struct error *deliver(struct worker *worker, const struct item *item,
				    const struct entry *entry)
{
	const struct consumer *consumer = worker->consumer;
	struct sample_details details;
	struct sample sample;

	if (unlikely(item->record.type != RECORD_SAMPLE))
		return consumer->record ? deliver_other(worker, item) : NULL;
	if (unlikely(!item->event))
		return NULL;

	/* A counter's entry has that counter's event, but the layout is the leader's. */
	const bool is_counter = entry && entry->period;
	const struct event *owner =
		is_counter ? record_event(&item->record, worker->timeline.events) : item->event;

	if (unlikely(!sample_decode(&item->record, owner, &sample, &details))) {
		damage_note_short_record(&worker->damage, item);
		return NULL;
	}
	if (is_counter) {
		sample.period = entry->period;
		sample.id.id = entry->id;
	}
	if (entry && entry->older_calls)
		details.older_calls = (struct words){ item->record.bytes + item->record.size,
						      entry->older_calls, false };
	if (entry && entry->has_deferred_chain)
		TRY(join_deferred_chain(worker, item, &sample));
	if (consumer->wants_stacks && owner->attr.sample_type & PERF_SAMPLE_CALLCHAIN)
		TRY(unwinder_complete(&worker->unwinder, &item->record, &owner->attr, item->moment,
				      &sample));
	return consumer->sample(consumer->context, worker->number, item, &sample);
}

static struct error *process_run(struct worker *worker, const struct run *run)
{
	const uint8_t *bytes = run->bytes;
	struct item item;

	if (run->buffer)
		return trace_sampler_deliver_buffer(&worker->sampler, run->buffer);
	if (!bytes) {
		TRY(vector_reserve(&worker->run_bytes, run->size));
		TRY(run_read(run, worker->timeline.swapped, worker->run_bytes.items));
		bytes = worker->run_bytes.items;
	}
	for (size_t at = 0; at < run->size; at += item.record.size) {
		item_at(&worker->timeline, run, bytes, at, &item);
		TRY(deliver(worker, &item, NULL));
	}
	return NULL;
}

struct error *worker_process(struct worker *worker, const struct batch *batch)
{
	if (batch->run)
		return process_run(worker, batch->run);
	vector_for_each(entry, &batch->entries) {
		const uint8_t *bytes = (const uint8_t *)batch->bytes.chars + entry->at;

		if (entry->is_traced) {
			struct traced traced;

			TRY(trace_sampler_deliver(&worker->sampler,
						  memcpy(&traced, bytes, sizeof(traced))));
			continue;
		}

		const struct item item = { record_at(bytes, worker->timeline.swapped), entry->event,
					   entry->moment, entry->origin };

		TRY(deliver(worker, &item, entry));
	}
	return NULL;
}

void worker_deinit(struct worker *worker)
{
	error_destroy(worker->damage.error);
	vector_deinit(&worker->run_bytes);
	vector_deinit(&worker->callchain);
	unwinder_deinit(&worker->unwinder);
}
