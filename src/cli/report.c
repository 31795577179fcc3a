#include "views/report.h"

#include "cli/pager.h"
#include "cli/profile_input.h"
#include "views/name_quality.h"

#define DEFAULT_THRESHOLD 0.5
#define DEFAULT_TIME_QUANTUM (100 * NS_PER_MS)

enum {
	WIDEST_COLUMN = 4096,
};

#define SETTINGS report_settings
struct report_settings {
	struct input_settings input;
	struct report_options view;
	struct column_request columns;
	struct profile_query query;
	enum colour_wish colour;
	bool dump, stats, no_branch_stack;
};

static struct error *set_graph(void *field, const char *value)
{
	return graph_options_parse(field, value ? value : "none");
}

static struct error *set_inverted(void *field, const char *value)
{
	(void)value;
	*(enum graph_order *)field = ORDER_CALLER;
	return NULL;
}

static struct error *set_percent_limit(void *field, const char *value)
{
	struct report_options *view = field;

	TRY(option_set_percent(&view->percent_limit, value));
	view->graph.threshold = view->percent_limit;
	return NULL;
}

static struct error *set_widths(void *field, const char *value)
{
	uint32_t *widths = field;
	size_t column = 0;

	for (struct slice rest = slice_of(value), word; slice_split(&rest, ",", &word); column++) {
		uint64_t width = 0;

		TRY(slice_to_u64(slice_trim(word), 10, &width));
		if (column == MAX_COLUMNS || width > WIDEST_COLUMN)
			return error_create("the limit is %d widths of up to %d", MAX_COLUMNS,
					    WIDEST_COLUMN);
		widths[column] = (uint32_t)width;
	}
	return NULL;
}

static struct error *set_time_quantum(void *field, const char *value)
{
	TRY(parse_duration(value, field));
	return *(uint64_t *)field ? NULL : error_create("it must be more than 0");
}

static const struct option_spec options[] = {
	OPTION_IMPLIED(0, "stdio", NULL, "print the report as text, as brisk does anyway"),
	OPTION('s', "sort", "KEYS", option_set_string, columns.sort,
	       "group by these (default: comm,dso,sym): comm, pid, tid, tgid, cpu, time, dso, sym, "
	       "symoff, srcline, srcfile"),
	OPTION('F', "fields", "KEYS", option_set_string, columns.fields,
	       "the columns, or with + more of them: the sort keys, overhead, overhead_children, "
	       "overhead_sys, overhead_us, sample, period"),
	OPTION_FLAG('n', "show-nr-samples", columns.samples,
		    "add a column with the number of samples"),
	OPTION_FLAG(0, "show-total-period", columns.period,
		    "add a column with the sum of their periods"),
	OPTION_FLAG(0, "show-cpu-utilization", columns.cpu_modes,
		    "add columns for kernel and user mode"),
	OPTION_FLAG(
		0, "children", view.children,
		"charge callers for their callees, if there are stacks; --no-children does not"),
	{ .letter = 'g',
	  .name = "call-graph",
	  .value = "[FORM]",
	  .set = set_graph,
	  .offset = offsetof(struct SETTINGS, view.graph),
	  .negatable = true,
	  .value_may_follow = true,
	  .help = "words between commas: graph, fractal, flat, folded or none; a threshold in "
		  "percent "
		  "(0.5) and then a limit of branches; caller or callee; function, address or "
		  "srcline; percent, period or "
		  "count" },
	OPTION('G', "inverted", NULL, set_inverted, view.graph.order, "the same as -g caller"),
	OPTION(0, "max-stack", "N", option_set_u32, query.max_stack,
	       "use at most N frames of a stack"),
	OPTION_FLAG('H', "hierarchy", view.hierarchy, "nest the rows, one level for each sort key"),
	OPTION_INCLUDE(grouping_options, view.grouping),
	OPTION(0, "percent-limit", "PERCENT", set_percent_limit, view,
	       "leave out rows and branches below this"),
	OPTION(0, "percentage", "KIND", option_set_relative, view.is_relative,
	       "shares of all samples (absolute, the default), or of the filtered ones (relative)"),
	OPTION_FLAG('U', "hide-unresolved", view.hide_unresolved,
		    "leave out rows without a symbol"),
	OPTION('t', "field-separator", "TEXT", option_set_separator, view.separator,
	       "put this between the columns"),
	OPTION('w', "column-widths", "LIST", set_widths, view.widths,
	       "the width of each column; 0 fits it"),
	OPTION(0, "time-quantum", "TIME", set_time_quantum, query.time_quantum,
	       "the step of --sort time (default: 100ms)"),
	OPTION_FLAG(0, "ns", view.nanoseconds, "show times in nanoseconds"),
	OPTION_FLAG('q', "quiet", input.quiet, "print the rows alone, and no notices"),
	OPTION_FLAG(0, "stats", stats, "count the records of each type instead"),
	OPTION_FLAG('D', "dump-raw-trace", dump, "dump every record instead, with its bytes"),
	{ .name = "no-branch-stack",
	  .set = option_set_flag,
	  .offset = offsetof(struct SETTINGS, no_branch_stack),
	  .help = "group by the sampled address, and do not remark on branch stacks" },
	OPTION_INCLUDE(colour_options, colour),
	OPTION_IMPLIED(0, "skip-empty", NULL,
		       "leave out events without samples, as brisk does anyway"),
	OPTION_INCLUDE(analysis_options, input),
	OPTION('d', "dsos", "LIST", option_add_names, input.filter.dsos,
	       "only these programs and libraries"),
	OPTIONS_END,
};

