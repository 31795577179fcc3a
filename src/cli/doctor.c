#include "base/text.h"
#include "capture/checkup.h"
#include "cli/command.h"
#include "cli/machine_pmus.h"
#include "cli/pager.h"

enum {
	TOPIC_WIDTH = 19,
	VERDICT_WIDTH = 5,
};

static const struct option_spec options[] = { OPTIONS_END };

/* A cure that several findings in a row share is given once. */
static void add_finding(struct text *out, const struct finding *finding, const char *last_cure)
{
	text_printf(out, "%-*s%-*s", TOPIC_WIDTH, finding->topic, VERDICT_WIDTH,
		    finding->works ? "yes" : "no");
	text_add_name(out, finding->detail, 0);
	text_trim_end(out);
	text_add_char(out, '\n');
	if (finding->cure && (!last_cure || strcmp(finding->cure, last_cure) != 0))
		text_printf(out, "%*s%s\n", TOPIC_WIDTH + VERDICT_WIDTH, "", finding->cure);
}

static struct error *run(struct invocation *call)
{
	AUTO(pmus) *pmus = NULL;
	CLEANUP(checkup_deinit) struct checkup checkup = { 0 };
	AUTO_TEXT out = { 0 };

	TRY(options_parse(call, NULL));
	TRY(machine_pmus_create(NULL, &pmus));
	TRY(checkup_run(&checkup, &running_kernel, pmus));
	for (size_t i = 0; i < checkup.count; i++)
		add_finding(&out, &checkup.items[i], i ? checkup.items[i - 1].cure : NULL);
	call->status = checkup.items[0].works ? EXIT_SUCCESS : EXIT_FAILURE;
	return pager_print(&out);
}

const struct command doctor_command = {
	.name = "doctor",
	.summary = "Say what this machine and this user can measure, and how to get the rest",
	.examples = "brisk doctor\n"
		    "sudo brisk doctor\n",
	.options = options,
	.run = run,
};
