#include "views/tracepoints.h"

#include <pthread.h>
#include <stdio.h>
#include <traceevent/event-parse.h>

#include "base/fault_guard.h"
#include "records/tracing_formats.h"

/* libtraceevent trusts the offsets in a sample, which can reach this far but no farther. */
#define FARTHEST_FIELD (3 * (size_t)RECORD_MAX_SIZE)

/* The library recurses on a format's expressions. The kernel's longest have a fifth of this. */
#define LONGEST_FORMAT (48 * KIB)
#define MOST_PARENTHESES 4096

struct tracepoints {
	struct fault_guard guard; /* libtraceevent divides by whatever a format says */
	bool has_crashed;
	struct tep_handle *tep;
	struct tep_event **formats; /* by event; null where there is none */

	pthread_mutex_t lock; /* guards the rest, and the library */
	struct trace_seq line;
	uint8_t *padded;
	struct tep_record record;
	const struct tep_event *format;
	const struct machine *machine;
	uint32_t kernel_space;
};

static bool fields_are_in_reach(const struct tep_format_field *field)
{
	for (; field; field = field->next)
		if (field->offset < 0 || field->size < 0 || field->offset > RECORD_MAX_SIZE ||
		    field->size > RECORD_MAX_SIZE)
			return false;
	return true;
}

struct format {
	struct tep_handle *tep;
	struct slice text;
	const char *system;
};

static void parse_format(void *context)
{
	const struct format *format = context;

	tep_parse_event(format->tep, format->text.chars, format->text.length, format->system);
}

static bool is_parsable(struct slice text)
{
	size_t parentheses = 0;

	for (size_t i = 0; i < text.length; i++)
		parentheses += text.chars[i] == '(';
	return text.length && text.length <= LONGEST_FORMAT && parentheses <= MOST_PARENTHESES;
}

/* The kernel's constant strings, as lines of: 0xffffffff82000000 : "text" */
static struct error *read_kernel_strings(struct tracepoints *tracepoints, struct slice lines)
{
	for (struct slice line, number; slice_split(&lines, "\n", &line);) {
		uint64_t address = 0;

		slice_split(&line, " ", &number);

		AUTO(error) *not_a_number = slice_to_u64(number, 0, &address);

		if (not_a_number || !slice_skip(&line, ": ") || line.length < strlen("\"ab\""))
			continue;

		AUTO_FREE char *quoted = strndup(line.chars, line.length);

		if (!quoted || tep_register_print_string(tracepoints->tep, quoted, address) != 0)
			return &error_no_memory;
	}
	return NULL;
}

static struct error *read_tracing_data(struct tracepoints *tracepoints, struct slice data)
{
	CLEANUP(free_indirect) struct tracing_formats formats = { 0 };

