#include "perfdata/count_writer.h"

static uint64_t id_of(size_t event)
{
	return (uint64_t)event + 1;
}

/* The format has no place for a cgroup, so it becomes part of the name. */
static struct error *add_event(struct count_writer *writer, const struct counted_event *counted,
			       uint64_t id)
{
	const bool has_cgroup = counted->cgroup && *counted->cgroup;
	struct event *event;

	TRY(events_add(&writer->events, &counted->attr, &event));
	TRY(allocated(event->name = arena_printf(&writer->events.arena, "%s%s%s", counted->name,
						 has_cgroup ? " " : "",
						 has_cgroup ? counted->cgroup : "")));
	return events_add_id(&writer->events, event, id);
}

/* The sites of one event are neighbours. */
static struct error *describe_events(struct count_writer *writer, const struct counts *counts)
{
	CLEANUP(id_set_deinit) struct id_set cpus = { 0 };
	size_t next = 0;

	for (size_t index = 0; index < counts->events.count; index++) {
		const struct counted_event *event = &counts->events.items[index];
		const size_t first = next;

		cpus.count = 0;
		for (; next < counts->sites.count && counts->sites.items[next].event == index;
		     next++)
			if (counts->sites.items[next].cpu != NO_CPU)
				TRY(id_set_add(&cpus, (uint32_t)counts->sites.items[next].cpu));
		if (event->is_hidden || (next == first && event->state == EVENT_OPEN))
			continue;
		if (cpus.count == counts->cpus.count || !counts->cpus.count)
			cpus.count = 0;
		TRY(add_event(writer, event, id_of(index)));
		event_updates_encode(&writer->records, id_of(index), event, &cpus);
	}
	return NULL;
}

static struct error *send_records(struct count_writer *writer)
{
	TRY(text_status(&writer->records));
	TRY(writer_add(writer->writer, writer->records.chars, writer->records.length));
	writer->records.length = 0;
	return writer_flush(writer->writer);
}

struct error *count_writer_init(struct count_writer *writer, const struct output *output,
				struct features *features, const struct counts *counts,
				const struct stat_config *config)
{
	features->present |= BIT(FEATURE_STAT);
	TRY(describe_events(writer, counts));
	TRY(stat_maps_encode(&writer->records, counts));
	stat_config_encode(&writer->records, config);
	TRY(writer_create(output, &writer->events, features, 0, &writer->writer));
	return send_records(writer);
}

void count_writer_deinit(struct count_writer *writer)
{
	writer_destroy(writer->writer);
	events_deinit(&writer->events);
	text_deinit(&writer->records);
}

/* Beside threads, perf accepts no CPUs. So there, an uncore event's sites are written as one. */
static const struct site *add_site(struct count_writer *writer, const struct counts *counts,
				   const struct site *site)
{
	const struct site *first = site, *last = vector_last(&counts->sites);
	struct stat_record stat = {
		id_of(site->event), counts->cpus.count ? site->cpu : NO_CPU, site->thread, { 0 }
	};

	do {
		stat.count.value += site->count.value;
		stat.count.enabled += site->count.enabled;
		stat.count.running += site->count.running;
	} while (site++ != last && !counts->cpus.count && site->event == first->event &&
		 site->thread == first->thread);
	if (!counts->events.items[first->event].is_hidden)
		stat_record_encode(&writer->records, &stat);
	return site;
}

struct error *count_writer_add_round(struct count_writer *writer, const struct counts *counts,
				     bool is_final)
{
	for (const struct site *site = counts->sites.items; site <= vector_last(&counts->sites);)
		site = add_site(writer, counts, site);
	stat_round_encode(&writer->records, (struct stat_round){ is_final, counts->time });
	return send_records(writer);
}

struct error *count_writer_finish(struct count_writer *writer)
{
	return writer_finish(writer->writer);
}
