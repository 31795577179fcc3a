#include "profile/time_span.h"

#include "records/record.h"

static void widen(struct time_range *span, const struct source *source, const struct chunk *chunk)
{
	struct record record;

	for (size_t at = 0; at < chunk->size; at += record.size) {
		record = record_at(chunk->bytes + at, source->swapped);

		const struct event *event =
			record.type == RECORD_SAMPLE ? record_event(&record, source->events) : NULL;

		time_range_widen(span, event ? record_time(&record, event) : 0);
	}
}

struct error *time_span_measure(struct source *source, struct time_range *span)
{
	*span = (struct time_range){ 0 };
	for (;;) {
		struct chunk chunk;
		AUTO(error) *error = source->next(source, &chunk);

		if (error == &error_no_memory)
			return TAKE(error);
		if (error || !chunk.size)
			return NULL;
		widen(span, source, &chunk);
	}
}

static struct error *include_sample(void *span, UNUSED uint32_t worker,
				    UNUSED const struct item *item, const struct sample *sample)
{
	time_range_widen(span, sample->id.time);
	return NULL;
}

struct consumer time_span_consumer(struct time_range *span)
{
	*span = (struct time_range){ 0 };
	return (struct consumer){ .context = span, .sample = include_sample };
}