static struct error *plan(struct report_settings *settings, const struct input *input)
{
	struct report_options *view = &settings->view;

	if (!input_has(input, PERF_SAMPLE_CALLCHAIN)) {
		if (view->graph.was_asked_for && view->graph.form != GRAPH_NONE)
			return error_set_hint(
				error_create("-g: %s has no stacks", input->recording->source.name),
				"record with -g");
		view->graph.form = GRAPH_NONE;
		view->children = false;
	}
	settings->columns.children = view->children;
	TRY(columns_choose(&view->columns, &settings->columns));
	view->children |= memchr(view->columns.shown.ids, MEASURE_CHILDREN,
				 view->columns.shown.count) != NULL;
	view->filter = settings->query.filter = &settings->input.filter;
	view->inlines = !settings->input.no_inlines;
	settings->query.full_source_paths = settings->input.full_source_paths;
	view->times = settings->input.times;
	view->quiet = settings->input.quiet;
	view->has_fields = settings->columns.fields;
	view->workers = input->workers;
	view->notices = input->notices;
	settings->query.needs = report_needs(view);
	if (settings->query.needs & NEEDS_CPU && !input_has(input, PERF_SAMPLE_CPU))
		notice(input->notices,
		       "the samples do not say which CPU they ran on; record with --sample-cpu");
	return NULL;
}

static struct error *print_report(struct report_settings *settings, struct input *input)
{
	const struct events *events = &input->recording->events;
	AUTO(profile) *profile = NULL;
	AUTO_TEXT out = { 0 };

	TRY(plan(settings, input));
	TRY(input_read_profile(input, &settings->query, &profile));

	if (!settings->input.show_header && !settings->input.quiet)
		text_add(&out, "# To display the perf.data header info, please use "
			       "--header/--header-only options.\n#\n");
	settings->view.colour = output_has_colour(settings->colour);
	TRY(pager_print(&out));
	TRY(unless_pager_quit(report_print(&settings->view, profile, events,
					   tally_lost(&input->tally), STDOUT_FILENO)));

	if (input_has(input, PERF_SAMPLE_BRANCH_STACK) && !settings->no_branch_stack)
		notice(input->notices,
		       "the rows are of sampled addresses; brisk does not use the branch stacks");
	TRY(name_quality_report(profile, false, input->notices));
	return input_finish(input);
}

static struct error *run(struct invocation *call)
{
	struct report_settings settings = {
		.view = { .children = true, .graph.threshold = DEFAULT_THRESHOLD },
		.query = { .time_quantum = DEFAULT_TIME_QUANTUM, .max_stack = UINT32_MAX },
	};
	AUTO_INPUT input = { .settings = &settings.input };

	TRY(options_parse(call, &settings));
	TRY(input_open(&input));
	TRY(input_print_header(&input));
	if (settings.input.only_header)
		return NULL;
	if (settings.dump || settings.stats)
		return input_dump(&input, settings.dump);
	return print_report(&settings, &input);
}

const struct command report_command = {
	.name = "report",
	.summary = "Show where the samples of a recording fell, and who called that code",
	.examples = "brisk report\n"
		    "brisk report --no-children -g callee --percent-limit 1\n"
		    "brisk report -s tid,sym -n -g none --time 50%-100%\n"
		    "brisk report --header-only -i other.data\n",
	.options = options,
	.lacking =
		"-b --branch-stack -M --disassembler-style -m --modules -p --parent -T --threads "
		"-v "
		"--verbose -x --exclude-other --addr2line --addr2line-style --asm-raw "
		"--branch-history "
		"--disable-order --group-sort-idx --gtk --ignore-callees "
		"--ignore-vmlinux --latency --mem-mode --mmaps --no-skip-empty "
		"--objdump "
		"--parallelism --percent-type --prefix --prefix-strip --pretty --raw-trace "
		"--samples "
		"--show-on-off-events --show-ref-call-graph --socket-filter --source --stitch-lbr "
		"--switch-off --switch-on --symbol-filter --tasks --total-cycles --tui "
		"--unwind-style",
	.run = run,
};