	TRY(tracing_formats_decode(data, &formats));
	tep_set_file_bigendian(tracepoints->tep,
			       formats.is_big_endian ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
	tep_set_long_size(tracepoints->tep, formats.long_size == 4 ? 4 : 8);
	vector_for_each(found, &formats) {
		struct format format = { tracepoints->tep, found->text, found->system };

		if (is_parsable(format.text) && !fault_guard_call(parse_format, &format))
			tracepoints->has_crashed = true;
	}
	return read_kernel_strings(tracepoints, formats.kernel_strings);
}

/* For %pS and its kin. */
static char *name_kernel_function(void *context, unsigned long long *address, char **module)
{
	const struct tracepoints *tracepoints = context;
	const struct location at =
		machine_locate(tracepoints->machine, tracepoints->kernel_space, *address);
	const struct symbol_match match =
		at.object ? object_find_symbol(at.object, at.offset) : (struct symbol_match){ 0 };

	*module = NULL;
	if (!match.symbol)
		return NULL;
	*address -= match.offset;
	return (char *)symbol_name(at.object, match.symbol);
}

static struct error *load(struct tracepoints *tracepoints, const struct features *features)
{
	tep_set_loglevel(TEP_LOG_NONE);
	TRY(allocated(tracepoints->tep = tep_alloc()));
	TRY(allocated(tracepoints->padded = calloc(1, FARTHEST_FIELD + 1)));
	trace_seq_init(&tracepoints->line);
	tep_set_flag(tracepoints->tep, TEP_NSEC_OUTPUT);
	if (tep_set_function_resolver(tracepoints->tep, name_kernel_function, tracepoints) != 0)
		return &error_no_memory;
	return read_tracing_data(tracepoints, features->tracing_data);
}

struct error *tracepoints_create(const struct features *features, const struct events *events,
				 const struct notices *notices, struct tracepoints **result)
{
	AUTO(tracepoints) *tracepoints = calloc(1, sizeof(*tracepoints));
	size_t unknown = 0;

	TRY(allocated(tracepoints));
	pthread_mutex_init(&tracepoints->lock, NULL);
	fault_guard_init(&tracepoints->guard);
	TRY(allocated(tracepoints->formats = calloc(events->count, sizeof(*tracepoints->formats))));
	vector_for_each(event, events) {
		const struct attr *attr = &(*event)->attr;

		if (attr->type != PERF_TYPE_TRACEPOINT)
			continue;
		if (!tracepoints->tep)
			TRY(load(tracepoints, features));

		struct tep_event *format = tep_find_event(tracepoints->tep, (int)attr->config);

		if (format && fields_are_in_reach(format->format.common_fields) &&
		    fields_are_in_reach(format->format.fields))
			tracepoints->formats[(*event)->index] = format;
		else
			unknown++;
	}
	if (unknown)
		notice(notices,
		       "the formats of %zu of the tracepoints are missing or damaged, so their "
		       "fields cannot be shown",
		       unknown);
	*result = TAKE(tracepoints);
	return NULL;
}

void tracepoints_destroy(struct tracepoints *tracepoints)
{
	if (!tracepoints)
		return;
	if (tracepoints->padded)
		trace_seq_destroy(&tracepoints->line);
	if (!tracepoints->has_crashed)
		tep_free(tracepoints->tep);
	fault_guard_deinit(&tracepoints->guard);
	pthread_mutex_destroy(&tracepoints->lock);
	free(tracepoints->padded);
	free(tracepoints->formats);
	free(tracepoints);
}

void tracepoints_add_field_names(const struct tracepoints *tracepoints, const struct event *event,
				 struct text *out)
{
	const struct tep_event *format = tracepoints->formats[event->index];

	for (const struct tep_format_field *field = format ? format->format.fields : NULL; field;
	     field = field->next) {
		text_add_name(out, field->name, 0);
		text_add(out, field->next ? "," : "");
	}
}

static void print_fields(void *context)
{
	struct tracepoints *tracepoints = context;

	trace_seq_reset(&tracepoints->line);
	/* The library picks the format by the sample's own first field. */
	if (tep_data_type(tracepoints->tep, &tracepoints->record) == tracepoints->format->id)
		tep_print_event(tracepoints->tep, &tracepoints->line, &tracepoints->record, "%s",
				TEP_PRINT_INFO);
	trace_seq_terminate(&tracepoints->line);
}

void tracepoints_add_fields(struct tracepoints *tracepoints, const struct event *event,
			    const struct sample *sample, const struct machine *machine,
			    const struct scene *scene, struct text *out)
{
	const struct bytes raw = sample->details->raw;

	if (!tracepoints->formats[event->index] || !raw.size)
		return;
	pthread_mutex_lock(&tracepoints->lock);
	tracepoints->record =
		(struct tep_record){ .data = memcpy(tracepoints->padded, raw.start, raw.size),
				     .size = (int)raw.size,
				     .cpu = (int)sample->id.cpu };
	tracepoints->format = tracepoints->formats[event->index];
	tracepoints->machine = machine;
	tracepoints->kernel_space = scene->kernel_space;
	if (!fault_guard_call(print_fields, tracepoints)) {
		tracepoints->has_crashed = true;
		text_add(out, "[the tracepoint's format does not fit this sample]");
	} else if (tracepoints->line.state == TRACE_SEQ__GOOD) {
		text_add_name(out, tracepoints->line.buffer, 0);
	} else {
		out->failed = true;
	}
	memset(tracepoints->padded, 0, raw.size);
	pthread_mutex_unlock(&tracepoints->lock);
}
