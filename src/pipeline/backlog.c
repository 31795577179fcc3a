#include "pipeline/backlog.h"

#include "records/encode.h"
#include "records/stack_copy.h"

enum {
	PARCEL_SIZE = 256 * KIB,
	SHORTEST_COPY = 512,
};

struct parcel {
	struct parcel *next;
	struct text records;
};

static void destroy_parcels(struct parcel *list)
{
	while (list) {
		struct parcel *parcel = list;

		list = parcel->next;
		text_deinit(&parcel->records);
		free(parcel);
	}
}

static struct error *next_chunk(struct source *source, struct chunk *chunk)
{
	struct backlog *backlog = (struct backlog *)source;
	struct parcel *used = TAKE(backlog->lent);

	*chunk = (struct chunk){ .origin = { source->name, source->bytes_read, -1 } };
	pthread_mutex_lock(&backlog->lock);
	if (!backlog->spare)
		backlog->spare = TAKE(used);
	while (!backlog->queue && !backlog->is_closed)
		pthread_cond_wait(&backlog->changed, &backlog->lock);
	if (backlog->queue) {
		backlog->lent = backlog->queue;
		backlog->queue = TAKE(backlog->lent->next);
		if (!backlog->queue)
			backlog->queue_end = &backlog->queue;
		chunk->bytes = (const uint8_t *)backlog->lent->records.chars;
		chunk->size = backlog->lent->records.length;
		backlog->waiting -= chunk->size;
	}
	pthread_mutex_unlock(&backlog->lock);
	destroy_parcels(used);
	source->bytes_read += chunk->size;
	return NULL;
}

struct error *backlog_init(struct backlog *backlog, const struct events *events,
			   const struct features *features, size_t limit)
{
	*backlog = (struct backlog){
		.source = { "the kernel's buffers", events, features, .next = next_chunk },
		.limit = limit,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.changed = PTHREAD_COND_INITIALIZER,
		.queue_end = &backlog->queue,
	};
	TRY(allocated(backlog->open = calloc(1, sizeof(*backlog->open))));
	return allocated(backlog->unreported_drops = calloc(events->count, sizeof(uint64_t)));
}

void backlog_deinit(struct backlog *backlog)
{
	destroy_parcels(backlog->open);
	destroy_parcels(backlog->lent);
	destroy_parcels(backlog->queue);
	destroy_parcels(backlog->spare);
	free(backlog->unreported_drops);
	pthread_cond_destroy(&backlog->changed);
	pthread_mutex_destroy(&backlog->lock);
}

/* Queues the open parcel, which must not be empty, and opens another. */
static struct error *send(struct backlog *backlog)
{
	TRY(text_status(&backlog->open->records));
	pthread_mutex_lock(&backlog->lock);
	backlog->waiting += backlog->open->records.length;
	*backlog->queue_end = backlog->open;
	backlog->queue_end = &backlog->open->next;
	backlog->open = TAKE(backlog->spare);
	pthread_cond_signal(&backlog->changed);
	pthread_mutex_unlock(&backlog->lock);
	if (!backlog->open)
		return allocated(backlog->open = calloc(1, sizeof(*backlog->open)));
	backlog->open->records.length = 0;
	return NULL;
}

static void add_record(struct backlog *backlog, const struct record *record)
{
	const size_t waiting = backlog->waiting, quarter = backlog->limit / 4;
	const struct event *event = waiting >= 2 * quarter && record->type == RECORD_SAMPLE
					    ? record_event(record, backlog->source.events)
					    : NULL;
	struct text *out = &backlog->open->records;

	if (event && waiting >= backlog->limit) {
		backlog->unreported_drops[event->index]++;
		backlog->drops++;
	} else if (event && event->unwinds_live && text_reserve(out, record->size)) {
		out->length += stack_copy_trim(
			record, event, waiting < 3 * quarter ? SHORT_STACK_COPY : SHORTEST_COPY,
			(uint8_t *)out->chars + out->length);
	} else {
		text_add_bytes(out, record->bytes, record->size);
	}
}

struct error *backlog_add(struct backlog *backlog, const uint8_t *records, size_t size)
{
	for (size_t at = 0; at < size;) {
		const struct record record = record_at(records + at, false);

		add_record(backlog, &record);
		at += record.size;
		if (backlog->open->records.length >= PARCEL_SIZE)
			TRY(send(backlog));
	}
	return NULL;
}

struct error *backlog_end_round(struct backlog *backlog)
{
	struct text *out = &backlog->open->records;

	vector_for_each(event, backlog->source.events) {
		uint64_t *drops = &backlog->unreported_drops[(*event)->index];
		const struct sideband loss = { RECORD_LOST_SAMPLES,
					       .id.id = (*event)->ids.count ? (*event)->ids.items[0]
									    : 0,
					       .lost.count = *drops };

		if (*drops)
			sideband_encode(out, &loss, &(*event)->attr);
		*drops = 0;
	}
	record_end(out, record_begin(out, RECORD_FINISHED_ROUND, 0));
	return send(backlog);
}

void backlog_close(struct backlog *backlog)
{
	pthread_mutex_lock(&backlog->lock);
	backlog->is_closed = true;
	pthread_cond_signal(&backlog->changed);
	pthread_mutex_unlock(&backlog->lock);
}
