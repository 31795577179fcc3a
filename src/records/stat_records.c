#include "records/stat_records.h"

#include <math.h>

#include "records/encode.h"

enum config_term {
	TERM_AGGREGATION,
	TERM_INTERVAL,
	TERM_SCALE,
	TERM_CACHE_LEVEL,
	TERM_COUNT,
};

enum {
	CPU_MAP_AS_LIST = 0,
	THREAD_ENTRY_SIZE = sizeof(uint64_t) + COUNTED_THREAD_NAME_SIZE,
	MOST_THREADS =
		(RECORD_MAX_SIZE - RECORD_HEADER_SIZE - sizeof(uint64_t)) / THREAD_ENTRY_SIZE,
	/* The caches and clusters came in here, and the term for the cache's level with them. */
	FIRST_RENUMBERED_AGGREGATION = 4,
	RENUMBERED_BY = 2,
};

static void encode_u16(struct text *out, uint16_t value)
{
	text_add_bytes(out, &value, sizeof(value));
}

void stat_config_encode(struct text *out, const struct stat_config *config)
{
	const uint64_t values[TERM_COUNT] = { config->aggregation, config->interval_ms,
					      config->scales,
					      config->cache_level ? config->cache_level
								  : UINT32_MAX };
	/* Older perfs complain of the last term, so it is left out while the numbers are theirs. */
	const uint64_t terms =
		config->aggregation < FIRST_RENUMBERED_AGGREGATION ? TERM_CACHE_LEVEL : TERM_COUNT;
	const size_t start = record_begin(out, RECORD_STAT_CONFIG, 0);

	encode_u64(out, terms);
	for (uint64_t term = 0; term < terms; term++) {
		encode_u64(out, term);
		encode_u64(out, values[term]);
	}
	record_end(out, start);
}

bool stat_config_decode(const struct record *record, struct stat_config *config)
{
	const uint64_t highest_cache_level = 4;
	struct cursor body = record_body(record);
	const size_t count = cursor_count(&body, cursor_u64(&body), 2 * sizeof(uint64_t));
	uint64_t values[TERM_COUNT] = { [TERM_SCALE] = true };

	for (size_t i = 0; i < count; i++) {
		const uint64_t term = cursor_u64(&body), value = cursor_u64(&body);

		if (term < TERM_COUNT)
			values[term] = value;
	}
	*config = (struct stat_config){ values[TERM_AGGREGATION], values[TERM_INTERVAL],
					values[TERM_CACHE_LEVEL], values[TERM_SCALE] != 0 };
	if (count <= TERM_CACHE_LEVEL && config->aggregation >= FIRST_RENUMBERED_AGGREGATION)
		config->aggregation += RENUMBERED_BY;
	if (config->cache_level > highest_cache_level)
		config->cache_level = 0;
	return !body.overrun;
}

void stat_record_encode(struct text *out, const struct stat_record *stat)
{
	const size_t start = record_begin(out, RECORD_STAT, 0);

	encode_u64(out, stat->id);
	encode_u32(out, (uint32_t)stat->cpu);
	encode_u32(out, stat->thread);
	encode_u64(out, stat->count.value);
	encode_u64(out, stat->count.enabled);
	encode_u64(out, stat->count.running);
	record_end(out, start);
}

bool stat_record_decode(const struct record *record, struct stat_record *stat)
{
	struct cursor body = record_body(record);

	stat->id = cursor_u64(&body);
	stat->cpu = (int32_t)cursor_u32(&body);
	stat->thread = cursor_u32(&body);
	stat->count.value = cursor_u64(&body);
	stat->count.enabled = cursor_u64(&body);
	stat->count.running = cursor_u64(&body);
	return !body.overrun;
}

void stat_round_encode(struct text *out, struct stat_round round)
{
	const size_t start = record_begin(out, RECORD_STAT_ROUND, 0);

	encode_u64(out, round.is_final);
	encode_u64(out, round.time);
	record_end(out, start);
}

bool stat_round_decode(const struct record *record, struct stat_round *round)
{
	struct cursor body = record_body(record);

	round->is_final = cursor_u64(&body);
	round->time = cursor_u64(&body);
	return !body.overrun;
}

