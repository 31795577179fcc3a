#include "pipeline/amender.h"

#include "base/hash.h"

bool amender_is_needed(const struct events *events)
{
	vector_for_each(event, events)
		if ((*event)->attr.sample_type & PERF_SAMPLE_READ || (*event)->attr.defer_callchain)
			return true;
	return false;
}

static struct error *take_growth(struct amender *amender, struct last_reading now, uint64_t *growth)
{
	const uint64_t hash = hash_pair(now.id, now.tid);
	struct probe probe = index_probe(&amender->readings_by_id, hash);

	for (uint32_t i; probe_next(&probe, &i);) {
		struct last_reading *last = &amender->readings.items[i];

		if (last->id == now.id && last->tid == now.tid) {
			/* A count that falls is a new thread's, under an old number. */
			*growth = now.value - (now.value >= last->value ? last->value : 0);
			last->value = now.value;
			return NULL;
		}
	}
	*growth = now.value;
	TRY(vector_push(&amender->readings, now));
	return index_add(&amender->readings_by_id, hash, amender->readings.count - 1);
}

/* Replaces the batch's last entry, a sample, with one for each counter that has grown. */
static struct error *split_by_counter(struct amender *amender, const struct sample *sample,
				      struct batch *batch)
{
	const struct counter_values *values = &sample->details->read;
	struct entry entry = batch->entries.items[--batch->entries.count];
	/* An inherited counter counts each thread apart. */
	const uint32_t tid = entry.event->attr.inherit ? sample->id.tid : 0;

	for (size_t i = 0; i < values->count; i++) {
		const struct counter_value counter = counter_values_at(values, i);

		entry.id = counter.id;
		entry.event = events_find_id(amender->events, counter.id);
		TRY(take_growth(amender, (struct last_reading){ counter.id, tid, counter.value },
				&entry.period));
		if (entry.event && entry.period)
			TRY(vector_push(&batch->entries, entry));
	}
	return NULL;
}

static struct error *stitch(struct stitcher *stitcher, const struct sample *sample,
			    struct batch *batch)
{
	TRY(stitcher_add(stitcher, sample->id.tid, &sample->details->branches));
	vector_last(&batch->entries)->older_calls = (uint16_t)stitcher->older.count;
	text_add_bytes(&batch->bytes, stitcher->older.items,
		       stitcher->older.count * sizeof(uint64_t));
	return text_status(&batch->bytes);
}

static struct error *emit_sample(struct amender *amender, const struct item *item,
				 const struct record *deferred, struct batch *batch)
{
	const struct attr *attr = &item->event->attr;
	const bool reads_counters =
		attr->sample_type & PERF_SAMPLE_READ && attr->read_format & PERF_FORMAT_ID;
	const bool stitches =
		amender->stitcher.depth && attr_has_lbr_call_stacks(attr) && !deferred;
	struct sample_details details;
	struct sample sample;
	struct entry *entry;

	TRY(batch_add(batch, item, &entry));
	if (deferred) {
		entry->has_deferred_chain = true;
		text_add_bytes(&batch->bytes, deferred->bytes, deferred->size);
		TRY(text_status(&batch->bytes));
	}
	if (!(reads_counters || stitches) ||
	    !sample_decode(&item->record, item->event, &sample, &details))
		return NULL;
	if (stitches)
		TRY(stitch(&amender->stitcher, &sample, batch));
	return reads_counters ? split_by_counter(amender, &sample, batch) : NULL;
}

static struct waiting_thread *find_thread(const struct amender *amender, uint32_t tid)
{
	struct probe probe = index_probe(&amender->threads_by_tid, hash_word(tid));

	for (uint32_t i; probe_next(&probe, &i);)
		if (amender->threads.items[i].tid == tid)
			return &amender->threads.items[i];
	return NULL;
}

static struct error *hold(struct amender *amender, const struct item *item, uint32_t tid,
			  uint64_t cookie)
{
	struct waiting_thread *thread = find_thread(amender, tid);
	struct held_sample held = { *item, cookie };
	uint8_t *copy;

	if (!thread) {
		TRY(vector_push(&amender->threads, (struct waiting_thread){ .tid = tid }));
		TRY(index_add(&amender->threads_by_tid, hash_word(tid),
			      amender->threads.count - 1));
		thread = vector_last(&amender->threads);
	}
	TRY(vector_reserve(&thread->samples, 1));
	TRY(allocated(copy = malloc(item->record.size)));
	held.item.record.bytes = memcpy(copy, item->record.bytes, item->record.size);
	return vector_push(&thread->samples, held);
}

static void forget_samples(struct waiting_thread *thread)
{
	vector_for_each(held, &thread->samples)
		free((void *)held->item.record.bytes);
	vector_deinit(&thread->samples);
}

/*
 * Lets go of all that a thread holds; `deferred` may be null. A stack is taken on the way out of
 * the kernel, perhaps after an exec, so a sample that gets one takes on its moment too.
 */
static struct error *release(struct amender *amender, struct waiting_thread *thread,
			     const struct item *deferred, uint64_t cookie, struct batch *batch)
{
	if (!thread)
		return NULL;
	vector_for_each(held, &thread->samples) {
		const bool matches = deferred && held->cookie == cookie;

		if (matches)
			held->item.moment = deferred->moment;
		TRY(emit_sample(amender, &held->item, matches ? &deferred->record : NULL, batch));
	}
	forget_samples(thread);
	return NULL;
}

static struct error *add_sample(struct amender *amender, const struct item *item,
				struct batch *batch)
{
	struct sample_details details;
	struct sample sample;

	if (item->event->attr.defer_callchain &&
	    sample_decode(&item->record, item->event, &sample, &details)) {
		const struct words chain = sample.callchain;

		if (chain.count >= 2 && words_at(chain, chain.count - 2) == CONTEXT_USER_DEFERRED)
			return hold(amender, item, sample.id.tid, words_at(chain, chain.count - 1));
	}
	return emit_sample(amender, item, NULL, batch);
}

struct error *amender_add(struct amender *amender, const struct item *item, struct batch *batch)
{
	const uint32_t type = item->record.type;
	struct sideband record;
	struct entry *entry;

	if (type == RECORD_SAMPLE && item->event)
		return add_sample(amender, item, batch);
	if (type == RECORD_CALLCHAIN_DEFERRED &&
	    sideband_decode(&item->record, &item->event->attr, &record))
		TRY(release(amender, find_thread(amender, record.id.tid), item,
			    record.deferred.cookie, batch));
	if (type == RECORD_EXIT && sideband_decode(&item->record, &item->event->attr, &record))
		TRY(release(amender, find_thread(amender, record.task.tid), NULL, 0, batch));
	return batch_add(batch, item, &entry);
}

struct error *amender_finish(struct amender *amender, struct batch *batch)
{
	vector_for_each(thread, &amender->threads)
		TRY(release(amender, thread, NULL, 0, batch));
	return NULL;
}

void amender_deinit(struct amender *amender)
{
	vector_for_each(thread, &amender->threads)
		forget_samples(thread);
	vector_deinit(&amender->threads);
	vector_deinit(&amender->readings);
	index_deinit(&amender->threads_by_tid);
	index_deinit(&amender->readings_by_id);
	stitcher_deinit(&amender->stitcher);
}
