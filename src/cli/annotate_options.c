#include "cli/annotate_options.h"

#include <errno.h>
#include <fcntl.h>

#define SETTINGS annotation_settings

static struct error *set_syntax(void *field, const char *value)
{
	const bool is_intel = slice_equals_any_case(slice_of(value), "intel");

	*(enum syntax *)field = is_intel ? SYNTAX_INTEL : SYNTAX_ATT;
	if (is_intel || slice_equals_any_case(slice_of(value), "att"))
		return NULL;
	return error_create("it must be 'att' or 'intel'");
}

static struct error *set_percent_type(void *field, const char *value)
{
	struct annotation_style *style = field;
	struct slice kind = slice_of(value), scope;

	slice_split(&kind, "-", &scope);
	style->is_global = slice_equals_any_case(scope, "global");
	style->by_samples = slice_equals_any_case(kind, "hits");
	if ((style->is_global || slice_equals_any_case(scope, "local")) &&
	    (style->by_samples || slice_equals_any_case(kind, "period")))
		return NULL;
	return error_create("it must be local-period, local-hits, global-period or global-hits");
}

static struct error *set_folder(void *field, const char *value)
{
	AUTO_CLOSE const int folder = open(value, O_PATH | O_DIRECTORY | O_CLOEXEC);

	if (folder < 0 || access(value, X_OK) != 0)
		return error_from_errno(errno, "cannot look into %s", value);
	return option_set_string(field, value);
}

const struct option_spec annotation_options[] = {
	OPTION('M', "disassembler-style", "STYLE", set_syntax, annotator.syntax,
	       "the syntax of x86: att (the default) or intel"),
	OPTION(0, "objdump", "PATH", option_set_string, annotator.objdump,
	       "disassemble with this objdump, GNU's or LLVM's"),
	OPTION_FLAG(0, "no-source", style.no_source,
		    "leave out the source lines; --source is the default"),
	OPTION_FLAG(0, "asm-raw", style.raw_bytes, "show each instruction's bytes"),
	OPTION(0, "prefix", "DIR", set_folder, annotator.prefix,
	       "look for source files under DIR first"),
	OPTION(0, "prefix-strip", "N", option_set_u32, annotator.prefix_strip,
	       "with --prefix, drop the first N folders of their recorded paths"),
	OPTION(0, "percent-type", "TYPE", set_percent_type, style,
	       "an instruction's share is of its function (local-period, the default) or of the "
	       "recording (global-period); local-hits and global-hits count samples"),
	OPTIONS_END,
};

struct error *annotation_settings_check(const struct annotation_settings *settings)
{
	if (settings->annotator.prefix_strip && !settings->annotator.prefix)
		return error_set_hint(error_create("--prefix-strip needs --prefix"),
				      "name the folder that the source has moved to");
	return NULL;
}
