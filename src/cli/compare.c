#include <inttypes.h>

#include "cli/pager.h"
#include "cli/side_input.h"
#include "cli/terminal.h"
#include "cli/trial.h"
#include "views/comparison.h"

#define DEFAULT_THRESHOLD 5.0
#define DEFAULT_PERCENT_LIMIT 1.0

enum {
	DEFAULT_RUNS = 10,
	MAX_RUNS = 10000,
	STATUS_REGRESSION = 1,
	STATUS_TROUBLE = 2,
};

#define SETTINGS compare_settings
struct compare_settings {
	struct input_settings input; /* what each run's settings start from */
	struct trials trials;
	struct comparison_view view;
	const char *call_graph;
	uint32_t runs, warm_ups, frequency;
	double threshold;
	enum colour_wish colour;
	bool json, markdown;
};

struct compare {
	struct compare_settings settings;
	struct common_terms terms;
	struct comparison comparison;
	size_t kind; /* of the event; chosen in the first run */
};

static void compare_deinit(struct compare *compare)
{
	comparison_deinit(&compare->comparison);
	common_terms_deinit(&compare->terms);
	trials_deinit(&compare->settings.trials);
	for (enum version version = 0; version < VERSION_COUNT; version++)
		vector_deinit(&compare->settings.view.sources[version]);
}

static struct error *add_file(void *field, const char *value)
{
	return vector_push((struct string_list *)field, value);
}

/* Unlike a share, a slowdown may be above 100%. */
static struct error *set_growth(void *field, const char *value)
{
	const struct slice number = { value, strlen(value) - ends_with(value, "%") };
	double *percent = field;

	TRY(slice_to_double(number, percent));
	return isfinite(*percent) && *percent >= 0
		       ? NULL
		       : error_create("%s is not a percentage of 0 or more", value);
}

static const struct option_spec options[] = {
	OPTION('r', "runs", "N", option_set_count, runs,
	       "run each command this often (default: 10)"),
	OPTION(0, "warmup", "N", option_set_u32, warm_ups,
	       "before that, run each this often without counting it (default: 0)"),
	OPTION(0, "old", "FILE", add_file, view.sources[VERSION_OLD],
	       "instead of commands: a recording of the old program; repeat it for each run"),
	OPTION(0, "new", "FILE", add_file, view.sources[VERSION_NEW], "likewise, of the new one"),
	OPTION('e', "event", "EVENT", option_set_string, trials.event,
	       "the cost to compare (default: cycles, or else cpu-clock; of files, their first)"),
	OPTION('F', "freq", "HZ", option_set_count, frequency, "samples a second (default: 4000)"),
	OPTION(0, "call-graph", "MODE", option_set_string, call_graph,
	       "how to take the stacks for inclusive costs: fp (the default), unwind (needs no "
	       "frame "
	       "pointers), dwarf, lbr or no"),
	OPTION(0, "fail-above", "PERCENT", set_growth, view.fail_above,
	       "exit with 1 if the total is significantly more than this much slower; errors give "
	       "2"),
	OPTION(0, "threshold", "PERCENT", set_growth, threshold,
	       "changes up to this count as the same (default: 5, or --fail-above if that is "
	       "less)"),
	OPTION(0, "percent-limit", "PERCENT", option_set_percent, view.percent_limit,
	       "leave unchanged functions below this share out of the tables (default: 1)"),
	OPTION_FLAG(0, "json", json, "print JSON, with all the functions"),
	OPTION_FLAG(0, "markdown", markdown, "print Markdown, for a pull request"),
	OPTION_INCLUDE(colour_options, colour),
	OPTION_FLAG('f', "force", input.force,
		    "read the files even if they belong to another user"),
	OPTION_FLAG('q', "quiet", input.quiet, "print no notices"),
	OPTION_INCLUDE(naming_options, input),
	OPTIONS_END,
};

static void add_event_names(struct text *out, const struct events *events)
{
	vector_for_each(event, events)
		if (!attr_is_dummy(&(*event)->attr))
			text_printf(out, "%s'%s'", out->length ? ", " : "", (*event)->name);
}

static struct error *lacks_event(const struct side_input *reader, const char *name)
{
	AUTO_TEXT names = { 0 };

	add_event_names(&names, &reader->input.recording->events);
	return error_set_hint(error_create("%s has no event like '%s', only %s", reader->side.name,
					   name, text_string(&names)),
			      "record all runs with the same -e");
}

