#include "perfdata/count_reader.h"

#include <inttypes.h>

#include "pmu/builtin.h"

#define NO_EVENT UINT32_MAX

enum {
	HIGHEST_CPU = UINT16_MAX - 1,
	SUM_OF_ALL = 1, /* as a struct stat_config's aggregation */
};

/* perf's pipes lack the feature. */
bool source_holds_counts(const struct source *source)
{
	if (features_have(source->features, FEATURE_STAT))
		return true;
	vector_for_each(event, source->events)
		if ((*event)->attr.sample_period ||
		    ((*event)->attr.sample_type & ~(uint64_t)PERF_SAMPLE_IDENTIFIER))
			return false;
	return true;
}

/* "uncore_imc_1/cas/" for "cas" or "imc/cas/". */
static struct error *name_unit(struct count_reader *reader, struct counted_event *event)
{
	const char *terms = strchr(event->name, '/');

	vector_for_each(pmu, &reader->source->features->pmus)
		if (pmu->type == event->attr.type)
			event->unmerged_name = terms ? arena_printf(&reader->counts.arena, "%s%s",
								    pmu->name, terms)
						     : arena_printf(&reader->counts.arena, "%s/%s/",
								    pmu->name, event->name);
	return allocated(event->unmerged_name);
}

/* Neighbours of one name on different PMUs of their own are the units that a wildcard matched. */
static struct error *relate_units(struct count_reader *reader)
{
	struct counted_event *events = reader->counts.events.items;

	for (size_t i = 1; i < reader->counts.events.count; i++) {
		struct counted_event *event = &events[i],
				     *first = &events[events[i - 1].first_unit];

		if (MIN(event->attr.type, first->attr.type) < PERF_TYPE_MAX ||
		    event->attr.type == first->attr.type || strcmp(event->name, first->name) != 0)
			continue;
		event->first_unit = first->first_unit;
		TRY(name_unit(reader, first));
		TRY(name_unit(reader, event));
	}
	return NULL;
}

static struct error *begin(struct count_reader *reader)
{
	reader->config = (struct stat_config){ .aggregation = SUM_OF_ALL, .scales = true };
	reader->nameless.event = NO_EVENT;
	reader->counts.set_size = reader->source->events->count;
	vector_for_each(item, reader->source->events) {
		const struct event *event = *item;
		const struct counted_event counted = {
			.attr = event->attr,
			.state = EVENT_UNSUPPORTED, /* until a count of it comes */
			.name = event->name,
			.unmerged_name = event->name,
			.unit = "",
			.scale = 1,
			.first_unit = event->index,
			.is_level = event->attr.type == PMU_TYPE_TOOL &&
				    event->attr.config > TOOL_SYSTEM_TIME,
		};

		TRY(vector_push(&reader->counts.events, counted));
	}
	return relate_units(reader);
}

static bool is_tool_event(const struct event *event)
{
	return !event->ids.count &&
	       (event->attr.type == PMU_TYPE_TOOL || ends_with(event->name, "_time"));
}

/* perf gives its own events no ids. They come in order, and each goes through its places once. */
static uint32_t find_nameless(struct count_reader *reader, const struct stat_record *stat)
{
	const struct events *events = reader->source->events;
	struct site *latest = &reader->nameless;
	uint32_t event = latest->event;

	if (event == NO_EVENT ||
	    (stat->cpu != latest->cpu ? stat->cpu < latest->cpu : stat->thread <= latest->thread))
		for (event++; event < events->count && !is_tool_event(events->items[event]);)
			event++;
	*latest = (struct site){ event, stat->cpu, stat->thread, { 0 } };
	return event;
}

static struct error *check_place(struct count_reader *reader, const struct stat_record *stat)
{
	struct counts *counts = &reader->counts;

	if (stat->thread >= MAX(counts->threads.count, 1))
		return error_create("a count is of thread number %" PRIu32 ", but %zu are listed",
				    stat->thread, counts->threads.count);
	if (counts->threads.count)
		return NULL;
	if (stat->cpu < 0 || stat->cpu > HIGHEST_CPU ||
	    (reader->rounds && !id_set_contains(&counts->cpus, (uint32_t)stat->cpu)))
		return error_create("a count is of CPU %" PRId32 ", which was not measured",
				    stat->cpu);
	return id_set_add(&counts->cpus, (uint32_t)stat->cpu);
}

static struct error *take_count(struct count_reader *reader, const struct stat_record *stat)
{
	const struct event *named = events_find_id(reader->source->events, stat->id);
	const uint32_t event = named	  ? named->index
			       : stat->id ? NO_EVENT
					  : find_nameless(reader, stat);
	const uint32_t key[] = { event, (uint32_t)stat->cpu, stat->thread };
	struct counts *counts = &reader->counts;
	uint32_t number;

	if (event >= counts->events.count)
		return error_create("a count has the id %" PRIu64 ", which no event has", stat->id);
	TRY(check_place(reader, stat));
	TRY(vector_reserve(&counts->sites, 1));
	TRY(keys_intern(&reader->site_numbers, key, sizeof(key), &number));
	counts->sites.count = keys_count(&reader->site_numbers);
	counts->sites.items[number] = (struct site){ event, stat->cpu, stat->thread, stat->count };
	counts->events.items[event].state = EVENT_OPEN;
	return NULL;
}

static void end_round(struct count_reader *reader, struct stat_round round)
{
	reader->rounds++;
	reader->counts.time = round.time;
	reader->is_final = round.is_final;
	reader->nameless.event = NO_EVENT;
}

static struct error *take_record(struct count_reader *reader, const struct record *record)
{
	const bool is_early = !reader->counts.sites.count && !reader->rounds;
	struct stat_record stat;
	struct stat_round round;

	switch (record->type) {
	case RECORD_EVENT_UPDATE:
		return event_update_decode(record, reader->source->events, &reader->counts);
	case RECORD_THREAD_MAP:
		return is_early ? thread_map_decode(record, &reader->counts)
				: error_create("the threads are listed after their counts");
	case RECORD_STAT_CONFIG:
		if (stat_config_decode(record, &reader->config))
			return NULL;
		break;
	case RECORD_STAT:
		if (stat_record_decode(record, &stat))
			return take_count(reader, &stat);
		break;
	case RECORD_STAT_ROUND:
		if (!stat_round_decode(record, &round))
			break;
		end_round(reader, round);
		return NULL;
	default:
		return NULL;
	}
	return error_create("a %s record is too short", record_type_name(record->type));
}

struct error *count_reader_next(struct count_reader *reader, bool *found)
{
	struct chunk *chunk = &reader->chunk;

	if (!reader->counts.events.count)
		TRY(begin(reader));
	*found = false;
	while (!*found) {
		if (!chunk->size)
			TRY(reader->source->next(reader->source, chunk));
		if (!chunk->size)
			return NULL;

		const struct record record = record_at(chunk->bytes, reader->source->swapped);

		TRY(origin_blame(chunk->origin, take_record(reader, &record)));
		*found = record.type == RECORD_STAT_ROUND;
		*chunk = (struct chunk){ chunk->bytes + record.size, chunk->size - record.size,
					 origin_after(chunk->origin, record.size), false };
	}
	return NULL;
}

void count_reader_deinit(struct count_reader *reader)
{
	counts_deinit(&reader->counts);
	keys_deinit(&reader->site_numbers);
}
