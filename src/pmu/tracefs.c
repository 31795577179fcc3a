#include "pmu/tracefs.h"

#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>

#include "base/file.h"
#include "pmu/sysfs.h"

#define USUAL_ROOT "/sys/kernel/tracing"

static struct error *with_cure(struct error *error, const char *root)
{
	if (!error || error->code != EACCES)
		return error;
	return error_set_hint(error,
			      "run as root, or let your group in: "
			      "sudo mount -o remount,mode=750,gid=$(id -g) %s",
			      root);
}

static struct error *check_root(const char *root)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/events", root);
	if (access(path, R_OK | X_OK) == 0)
		return NULL;
	return with_cure(error_from_errno(errno, "cannot read %s", path), root);
}

struct error *tracefs_find(const struct pmus *pmus, const char **root)
{
	const char *given = pmus_options(pmus)->tracefs;
	AUTO(error) *usual = check_root(*root = given ? given : USUAL_ROOT);

	if (!usual || given || usual->code != ENOENT)
		return TAKE(usual);

	AUTO(error) *in_debugfs = check_root(*root = "/sys/kernel/debug/tracing");

	if (!in_debugfs)
		return NULL;
	return error_set_hint(error_create("tracepoints need tracefs, which is not mounted"),
			      "mount it with: sudo mount -t tracefs nodev " USUAL_ROOT);
}

static bool is_glob(const char *pattern)
{
	return strpbrk(pattern, "*?[") != NULL;
}

/* The entries of events/FOLDER that may match; a plain name needs no listing. */
static struct error *list_candidates(const char *root, const char *folder, const char *pattern,
				     struct arena *arena, struct names *names)
{
	if (is_glob(pattern))
		return sysfs_list(arena, names, "%s/events/%s", root, folder);

	const char *name = arena_printf(arena, "%s", pattern);

	TRY(allocated(name));
	return vector_push(names, name);
}

static struct error *match_in_system(const char *root, const char *system, const char *pattern,
				     struct arena *arena, struct tracepoints *matches)
{
	/* Elsewhere every folder is a tracepoint, and a look into each would cost 10 ms in all. */
	const bool must_check = !is_glob(pattern) || strcmp(system, "ftrace") == 0;
	AUTO_NAMES names = { 0 };

	TRY(list_candidates(root, system, pattern, arena, &names));
	vector_for_each(name, &names) {
		if (strcmp(*name, "enable") == 0 || strcmp(*name, "filter") == 0 ||
		    fnmatch(pattern, *name, 0) != 0)
			continue;
		if (!must_check || sysfs_exists("%s/events/%s/%s/id", root, system, *name))
			TRY(vector_push(matches, (struct tracepoint){ system, *name }));
	}
	return NULL;
}

struct error *tracefs_match(const char *root, const char *system, const char *name,
			    struct arena *arena, struct tracepoints *matches)
{
	AUTO_NAMES systems = { 0 };

	TRY(list_candidates(root, "", system, arena, &systems));
	vector_for_each(candidate, &systems)
		if (fnmatch(system, *candidate, 0) == 0)
			TRY(match_in_system(root, *candidate, name, arena, matches));
	return NULL;
}

static struct error *load(const char *root, struct tracepoint tracepoint, const char *file,
			  struct text *contents)
{
	AUTO_TEXT path = { 0 };

	text_printf(&path, "%s/events/%s/%s/%s", root, tracepoint.system, tracepoint.name, file);
	TRY(text_status(&path));
	return with_cure(file_load(text_string(&path), MIB, contents), root);
}

struct error *tracefs_read_id(const char *root, struct tracepoint tracepoint, uint64_t *id)
{
	AUTO_TEXT line = { 0 };

	TRY(load(root, tracepoint, "id", &line));
	return error_add_context(slice_to_u64(slice_trim(slice_of(text_string(&line))), 10, id),
				 "the id of %s:%s", tracepoint.system, tracepoint.name);
}

struct error *tracefs_describe(const char *root, struct tracepoint tracepoint, struct arena *arena,
			       const char **description)
{
	AUTO_TEXT format = { 0 };
	AUTO_TEXT fields = { 0 };

	*description = NULL;
	TRY(load(root, tracepoint, "format", &format));
	for (struct slice rest = slice_of(text_string(&format)), line;
	     slice_split(&rest, "\n", &line);) {
		struct slice field;

		if (!slice_skip(&line, "\tfield:") || !slice_split(&line, ";", &field) ||
		    memmem(field.chars, field.length, " common_", strlen(" common_")))
			continue;
		text_printf(&fields, "%s%.*s",
			    fields.length ? ", " : "Fields: ", SLICE_ARGS(field));
	}
	TRY(text_status(&fields));
	return fields.length
		       ? allocated(*description = arena_string(arena, fields.chars, fields.length))
		       : NULL;
}
