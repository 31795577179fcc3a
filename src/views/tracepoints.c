#include "views/tracepoints.h"

#include <pthread.h>
#include <stdio.h>
#include <traceevent/event-parse.h>

#define TRACING_MAGIC "\027\010\104tracing"

/* libtraceevent trusts the offsets in a sample, which can reach this far but no farther. */
#define FARTHEST_FIELD (3 * (size_t)RECORD_MAX_SIZE)

struct tracepoints {
	struct tep_handle *tep;
	struct tep_event **formats; /* by event; null where there is none */

	pthread_mutex_t lock; /* guards the rest, and the library */
	struct trace_seq line;
	uint8_t *padded;
	const struct machine *machine;
	uint32_t kernel_space;
};

static const char *read_string(struct cursor *bytes)
{
	const size_t length = bytes->left ? strnlen((const char *)bytes->next, bytes->left) : 0;
	const uint8_t *chars = cursor_bytes(bytes, length + 1);

	return chars ? (const char *)chars : "";
}

static bool fields_are_in_reach(const struct tep_format_field *field)
{
	for (; field; field = field->next)
		if (field->offset < 0 || field->size < 0 || field->offset > RECORD_MAX_SIZE ||
		    field->size > RECORD_MAX_SIZE)
			return false;
	return true;
}

static void read_formats(struct tracepoints *tracepoints, struct cursor *bytes, const char *system)
{
	for (size_t left = cursor_count(bytes, cursor_u32(bytes), sizeof(uint64_t)); left; left--) {
		const struct cursor text = cursor_take(bytes, cursor_u64(bytes));

		if (text.left)
			tep_parse_event(tracepoints->tep, (const char *)text.next, text.left,
					system);
	}
}

static struct error *read_printk_formats(struct tracepoints *tracepoints, struct cursor text)
{
	AUTO_FREE char *terminated = strndup(text.left ? (const char *)text.next : "", text.left);

	TRY(allocated(terminated));
	tep_parse_printk_formats(tracepoints->tep, terminated);
	return NULL;
}

static struct error *read_tracing_data(struct tracepoints *tracepoints, struct slice data)
{
	if (!slice_skip(&data, TRACING_MAGIC))
		return NULL;

	struct cursor bytes = cursor_over(data.chars, data.length, false);

	read_string(&bytes); /* the version */
	bytes.swapped = cursor_u8(&bytes);
	tep_set_file_bigendian(tracepoints->tep,
			       bytes.swapped ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
	tep_set_long_size(tracepoints->tep, cursor_u8(&bytes) == 4 ? 4 : 8);
	cursor_u32(&bytes); /* the page size */
	for (int header = 0; header < 2;
	     header++) { /* of a page and of an event in ftrace's ring */
		read_string(&bytes);
		cursor_bytes(&bytes, cursor_u64(&bytes));
	}
	read_formats(tracepoints, &bytes, "ftrace");
	for (size_t left = cursor_count(&bytes, cursor_u32(&bytes), sizeof(uint32_t)); left; left--)
		read_formats(tracepoints, &bytes, read_string(&bytes));
	cursor_bytes(&bytes, cursor_u32(&bytes)); /* kallsyms, which recorders leave empty */
	return read_printk_formats(tracepoints, cursor_take(&bytes, cursor_u32(&bytes)));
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
		       "the recording lacks the formats of %zu of its tracepoints, whose "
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
	tep_free(tracepoints->tep);
	pthread_mutex_destroy(&tracepoints->lock);
	free(tracepoints->padded);
	free(tracepoints->formats);
	free(tracepoints);
}

void tracepoints_add_name(const struct tracepoints *tracepoints, const struct event *event,
			  struct text *out)
{
	const struct tep_event *format = tracepoints->formats[event->index];

	if (format)
		text_printf(out, "%s:%s", format->system, format->name);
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

void tracepoints_add_fields(struct tracepoints *tracepoints, const struct event *event,
			    const struct sample *sample, const struct machine *machine,
			    const struct scene *scene, struct text *out)
{
	const struct bytes raw = sample->details->raw;
	struct tep_record record = { .data = tracepoints->padded,
				     .size = (int)raw.size,
				     .cpu = (int)sample->id.cpu };
	const struct tep_event *format = tracepoints->formats[event->index];

	if (!format || !raw.size)
		return;
	pthread_mutex_lock(&tracepoints->lock);
	tracepoints->machine = machine;
	tracepoints->kernel_space = scene->kernel_space;
	memcpy(tracepoints->padded, raw.start, raw.size);
	/* The library picks the format by the sample's own first field. */
	if (tep_data_type(tracepoints->tep, &record) == format->id) {
		trace_seq_reset(&tracepoints->line);
		tep_print_event(tracepoints->tep, &tracepoints->line, &record, "%s",
				TEP_PRINT_INFO);
		trace_seq_terminate(&tracepoints->line);
		if (tracepoints->line.state == TRACE_SEQ__GOOD)
			text_add_name(out, tracepoints->line.buffer, 0);
		else
			out->failed = true;
	}
	memset(tracepoints->padded, 0, raw.size);
	pthread_mutex_unlock(&tracepoints->lock);
}