/* No CPUs are written as the one CPU -1. */
static void add_cpu_list(struct text *out, const struct id_set *cpus)
{
	encode_u16(out, CPU_MAP_AS_LIST);
	encode_u16(out, (uint16_t)MAX(cpus->count, 1));
	if (!cpus->count)
		encode_u16(out, UINT16_MAX);
	vector_for_each(cpu, cpus)
		encode_u16(out, (uint16_t)*cpu);
}

struct error *stat_maps_encode(struct text *out, const struct counts *counts)
{
	size_t start = record_begin(out, RECORD_THREAD_MAP, 0);

	encode_u64(out, MAX(counts->threads.count, 1));
	if (!counts->threads.count) {
		encode_u64(out, UINT64_MAX);
		text_repeat(out, '\0', COUNTED_THREAD_NAME_SIZE);
	}
	vector_for_each(thread, &counts->threads) {
		encode_u64(out, thread->tid);
		text_add_bytes(out, thread->name, sizeof(thread->name));
	}
	if (!record_end(out, start))
		return error_create("%zu threads are counted, and a recording has room for %d",
				    counts->threads.count, MOST_THREADS);
	start = record_begin(out, RECORD_CPU_MAP, 0);
	add_cpu_list(out, &counts->cpus);
	record_end(out, start);
	return text_status(out);
}

struct error *thread_map_decode(const struct record *record, struct counts *counts)
{
	struct cursor body = record_body(record);
	const size_t count = cursor_count(&body, cursor_u64(&body), THREAD_ENTRY_SIZE);

	if (body.overrun)
		return error_create("the list of threads does not fit in its record");
	counts->threads.count = 0;
	for (size_t i = 0; i < count; i++) {
		struct counted_thread thread = { .tid = (uint32_t)cursor_u64(&body) };
		const struct slice name = cursor_text(&body, COUNTED_THREAD_NAME_SIZE);

		memcpy(thread.name, name.chars, name.length);
		if (thread.tid != NO_ID)
			TRY(vector_push(&counts->threads, thread));
	}
	return NULL;
}

static size_t begin_update(struct text *out, enum event_update_kind kind, uint64_t id)
{
	const size_t start = record_begin(out, RECORD_EVENT_UPDATE, 0);

	encode_u64(out, kind);
	encode_u64(out, id);
	return start;
}

void event_updates_encode(struct text *out, uint64_t id, const struct counted_event *event,
			  const struct id_set *own_cpus)
{
	if (*event->unit) {
		const size_t start = begin_update(out, EVENT_UPDATE_UNIT, id);

		text_add_bytes(out, event->unit, strlen(event->unit) + 1);
		record_end(out, start);
	}
	if (event->scale != 1) {
		const size_t start = begin_update(out, EVENT_UPDATE_SCALE, id);

		text_add_bytes(out, &event->scale, sizeof(event->scale));
		record_end(out, start);
	}
	if (own_cpus->count) {
		const size_t start = begin_update(out, EVENT_UPDATE_CPUS, id);

		add_cpu_list(out, own_cpus);
		record_end(out, start);
	}
}

struct error *event_update_decode(const struct record *record, const struct events *events,
				  struct counts *counts)
{
	struct cursor body = record_body(record);
	const uint64_t kind = cursor_u64(&body);
	const struct event *owner = events_find_id(events, cursor_u64(&body));

	if (!owner)
		return NULL;

	struct counted_event *event = &counts->events.items[owner->index];

	if (kind == EVENT_UPDATE_UNIT) {
		const struct slice unit = cursor_text(&body, body.left);

		return allocated(event->unit =
					 arena_string(&counts->arena, unit.chars, unit.length));
	}
	if (kind != EVENT_UPDATE_SCALE)
		return NULL;

	const uint64_t bits = cursor_u64(&body);

	memcpy(&event->scale, &bits, sizeof(bits));
	/* No count times the scale may leave the range of a double. */
	if (body.overrun || !isfinite(event->scale * 0x1p256))
		return error_create("the scale of %s is no usable number", event->name);
	return NULL;
}
