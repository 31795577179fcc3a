#include "cli/diff_streams.h"

#include "cli/pager.h"
#include "cli/profile_input.h"
#include "views/streams.h"

enum {
	DEFAULT_TOP = 5,
};

struct stream_work {
	struct stream_collector collectors[STREAM_SIDES];
	struct streams streams;
};

static void stream_work_deinit(struct stream_work *work)
{
	for (size_t side = 0; side < STREAM_SIDES; side++)
		stream_collector_deinit(&work->collectors[side]);
	streams_deinit(&work->streams);
}

static struct error *check_for_branches(const struct side_input *reader)
{
	vector_for_each(event, &reader->input.recording->events)
		if (event_has_streams(*event))
			return NULL;
	return error_set_hint(error_create("--stream: %s has no branch stacks", reader->side.name),
			      "record it with 'brisk record -b', which works without a PMU too");
}

static struct error *read_side(struct side_input *reader, struct stream_collector *collector,
			       struct common_terms *terms)
{
	TRY(stream_collector_init(collector, reader->side.profile, &reader->settings.filter,
				  reader->input.workers, terms->filter.comms.all.count));

	const struct consumer consumer = stream_collector_consumer(collector);

	TRY(input_run(&reader->input, &consumer));
	TRY(side_input_enter(reader, terms));
	return input_check_for_samples(&reader->input, reader->side.profile);
}

static struct error *check_for_streams(const struct streams *streams, size_t side,
				       const struct side_input *reader)
{
	const struct event_kinds *kinds = &streams->places.terms->kinds;
	bool has_any = false;

	for (size_t kind = 0; kind < kinds->count; kind++)
		has_any |= side_has_streams(streams, side, kind);
	if (!has_any)
		return error_set_hint(
			error_create("no sample of %s has a branch that the filters let through",
				     reader->side.name),
			"record with 'brisk record -b', and filter less");
	for (size_t kind = 0; kind < kinds->count; kind++)
		if (!side_has_streams(streams, side, kind) &&
		    side_total(&reader->side, kind).samples)
			notice(reader->input.notices, "the samples of '%s' have no streams",
			       kinds->items[kind].name);
	if (!streams->tables[side].hits.count)
		notice(reader->input.notices, "no stream matches the filters");
	return NULL;
}

struct error *diff_streams(const struct stream_settings *settings, struct side_input *readers,
			   struct common_terms *terms, bool is_relative)
{
	CLEANUP(stream_work_deinit)
	struct stream_work work = { .streams.places = {
					    .terms = terms,
					    .full_source_paths =
						    readers->settings.full_source_paths,
				    } };
	const struct side *const sides[STREAM_SIDES] = { &readers[0].side, &readers[1].side };
	const struct streams_view view = { &work.streams, sides, settings->top ?: DEFAULT_TOP };
	AUTO_TEXT out = { 0 };

	for (size_t side = 0; side < STREAM_SIDES; side++)
		TRY(check_for_branches(&readers[side]));
	for (size_t side = 0; side < STREAM_SIDES; side++)
		TRY(read_side(&readers[side], &work.collectors[side], terms));
	TRY(streams_gather(&work.streams, sides, work.collectors, is_relative));
	for (size_t side = 0; side < STREAM_SIDES; side++)
		TRY(check_for_streams(&work.streams, side, &readers[side]));
	TRY((settings->json ? streams_add_json : streams_add_text)(&out, &view));
	return settings->json ? text_flush(&out, STDOUT_FILENO) : pager_print(&out);
}
