/* A command's --help, from its table. */
#include "base/slice.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/pager.h"

enum {
	HELP_COLUMN = 30,
	LINE_WIDTH = 100,
};

static void add_wrapped(struct text *out, const char *sentence)
{
	size_t column = HELP_COLUMN;

	for (struct slice rest = slice_of(sentence), word; slice_split(&rest, " ", &word);) {
		if (column > HELP_COLUMN && column + 1 + word.length > LINE_WIDTH) {
			text_printf(out, "\n%*s", HELP_COLUMN, "");
			column = HELP_COLUMN;
		} else if (column > HELP_COLUMN) {
			text_add_char(out, ' ');
			column++;
		}
		text_add_bytes(out, word.chars, word.length);
		column += word.length;
	}
	text_add_char(out, '\n');
}

static void add_option(struct text *out, const struct option_spec *spec)
{
	const size_t start = out->length;

	if (spec->letter)
		text_printf(out, "  -%c%s", spec->letter, spec->name ? ", " : "");
	else
		text_add(out, "      ");
	if (spec->name)
		text_printf(out, "--%s", spec->name);
	if (spec->value && spec->value[0] == '[')
		text_printf(out, "[%s%s", spec->name ? "=" : "", spec->value + 1);
	else if (spec->value)
		text_printf(out, " %s", spec->value);

	if (out->length - start + 2 > HELP_COLUMN)
		text_printf(out, "\n%*s", HELP_COLUMN, "");
	else
		text_pad_from(out, start, -HELP_COLUMN);
	add_wrapped(out, spec->help);
}

/* The row that gets a spelling, which is the first to have it. Give a letter or a name. */
static const struct option_spec *find_owner(const struct option_spec *table, char letter,
					    const char *name)
{
	for (const struct option_spec *spec = table; spec->set || spec->include; spec++) {
		const struct option_spec *inner =
			spec->include ? find_owner(spec->include, letter, name) : NULL;

		if (inner)
			return inner;
		if (name ? spec->name && strcmp(spec->name, name) == 0 : spec->letter == letter)
			return spec;
	}
	return NULL;
}

static void add_options(struct text *out, const struct option_spec *all,
			const struct option_spec *table)
{
	for (const struct option_spec *spec = table; spec->set || spec->include; spec++) {
		struct option_spec shown = *spec;

		if (spec->letter && find_owner(all, spec->letter, NULL) != spec)
			shown.letter = 0;
		if (spec->name && find_owner(all, 0, spec->name) != spec)
			shown.name = NULL;
		if (spec->include)
			add_options(out, all, spec->include);
		else if (shown.letter || shown.name)
			add_option(out, &shown);
	}
}

struct error *command_print_help(const struct command *command)
{
	AUTO_TEXT out = { 0 };

	text_printf(&out, "Usage: brisk %s [OPTIONS]%s%s\n\n%s.\n\nOptions:\n", command->name,
		    command->operands ? " " : "", command->operands ? command->operands : "",
		    command->summary);
	add_options(&out, command->options, command->options);
	text_add(&out, "\nExamples:\n");
	for (struct slice rest = slice_of(command->examples), line;
	     slice_split(&rest, "\n", &line);)
		if (line.length)
			text_printf(&out, "  %.*s\n", SLICE_ARGS(line));
	return pager_print(&out);
}
