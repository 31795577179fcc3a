#include "views/script_line.h"

#include <inttypes.h>
#include <time.h>

#include "machine/callchain.h"
#include "views/data_source.h"

#define HAS(field) (fields & BIT(field))
#define MOST_NAME_TEXT (16 * MIB)

static void add_ids(struct text *out, uint64_t fields, const struct sample_id *id)
{
	if (HAS(FIELD_PID))
		text_add_signed(out, (int32_t)id->pid, 7);
	if (HAS(FIELD_PID) && HAS(FIELD_TID))
		text_add_char(out, '/');
	if (HAS(FIELD_TID))
		text_add_signed(out, (int32_t)id->tid, HAS(FIELD_PID) ? -7 : 7);
	if (HAS(FIELD_PID) || HAS(FIELD_TID))
		text_add_char(out, ' ');
	if (!HAS(FIELD_CPU))
		return;
	text_add_char(out, '[');
	if ((int32_t)id->cpu < 0)
		text_printf(out, "%03d", (int)id->cpu);
	else
		text_add_zero_padded(out, id->cpu, 3);
	text_add(out, "] ");
}

static void add_misc(struct text *out, const struct record *record)
{
	static const char *const modes[8] = { "", "K", "U", "H", "G", "g", "", "" };
	const bool is_switch =
		record->type == RECORD_SWITCH || record->type == RECORD_SWITCH_CPU_WIDE;
	const size_t start = out->length;

	text_add(out, modes[record_cpumode(record)]);
	/* One bit means data, exec or out, by the type of the record. */
	if (record->misc & PERF_RECORD_MISC_MMAP_DATA) {
		if (record->type == RECORD_MMAP || record->type == RECORD_MMAP2)
			text_add_char(out, 'M');
		else if (record->type == RECORD_COMM)
			text_add_char(out, 'E');
		else if (is_switch)
			text_add(out,
				 record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? "Sp" : "S");
	}
	text_pad_from(out, start, -6);
}

static void add_fraction(struct text *out, uint64_t time, bool nanoseconds)
{
	text_add_char(out, '.');
	if (nanoseconds)
		text_add_zero_padded(out, time % NS_PER_S, 9);
	else
		text_add_zero_padded(out, time % NS_PER_S / NS_PER_US, 6);
}

static void add_time_of_day(struct printer *printer, uint64_t time)
{
	const struct clock_reference *clock = &printer->input->source->features->clock;
	const uint64_t wall = clock->wall_ns + (time - clock->clock_ns);
	const time_t seconds = (time_t)(wall / NS_PER_S);
	struct tm local = { 0 };
	char date[64];

	localtime_r(&seconds, &local);
	text_add_bytes(&printer->out, date, strftime(date, sizeof(date), "%F %T", &local));
	add_fraction(&printer->out, wall, printer->options->nanoseconds);
	text_add_char(&printer->out, ' ');
}

void printer_add_start(struct printer *printer, const struct event_style *style,
		       const struct record *record, const struct sample_id *id, const char *comm)
{
	const uint64_t fields = style->fields;
	struct text *out = &printer->out;

	if (HAS(FIELD_COMM)) {
		text_add_name(out, comm, style->shows_callchain ? 0 : 16);
		text_add_char(out, ' ');
	}
	add_ids(out, fields, id);
	if (HAS(FIELD_MISC))
		add_misc(out, record);
	if (HAS(FIELD_TOD))
		add_time_of_day(printer, id->time);
	if (HAS(FIELD_TIME)) {
		text_add_decimal(out, id->time / NS_PER_S, 5);
		add_fraction(out, id->time, printer->options->nanoseconds);
		text_add(out, ": ");
	}
}

/* perf shows a module as "[ext4]", unless it knows the path from the header. */
static const char *dso_name(const struct machine *machine, const struct object *object)
{
	if (!object)
		return "[unknown]";
	if (object_kind(object) == OBJECT_MODULE && !machine_lists(machine, object))
		return object_short_name(object);
	return object_path(object);
}