/* "cycles" stands for "cycles:u" too, unless an event has just that name. */
static struct error *choose_event(struct compare *compare, const struct side_input *reader)
{
	const struct event_kinds *kinds = &compare->terms.kinds;
	const char *wanted = compare->settings.trials.event;
	int best = -1;

	if (compare->settings.runs && kinds->count > 1)
		return error_set_hint(
			error_create("-e: '%s' is %zu events, and one is compared",
				     wanted ?: "cycles", kinds->count),
			"choose one; with several kinds of core, cpu-clock covers all");
	for (size_t kind = 0; kind < kinds->count; kind++) {
		struct slice rest = slice_of(kinds->items[kind].name);
		int fit = side_total(&reader->side, kind).samples != 0;

		if (wanted && !compare->settings.runs)
			fit = !slice_skip(&rest, wanted) ? -1
			      : !rest.length		 ? 1
			      : rest.chars[0] == ':'	 ? 0
							 : -1;
		if (fit > best) {
			best = fit;
			compare->kind = kind;
		}
	}
	return best < 0 ? lacks_event(reader, wanted ?: "cycles") : NULL;
}

/* Later runs would only repeat what was said of the first, unless they lost samples. */
static struct error *read_run(struct compare *compare, enum version version,
			      struct side_input *reader)
{
	struct input *input = &reader->input;

	TRY(side_input_open(reader, NEEDS_CALLCHAIN, &compare->terms));

	const struct notices *notices = input->notices;

	if (comparison_runs(&compare->comparison, version))
		input->notices = NULL;
	TRY(side_input_read(reader, &compare->terms));
	if (tally_lost(&input->tally) || input->tally.records[RECORD_THROTTLE])
		input->notices = notices;
	return NULL;
}

static struct error *add_run(struct compare *compare, enum version version, const char *path,
			     const char *name)
{
	CLEANUP(side_input_deinit)
	struct side_input reader = { .settings = compare->settings.input, .side.name = name };
	const bool is_first = !compare->terms.kinds.count;

	reader.settings.path = path;
	TRY(read_run(compare, version, &reader));
	if (is_first)
		TRY(choose_event(compare, &reader));

	const uint32_t event = event_of_kind(&reader.side.places, compare->kind);
	const char *event_name = compare->terms.kinds.items[compare->kind].name;

	if (event == NO_EVENT)
		return lacks_event(&reader, event_name);
	/* A command may be too short for a sample now and then, but such a file is a mistake. */
	if (!compare->settings.runs && !reader.side.profile->totals[event].samples)
		return error_create("%s has no samples of '%s'", name, event_name);
	if (!compare->settings.runs && reader.input.recording->is_unfinished)
		return error_set_hint(
			error_create("%s is not whole, so its cost would seem too low", name),
			"record it again");
	TRY(side_input_finish(&reader));
	return comparison_add_run(&compare->comparison, version, reader.side.profile,
				  reader.input.recording->events.items[event],
				  &compare->terms.roster);
}

static struct error *read_files(struct compare *compare, const struct invocation *call)
{
	const struct compare_settings *settings = &compare->settings;
	const struct string_list *files = settings->view.sources;

	if (call->argc)
		return error_set_hint(error_create("unexpected argument '%s'", call->argv[0]),
				      "each recording needs an --old or a --new of its own");
	if (!files[VERSION_OLD].count || !files[VERSION_NEW].count)
		return error_create("recordings are needed of both sides: give --old and --new");
	if (settings->runs || settings->warm_ups || settings->frequency || settings->call_graph)
		return error_create("--runs, --warmup, -F and --call-graph are for commands, and "
				    "cannot change recordings");
	for (enum version version = 0; version < VERSION_COUNT; version++)
		vector_for_each(path, &files[version])
			TRY(add_run(compare, version, *path, *path));
	return NULL;
}

static struct error *run_command(struct compare *compare, enum version version, uint32_t turn)
{
	struct compare_settings *settings = &compare->settings;
	const struct notices *notices = settings->input.quiet ? NULL : &terminal_notices;
	char path[DESCRIPTOR_PATH_SIZE];
	AUTO_CLOSE int fd = -1;

	if (notices)
		terminal_show_step("run", turn + 1, 2 * (settings->warm_ups + settings->runs));

