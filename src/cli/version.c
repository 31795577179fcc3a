#include "base/text.h"
#include "cli/command.h"

/* Programs read the third word of the first line to decide which of perf's flags they may use. */
#define PERF_INTERFACE_VERSION "7.3"

#define SETTINGS version_settings
struct version_settings {
	bool build_options;
};

static const struct option_spec options[] = {
	OPTION_FLAG(0, "build-options", build_options, "list the optional features, as perf does"),
	OPTIONS_END,
};

static const struct {
	const char *name;
	bool present;
} build_options[] = {
	{ "aio", false },    { "bpf", false },		{ "debuginfod", true },
	{ "dwarf", true },   { "dwarf-unwind", true },	{ "libelf", true },
	{ "libpfm4", true }, { "libtraceevent", true }, { "lzma", true },
	{ "zstd", true },
};

static struct error *run(struct invocation *call)
{
	struct version_settings settings = { 0 };
	AUTO_TEXT out = { 0 };

	TRY(options_parse(call, &settings));
	text_add(&out, "perf version " PERF_INTERFACE_VERSION ".brisk-" BRISK_VERSION "\n");
	for (size_t i = 0; settings.build_options && i < COUNT_OF(build_options); i++)
		text_printf(&out, "%22s: [ %s ]\n", build_options[i].name,
			    build_options[i].present ? "on " : "OFF");
	return text_flush(&out, STDOUT_FILENO);
}

const struct command version_command = {
	.name = "version",
	.summary = "Show the version of brisk, and of the perf whose interface it follows",
	.examples = "brisk version\n"
		    "brisk version --build-options\n",
	.options = options,
	.run = run,
};
