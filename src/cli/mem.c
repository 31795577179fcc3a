/* `mem` only picks a subcommand, which gets the options on both sides of its name. */
#include "base/slice.h"
#include "cli/mem_record.h"

static const struct {
	const char *name;
	const struct command *command;
} subcommands[] = {
	{ "record", &mem_record_command },
};

static const struct option_spec options[] = {
	OPTION_IMPLIED('t', "type", "KINDS", "load, store or load,store (the default)"),
	OPTION_IMPLIED('p', "phys-data", NULL, "record or show physical addresses"),
	OPTION_IMPLIED(0, "data-page-size", NULL, "record or show the page size of data addresses"),
	OPTION_IMPLIED('f', "force", NULL, "read a recording even if it belongs to another user"),
	OPTION_IMPLIED('v', "verbose", NULL, "say more"),
	OPTIONS_END,
};

/* As in perf, three letters are enough. */
static const struct command *find_subcommand(const char *word)
{
	for (size_t i = 0; i < COUNT_OF(subcommands); i++)
		if (strlen(word) >= 3 && starts_with(subcommands[i].name, word))
			return subcommands[i].command;
	return NULL;
}

static struct error *run(struct invocation *call)
{
	const struct invocation whole = *call;
	char no_settings;

	TRY(options_parse(call, &no_settings));

	const struct command *subcommand = call->argc ? find_subcommand(call->argv[0]) : NULL;

	if (!subcommand)
		return error_set_hint(
			call->argc
				? error_create("'%s' is neither record nor report", call->argv[0])
				: error_create("'mem' needs 'record' or 'report'"),
			"try 'brisk mem record -- ./program', and then 'brisk mem report'");

	const size_t before = (size_t)(whole.argc - call->argc);
	AUTO_FREE char **words = calloc((size_t)whole.argc, sizeof(*words));

	TRY(allocated(words));
	memcpy(words, whole.argv, before * sizeof(*words));
	memcpy(words + before, call->argv + 1, (size_t)(call->argc - 1) * sizeof(*words));
	*call = (struct invocation){ subcommand, whole.argc - 1, words, whole.command_line, 0 };
	return subcommand->run(call);
}

const struct command mem_command = {
	.name = "mem",
	.summary = "Sample loads and stores, and show which are slow and why",
	.operands = "record|report [OPTIONS]",
	.examples = "brisk mem record -- ./program\n"
		    "brisk mem record --help\n",
	.options = options,
	.run = run,
};
