/*
 * A pipe has no header to seek to: records ahead of the first sample describe the events and
 * the features. They are read by looking ahead, and later pass through like any others.
 */
#include "perfdata/reading.h"

#include <inttypes.h>

#define LONGEST_PREAMBLE (512 * MIB)

struct preamble {
	struct recording *recording;
	struct stream *stream;
	struct section features[FEATURE_COUNT]; /* in the window; at offset 0 if absent */
};

static struct error *add_event(struct events *events, struct cursor body)
{
	struct cursor start = body;
	struct attr attr;
	struct event *event;

	cursor_u32(&start);

	const uint32_t size = cursor_u32(&start);

	attr_decode(cursor_take(&body, size ? size : PERF_ATTR_SIZE_VER0), &attr);
	if (body.overrun)
		return error_create("an event of %" PRIu32 " bytes does not fit in its record",
				    size);
	TRY(events_add(events, &attr, &event));
	while (body.left >= sizeof(uint64_t))
		TRY(events_add_id(events, event, cursor_u64(&body)));
	return NULL;
}

static struct error *update_event(struct events *events, struct cursor body)
{
	const uint64_t kind = cursor_u64(&body);
	struct event *event = events_find_id(events, cursor_u64(&body));
	const struct slice name = cursor_text(&body, body.left);

	if (!event || kind != EVENT_UPDATE_NAME || !name.length)
		return NULL;
	return allocated(event->name = arena_string(&events->arena, name.chars, name.length));
}

static struct error *learn(struct preamble *preamble, const struct record *record, size_t at)
{
	struct cursor body = record_body(record);
	uint64_t feature;

	switch (record->type) {
	case RECORD_ATTR:
		return add_event(&preamble->recording->events, body);
	case RECORD_EVENT_UPDATE:
		return update_event(&preamble->recording->events, body);
	case RECORD_AUXTRACE_INFO:
		return adopt_trace_info(preamble->recording, record);
	case RECORD_TRACING_DATA:
		preamble->features[FEATURE_TRACING_DATA] =
			(struct section){ at + record->size, record_payload_size(record) };
		return NULL;
	case RECORD_FEATURE:
		/* An empty one, numbered past the last that the writer knew, ends the list. */
		feature = cursor_u64(&body);
		if (feature < FEATURE_COUNT &&
		    (body.left || feature == FEATURE_BRANCH_STACK || feature == FEATURE_STAT))
			preamble->features[feature] =
				(struct section){ at + record->size - body.left, body.left };
		return NULL;
	default:
		return NULL;
	}
}

bool ends_preamble(uint32_t type)
{
	return type == RECORD_SAMPLE || type == RECORD_FINISHED_ROUND ||
	       type == RECORD_FINISHED_INIT || type == RECORD_COMPRESSED ||
	       type == RECORD_COMPRESSED2 || type == RECORD_AUXTRACE || type == RECORD_STAT;
}

/* Stops quietly at a cut or at damage, which reading the records will come to again. */
static struct error *scan(struct preamble *preamble)
{
	struct stream *stream = preamble->stream;
	const bool swapped = preamble->recording->source.swapped;

	for (size_t at = PERFDATA_PIPE_HEADER_SIZE, end;; at = end) {
		const struct origin origin = origin_after(stream_origin(stream), at);

		TRY(stream_fill(stream, at + RECORD_HEADER_SIZE));
		if (stream_available(stream) < at + RECORD_HEADER_SIZE)
			return NULL;

		struct record record = record_at(stream_window(stream) + at, swapped);

		if (ends_preamble(record.type) || record.size < RECORD_HEADER_SIZE)
			return NULL;
		end = at + record.size;
		TRY(stream_fill(stream, end));
		if (stream_available(stream) < end)
			return NULL;
		record.bytes = stream_window(stream) + at;
		end += record_payload_size(&record);
		if (end > LONGEST_PREAMBLE)
			return origin_blame(origin,
					    error_create("what precedes the first sample is "
							 "over the limit of %zu MB",
							 LONGEST_PREAMBLE / MIB));
		TRY(origin_blame(origin, learn(preamble, &record, at)));
	}
}

struct error *read_pipe_header(struct recording *recording)
{
	struct stream *stream = &recording->streams.items[0];
	struct preamble preamble = { .recording = recording, .stream = stream };

	TRY(scan(&preamble));
	for (enum feature feature = 0; feature < FEATURE_COUNT; feature++) {
		const struct section section = preamble.features[feature];
		struct cursor window = cursor_over(stream_window(stream), stream_available(stream),
						   recording->source.swapped);

		cursor_bytes(&window, section.offset);
		if (section.offset)
			TRY(adopt_feature(recording, feature, cursor_take(&window, section.size),
					  section.offset));
	}
	stream_consume(stream, PERFDATA_PIPE_HEADER_SIZE);
	return NULL;
}