/* " symbol+0x1c (path)" */
static void add_names(struct text *out, const struct machine *machine, uint64_t fields,
		      struct location at)
{
	if (HAS(FIELD_SYM)) {
		const struct symbol_match match = at.object
							  ? object_find_symbol(at.object, at.offset)
							  : (struct symbol_match){ 0 };

		text_add_char(out, ' ');
		text_add_name(out,
			      match.symbol ? symbol_name(at.object, match.symbol) : "[unknown]", 0);
		if (match.symbol && HAS(FIELD_SYMOFF)) {
			text_add(out, "+0x");
			text_add_hex(out, match.offset, 0);
		}
	}
	if (HAS(FIELD_DSO)) {
		text_add(out, " (");
		text_add_name(out, dso_name(machine, at.object), 0);
		if (at.object && HAS(FIELD_DSOFF)) {
			text_add(out, "+0x");
			text_add_hex(out, at.offset, 0);
		}
		text_add_char(out, ')');
	}
}

static struct error *learn_names(struct printer *printer, uint64_t fields, struct location at,
				 struct code_key key, uint32_t *place)
{
	struct text *names = &printer->names;

	if (names->length > MOST_NAME_TEXT) {
		names->length = 0;
		locator_forget(&printer->locator);
	}
	*place = (uint32_t)names->length;
	text_repeat(names, 0, sizeof(uint32_t));
	add_names(names, printer->input->machine, fields, at);
	TRY(text_status(names));

	const uint32_t length = (uint32_t)(names->length - *place - sizeof(length));

	memcpy(names->chars + *place, &length, sizeof(length));
	return locator_remember(&printer->locator, key, *place);
}

/* The hottest code of `script`: `before`, the address, and its names. */
static inline struct error *add_frame(struct printer *printer, uint64_t fields, char before,
				      uint32_t space, uint64_t address)
{
	const struct machine *machine = printer->input->machine;
	const uint32_t naming = fields >> FIELD_SYM & (BIT(FIELD_DSOFF - FIELD_SYM + 1) - 1);
	const struct code_key key = locator_key(&printer->locator, machine, space, address, naming);
	struct text *out = &printer->out;
	uint32_t place;

	if (unlikely(!locator_recall(&printer->locator, key, &place)))
		TRY(learn_names(printer, fields, machine_locate(machine, space, address), key,
				&place));

	const char *names = printer->names.chars + place;
	const uint32_t length = load_u32(names, false);

	if (unlikely(!text_reserve(out, 1 + HEX_WORD_WIDTH + length)))
		return text_status(out);

	char *end = out->chars + out->length;

	out->length += 1 + HEX_WORD_WIDTH + length;
	end[0] = before;
	format_hex_word(end + 1, address);
	memcpy(end + 1 + HEX_WORD_WIDTH, names + sizeof(length), length);
	return NULL;
}

static struct error *add_callchain(struct printer *printer, uint64_t fields,
				   const struct sample *sample, const struct scene *scene)
{
	struct chain_walk walk = chain_walk_begin(sample->callchain, scene);

	text_add_char(&printer->out, '\n');
	for (uint32_t left = printer->options->max_stack; left && chain_walk_next(&walk); left--) {
		TRY(add_frame(printer, fields, '\t', walk.space, walk.address));
		text_add_char(&printer->out, '\n');
	}
	return NULL;
}

static void add_data_address(struct printer *printer, const struct event_style *style,
			     uint64_t address, const struct scene *scene)
{
	text_add_hex(&printer->out, address, 16);
	if (!style->names_address)
		return;

	struct location at = machine_locate(printer->input->machine, scene->user_space, address);

	if (!at.object)
		at = machine_locate(printer->input->machine, scene->kernel_space, address);
	add_names(&printer->out, printer->input->machine, style->fields, at);
}

static struct error *add_data_source(struct printer *printer, uint64_t source)
{
	struct text *out = &printer->out;
	const size_t start = out->length;

