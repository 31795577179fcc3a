#include <inttypes.h>

#include "cli/input.h"
#include "cli/pager.h"
#include "views/attr_text.h"

#define SETTINGS evlist_settings
struct evlist_settings {
	struct input_settings input;
	bool verbose, groups, frequency, trace_fields;
};

static const struct option_spec options[] = {
	OPTION_INCLUDE(file_options, input),
	OPTION_FLAG('v', "verbose", verbose, "show every field of each event's attr"),
	OPTION_FLAG('g', "group", groups, "show the events in their groups"),
	OPTION_FLAG('F', "freq", frequency, "show each event's sampling frequency or period"),
	OPTION_FLAG(0, "trace-fields", trace_fields, "show each tracepoint's fields"),
	OPTIONS_END,
};

static void add_group(struct text *out, const struct events *events, const struct event *leader)
{
	if (leader->group_size < 2) {
		text_add(out, leader->name);
		return;
	}
	text_add(out, leader->group_name ? leader->group_name : "");
	for (uint32_t i = 0; i < leader->group_size; i++)
		text_printf(out, "%c%s", i ? ',' : '{', events->items[leader->index + i]->name);
	text_add_char(out, '}');
}

static struct error *add_event(struct text *out, const struct evlist_settings *settings,
			       const struct input *input, const struct event *event)
{
	const struct attr *attr = &event->attr;
	const bool is_tracepoint = attr->type == PERF_TYPE_TRACEPOINT;

	text_add(out, event->name);
	if (settings->verbose) {
		text_add(out, ": ");
		TRY(attr_text_add(out, ATTR_EVLIST, attr, input->pmus,
				  is_tracepoint ? event->name : NULL));
	} else if (settings->frequency) {
		text_printf(out, ": sample_%s=%" PRIu64, attr->freq ? "freq" : "period",
			    attr->sample_period);
	}
	if (settings->trace_fields) {
		text_add_char(out, settings->verbose || settings->frequency ? ',' : ':');
		text_add(out, is_tracepoint ? " trace_fields: " : " (not a tracepoint)");
		tracepoints_add_field_names(input->tracepoints, event, out);
	}
	return NULL;
}

static struct error *run(struct invocation *call)
{
	struct evlist_settings settings = { .input.itrace.is_off = true };
	AUTO_INPUT input = { .settings = &settings.input };
	AUTO_TEXT out = { 0 };

	TRY(options_parse(call, &settings));
	if (settings.groups && (settings.verbose || settings.frequency || settings.trace_fields))
		return error_create("-g cannot be combined with -v, -F or --trace-fields");
	TRY(input_open(&input));
	if (settings.trace_fields)
		TRY(input_load_tracepoints(&input));
	vector_for_each(event, &input.recording->events) {
		const size_t start = out.length;

		if (!settings.groups)
			TRY(add_event(&out, &settings, &input, *event));
		else if ((*event)->leader == (*event)->index)
			add_group(&out, &input.recording->events, *event);
		else
			continue;
		text_defuse_from(&out, start);
		text_add_char(&out, '\n');
	}
	return pager_print(&out);
}

const struct command evlist_command = {
	.name = "evlist",
	.summary = "List the events of a recording",
	.examples = "brisk evlist\n"
		    "brisk evlist -v -i old.data\n",
	.options = options,
	.run = run,
};
