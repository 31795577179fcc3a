/* What a flame calls frames, commands and measures, so that those of two recordings meet. */
#include "profile/flame_draft.h"

enum {
	COMM_LENGTH = 15, /* the kernel keeps no more of a program's name */
};

/* Past the ".so" of "libssl.so.3", or null. */
static const char *end_of_library_name(const char *name)
{
	for (const char *dot = name; (dot = strstr(dot, ".so")); dot++)
		if (dot[3] == '\0' || dot[3] == '.')
			return dot + 3;
	return NULL;
}

/* A library stays the same one when its version changes. */
static size_t length_without_version(const char *module)
{
	const char *end = end_of_library_name(module);

	return end ? (size_t)(end - module) : strlen(module);
}

static enum flame_kind kind_of_code(const struct object *object)
{
	if (!object)
		return FLAME_UNKNOWN;
	if (object_is_jit(object))
		return FLAME_JIT;
	switch (object_kind(object)) {
	case OBJECT_FILE:
		return end_of_library_name(object_short_name(object)) ? FLAME_LIBRARY
								      : FLAME_PROGRAM;
	case OBJECT_VDSO:
		return FLAME_LIBRARY;
	case OBJECT_ANONYMOUS:
		return FLAME_UNKNOWN;
	default:
		return FLAME_KERNEL;
	}
}

struct flame_function flame_function_of(const struct frame *frame, const struct renaming *renaming,
					struct text *buffer)
{
	const struct object *object = frame->at.object;
	struct flame_function function = { frame_name(frame),
					   object ? object_short_name(object) : "[unknown]",
					   kind_of_code(object), 0 };

	/* Each process has JIT code of its own, which is the same code all the same. */
	if (function.kind == FLAME_JIT)
		function.module = "[JIT]";
	if (renaming->old_name && strcmp(function.module, renaming->old_name) == 0)
		function.module = renaming->new_name;
	if (frame->match.symbol && !frame->inlined_name && function.kind != FLAME_JIT)
		function.start = frame->at.offset - frame->match.offset;
	if (frame->inlined_name)
		function.kind = FLAME_INLINED;
	else if (!object && frame->cpumode == PERF_RECORD_MISC_KERNEL)
		function.kind = FLAME_KERNEL;
	if (!function.name) {
		buffer->length = 0;
		text_printf(buffer, function.module[0] == '[' ? "%.*s" : "[%.*s]",
			    (int)length_without_version(function.module), function.module);
		function.name = text_string(buffer);
	}
	return function;
}

const char *flame_command_of(const char *comm, const struct renaming *renaming, struct text *buffer)
{
	if (!renaming->old_name || strncmp(comm, renaming->old_name, COMM_LENGTH) != 0)
		return comm;
	buffer->length = 0;
	text_printf(buffer, "%.*s", COMM_LENGTH, renaming->new_name);
	return text_string(buffer);
}

static struct error *keep(struct flame *flame, const char **string)
{
	return strings_intern(&flame->strings, *string, strlen(*string), string);
}

struct error *flame_number_function(struct flame_draft *draft, struct flame_function function,
				    uint32_t *number)
{
	struct flame *flame = draft->flame;
	const char *module;

	TRY(keep(flame, &function.name));
	TRY(strings_intern(&flame->strings, function.module,
			   length_without_version(function.module), &module));
	TRY(keep(flame, &function.module));
	if (flame->sides > 1)
		function.start = 0;

	const uint64_t key[] = { (uintptr_t)function.name, (uintptr_t)module, function.kind,
				 function.start };

	TRY(keys_intern(&draft->functions, key, sizeof(key), number));
	if (*number == flame->functions.count)
		return vector_push(&flame->functions, function);

	struct flame_function *known = &flame->functions.items[*number];

	if (strverscmp(function.module, known->module) > 0)
		known->module = function.module;
	return NULL;
}

struct error *flame_number_line(struct flame_draft *draft, const struct frame *frame,
				uint32_t *number)
{
	struct flame *flame = draft->flame;
	struct flame_line line = { frame->file, frame->line };

	if (line.file)
		TRY(keep(flame, &line.file));

	const uint64_t key[] = { (uintptr_t)line.file, line.number };

	TRY(keys_intern(&draft->lines, key, sizeof(key), number));
	return *number < flame->lines.count ? NULL : vector_push(&flame->lines, line);
}

/* The name of the program whose code is in most samples' stacks, or null. */
static struct error *find_main_program(const struct profile *profile, const char **name)
{
	const struct objects *objects = profile->machine->objects;
	AUTO_FREE uint64_t *samples = calloc(objects_count(objects) + 1, sizeof(*samples));
	uint64_t most = 0;

	TRY(allocated(samples));
	for (size_t event = 0; event < profile->events; event++) {
		vector_for_each(stack, &profile->stacks[event]) {
			for (uint32_t word = STACK_LEAF; word < (*stack)->length; word++) {
				const struct object *object =
					profile->frames.items[(*stack)->words[word]].at.object;

				if (kind_of_code(object) != FLAME_PROGRAM)
					continue;
				samples[object_index(object)] += (*stack)->cost.samples;
				break;
			}
		}
	}
	*name = NULL;
	for (size_t i = 0; i < objects_count(objects); i++) {
		const char *candidate = object_short_name(objects_at(objects, i));

		if (samples[i] > most ||
		    (*name && samples[i] == most && strcmp(candidate, *name) < 0))
			*name = candidate;
		most = MAX(most, samples[i]);
	}
	return NULL;
}

static bool has_module(const struct profile *profile, const char *name)
{
	vector_for_each(frame, &profile->frames)
		if (frame->at.object && strcmp(object_short_name(frame->at.object), name) == 0)
			return true;
	return false;
}

struct error *flame_find_renaming(const struct flame_source sources[FLAME_SIDES],
				  struct renaming *renaming)
{
	const struct profile *old = sources[FLAME_OLD].profile, *new = sources[FLAME_NEW].profile;
	struct renaming found;

	TRY(find_main_program(old, &found.old_name));
	TRY(find_main_program(new, &found.new_name));
	if (found.old_name && found.new_name && !has_module(new, found.old_name) &&
	    !has_module(old, found.new_name))
		*renaming = found;
	return NULL;
}

/* Recorders differ in the precision that they ask for by default: "cycles:ppp" or "cycles:P". */
static size_t length_without_precision(const char *name)
{
	const char *colon = strrchr(name, ':');

	return colon && !colon[1 + strspn(colon + 1, "pP")] ? (size_t)(colon - name) : strlen(name);
}

uint32_t flame_find_measure(const struct measures *measures, const struct measure *wanted)
{
	const size_t length = length_without_precision(wanted->name);
	uint32_t alike = NO_MEASURE;

	for (uint32_t i = 0; i < measures->count; i++) {
		const struct measure *measure = &measures->items[i];

		if (strcmp(measure->name, wanted->name) == 0)
			return i;
		if ((measure->is_cpu_time && wanted->is_cpu_time) ||
		    (length_without_precision(measure->name) == length &&
		     memcmp(measure->name, wanted->name, length) == 0))
			alike = MIN(alike, i);
	}
	return alike;
}