	text_add_hex(out, source, 16);
	text_add_char(out, ' ');
	data_source_add_text(out, source);
	return vector_push(&printer->data_sources,
			   (struct ragged_field){ out->length, out->length - start });
}

static void add_registers(struct printer *printer, const struct registers *registers)
{
	uint64_t mask = registers->mask;

	if (!registers->values.count)
		return;
	text_printf(&printer->out, " ABI:%" PRIu64 " ", registers->abi);
	for (size_t i = 0; i < registers->values.count; i++, mask &= mask - 1) {
		const size_t number = (size_t)__builtin_ctzll(mask);

		text_printf(&printer->out, "%5s:0x%" PRIx64 " ",
			    number < printer->registers.count ? printer->registers.names[number]
							      : "unknown",
			    words_at(registers->values, i));
	}
}

static void add_page_size(struct text *out, uint64_t size)
{
	const char *unit = "BKMG";

	if (!size) {
		text_add(out, " N/A");
		return;
	}
	for (; size >= KIB && unit[1]; size /= KIB)
		unit++;
	text_printf(out, " %" PRIu64 "%c", size, *unit);
}

static struct error *add_fields_before_code(struct printer *printer,
					    const struct event_style *style,
					    const struct item *item, const struct sample *sample,
					    const struct scene *scene)
{
	const struct sample_details *details = sample->details;
	const uint64_t fields = style->fields;
	struct text *out = &printer->out;

	if (HAS(FIELD_TRACE))
		tracepoints_add_fields(printer->input->tracepoints, item->event, sample,
				       printer->input->machine, scene, out);
	if (HAS(FIELD_ADDR))
		add_data_address(printer, style, sample->address, scene);
	if (HAS(FIELD_DATA_SRC))
		TRY(add_data_source(printer, details->data_source));
	if (HAS(FIELD_WEIGHT))
		text_add_decimal(out, details->weight, 16);
	if (HAS(FIELD_INS_LAT))
		text_add_decimal(out, details->instruction_latency, 16);
	if (HAS(FIELD_RETIRE_LAT))
		text_add_decimal(out, details->third_weight, 16);
	return NULL;
}

static void add_fields_after_code(struct printer *printer, uint64_t fields,
				  const struct sample_details *details)
{
	if (HAS(FIELD_IREGS))
		add_registers(printer, &details->interrupt_registers);
	if (HAS(FIELD_UREGS))
		add_registers(printer, &details->user_registers);
	if (HAS(FIELD_PHYS_ADDR))
		text_add_hex(&printer->out, details->physical_address, 16);
	if (HAS(FIELD_DATA_PAGE_SIZE))
		add_page_size(&printer->out, details->data_page_size);
	if (HAS(FIELD_CODE_PAGE_SIZE))
		add_page_size(&printer->out, details->code_page_size);
}

struct error *printer_add_sample(struct printer *printer, const struct event_style *style,
				 const struct item *item, const struct sample *sample,
				 const struct scene *scene)
{
	const uint64_t fields = style->fields;
	struct text *out = &printer->out;

	if (HAS(FIELD_PERIOD)) {
		text_add_decimal(out, sample->period, 10);
		text_add_char(out, ' ');
	}
	if (HAS(FIELD_EVENT))
		text_add_bytes(out, style->name.chars, style->name.length);
	TRY(add_fields_before_code(printer, style, item, sample, scene));
	if (style->shows_callchain) {
		TRY(add_callchain(printer, fields, sample, scene));
	} else if (HAS(FIELD_IP)) {
		TRY(add_frame(printer, fields, ' ',
			      scene_space(scene, record_cpumode(&item->record)), sample->ip));
	}
	add_fields_after_code(printer, fields, sample->details);
	text_add_char(out, '\n');
	return NULL;
}

void printer_deinit(struct printer *printer)
{
	text_deinit(&printer->out);
	vector_deinit(&printer->data_sources);
	text_deinit(&printer->names);
	locator_forget(&printer->locator);
}