	struct error *error =
		trials_record(&settings->trials, settings->view.sources[version].items[0],
			      turn ? NULL : notices, &fd);

	terminal_clear_progress();
	if (error || turn < 2 * settings->warm_ups)
		return error;
	return add_run(compare, version, descriptor_path(fd, path),
		       version == VERSION_OLD ? "the old command" : "the new command");
}

static struct error *run_commands(struct compare *compare, const struct invocation *call)
{
	struct compare_settings *settings = &compare->settings;

	if (call->argc != VERSION_COUNT)
		return error_set_hint(
			error_create("two commands are needed, and there %s %d",
				     call->argc == 1 ? "is" : "are", call->argc),
			"put each in quotes, or name recordings with --old and --new");
	settings->runs = settings->runs ?: DEFAULT_RUNS;
	if (settings->runs > MAX_RUNS || settings->warm_ups > MAX_RUNS)
		return error_create("the limit is %d runs", MAX_RUNS);
	settings->trials.sampling.frequency = settings->frequency;
	TRY(error_add_context(call_graph_parse(&settings->trials.sampling.call_graph,
					       settings->call_graph ?: "fp"),
			      "--call-graph"));
	for (enum version version = 0; version < VERSION_COUNT; version++) {
		if (!slice_trim(slice_of(call->argv[version])).length)
			return error_create("a command is empty");
		TRY(vector_push(&settings->view.sources[version], call->argv[version]));
	}
	/* Old, new, new, old, and so on: a steady drift then falls on both alike. */
	for (uint32_t turn = 0; turn < 2 * (settings->warm_ups + settings->runs); turn++)
		TRY(run_command(compare, (turn + 1) / 2 % 2 ? VERSION_NEW : VERSION_OLD, turn));
	if (compare->comparison.totals[VERSION_OLD].samples ||
	    compare->comparison.totals[VERSION_NEW].samples)
		return NULL;
	return error_set_hint(error_create("neither command got a sample"),
			      "give them more to do, or raise -F");
}

static struct error *print_verdicts(struct compare *compare)
{
	struct compare_settings *settings = &compare->settings;
	struct comparison_view *view = &settings->view;
	AUTO_TEXT out = { 0 };

	comparison_judge(&compare->comparison, isnan(settings->threshold)
						       ? fmin(DEFAULT_THRESHOLD, view->fail_above)
						       : settings->threshold);
	view->colour = output_has_colour(settings->colour);
	view->comparison = &compare->comparison;
	view->event = &compare->terms.kinds.items[compare->kind];
	if (settings->json)
		comparison_add_json(&out, view);
	else
		TRY((settings->markdown ? comparison_add_markdown : comparison_add_text)(&out,
											 view));
	return settings->json || settings->markdown ? text_flush(&out, STDOUT_FILENO)
						    : pager_print(&out);
}

static struct error *compare_and_print(struct invocation *call)
{
	CLEANUP(compare_deinit)
	struct compare compare = { .settings = { .view = { .percent_limit = DEFAULT_PERCENT_LIMIT,
							   .fail_above = NAN },
						 .threshold = NAN } };
	const struct string_list *files = compare.settings.view.sources;

	TRY(options_parse_mixed(call, &compare.settings));
	if (compare.settings.json && compare.settings.markdown)
		return error_create("choose one of --json and --markdown");
	if (files[VERSION_OLD].count || files[VERSION_NEW].count)
		TRY(read_files(&compare, call));
	else
		TRY(run_commands(&compare, call));
	TRY(print_verdicts(&compare));
	call->status = comparison_fails(&compare.settings.view) ? STATUS_REGRESSION : EXIT_SUCCESS;
	return NULL;
}

/* The usual status of an error would pass for a regression. */
static struct error *run(struct invocation *call)
{
	AUTO(error) *error = compare_and_print(call);

	if (error) {
		terminal_show_error(error);
		call->status = STATUS_TROUBLE;
	}
	return NULL;
}

const struct command compare_command = {
	.name = "compare",
	.summary = "Tell whether a change made a program slower, and in which functions",
	.operands = "['OLD COMMAND' 'NEW COMMAND']",
	.examples =
		"brisk compare './server-old --bench' './server --bench'\n"
		"brisk compare --runs 20 --fail-above 5 --markdown old/bench new/bench\n"
		"brisk compare --json --old a1.data --old a2.data --new b1.data --new b2.data\n",
	.options = options,
	.run = run,
};
