#include "perfdata/writer_pipe.h"

#include "records/encode.h"

static struct error *add_attr(struct text *out, const struct event *event,
			      const struct events *events, uint32_t attr_size)
{
	const size_t start = record_begin(out, RECORD_ATTR, 0);
	const size_t room = (RECORD_MAX_SIZE - RECORD_HEADER_SIZE - attr_size) / sizeof(uint64_t);

	/* With one event, nobody needs an id to tell whose a sample is. */
	if (event->ids.count > room && events->count > 1)
		return error_set_hint(
			error_create("%s is open %zu times, and a pipe has room for %zu",
				     event->name, event->ids.count, room),
			"write to a file, or record fewer threads");
	attr_encode(out, &event->attr, attr_size);
	text_add_bytes(out, event->ids.items, MIN(event->ids.count, room) * sizeof(uint64_t));
	record_end(out, start);
	return NULL;
}

/* FEATURE_EVENT_DESC has the names too, but does not always fit. */
static void add_name(struct text *out, const struct event *event)
{
	if (!event->ids.count)
		return;

	const size_t start = record_begin(out, RECORD_EVENT_UPDATE, 0);

	encode_u64(out, EVENT_UPDATE_NAME);
	encode_u64(out, event->ids.items[0]);
	text_add_bytes(out, event->name, strlen(event->name) + 1);
	record_end(out, start);
}

void pipe_add_feature(struct text *out, enum feature feature, const struct features *features,
		      const struct events *events)
{
	const size_t start = record_begin(out, RECORD_FEATURE, 0);

	encode_u64(out, feature);
	feature_encode(out, feature, features, events);
	record_end(out, start);
}

/* The data follows its record, and is not counted in the record's size. */
static void add_tracing_data(struct text *out, struct slice data)
{
	const size_t start = record_begin(out, RECORD_TRACING_DATA, 0);
	const size_t padded = align_up(data.length, sizeof(uint64_t));

	encode_u32(out, (uint32_t)padded);
	record_end(out, start);
	text_add_bytes(out, data.chars, data.length);
	text_repeat(out, '\0', padded - data.length);
}

/* No mark ends the list: each version of perf has its own, and complains of the others'. */
static void add_features(struct text *out, const struct events *events,
			 const struct features *features)
{
	const uint64_t with_own_records = BIT(FEATURE_TRACING_DATA) | BIT(FEATURE_BUILD_ID);
	const uint64_t for_files = BIT(FEATURE_AUXTRACE); /* a list of offsets */
	const uint64_t present =
		features_to_encode(features, events) & ~(with_own_records | for_files);

	for (enum feature feature = 0; feature < FEATURE_COUNT; feature++)
		if (present & BIT(feature))
			pipe_add_feature(out, feature, features, events);
}

struct error *pipe_add_prologue(struct text *out, const struct events *events,
				const struct features *features)
{
	const uint32_t attr_size = events_attr_size(events);

	encode_u64(out, PERFDATA_MAGIC);
	encode_u64(out, PERFDATA_PIPE_HEADER_SIZE);
	vector_for_each(event, events)
		TRY(add_attr(out, *event, events, attr_size));
	add_features(out, events, features);
	if (features_have(features, FEATURE_TRACING_DATA))
		add_tracing_data(out, features->tracing_data);
	vector_for_each(event, events)
		add_name(out, *event);
	vector_for_each(file, &features->build_ids)
		file_identity_encode(out, RECORD_BUILD_ID, file);
	return text_status(out);
}
