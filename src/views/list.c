#include "views/list.h"

#include "base/json.h"

enum {
	TYPE_COLUMN = 53,
	NOTE_INDENT = 8,
};

static const char *type_of(const struct entry *entry)
{
	switch (entry->kind) {
	case ENTRY_EVENT:
		return "Kernel PMU event";
	case ENTRY_TRACEPOINT:
		return "Tracepoint event";
	case ENTRY_RAW:
		return "Raw event descriptor";
	case ENTRY_BREAKPOINT:
		return "Hardware breakpoint";
	default:
		return NULL;
	}
}

static void add_caps(struct text *out, const struct pmu_caps *caps, const char *separator)
{
	vector_for_each(cap, caps)
		text_printf(out, "%s%s=%s", cap == caps->items ? "" : separator, cap->name,
			    cap->value);
}

/* Prints the note in brackets, wrapped, and empties it. */
static void flush_note(struct text *out, struct text *note, size_t columns)
{
	size_t line_start = out->length;
	bool is_first = true;

	text_printf(out, "%*s", NOTE_INDENT, "[");
	for (struct slice rest = slice_of(text_string(note)), word;
	     slice_split(&rest, " \t\r\n", &word);) {
		if (!word.length)
			continue;
		if (!is_first && out->length - line_start + 1 + word.length >= columns) {
			text_add_char(out, '\n');
			line_start = out->length;
			text_repeat(out, ' ', NOTE_INDENT);
		} else if (!is_first) {
			text_add_char(out, ' ');
		}
		for (size_t i = 0; i < word.length; i++)
			text_add_char(
				out,
				(char)((unsigned char)word.chars[i] < ' ' ? '?' : word.chars[i]));
		is_first = false;
	}
	text_add(out, "]\n");
	out->failed |= note->failed;
	note->length = 0;
}

static void add_notes(struct text *out, const struct entry *entry, const struct list_style *style)
{
	const char *description = style->long_descriptions && entry->long_description
					  ? entry->long_description
					  : entry->description;
	const char *formulas[] = { entry->metric ? entry->metric->expression : NULL,
				   entry->metric ? entry->metric->threshold : NULL };
	AUTO_TEXT note = { 0 };

	if (description && (style->descriptions || style->long_descriptions)) {
		text_add(&note, description);
		if (entry->kind == ENTRY_EVENT)
			text_printf(&note, "%s Unit: %s", ends_with(description, ".") ? "" : ".",
				    entry->pmu);
		flush_note(out, &note, style->columns);
	}
	if (entry->caps) {
		text_add(&note, "Caps: ");
		add_caps(&note, entry->caps, ", ");
		flush_note(out, &note, style->columns);
	}
	for (size_t i = 0; style->details && i < COUNT_OF(formulas) && formulas[i]; i++) {
		text_add(&note, formulas[i]);
		flush_note(out, &note, style->columns);
	}
	if (style->details && entry->encoding) {
		text_repeat(out, ' ', NOTE_INDENT);
		text_add_name(out, entry->encoding, 0);
		text_add_char(out, '\n');
	}
}

static void add_headings(struct text *out, const struct entry *entry, const struct entry *previous)
{
	const bool new_kind = !previous || previous->kind != entry->kind;

	if (new_kind && !type_of(entry))
		text_printf(out, "\n%s:\n%s",
			    entry->kind == ENTRY_METRIC ? "Metrics" : "Metric Groups",
			    entry->topic ? "" : "\n");
	if (entry->topic &&
	    (new_kind || !previous->topic || strcmp(previous->topic, entry->topic) != 0)) {
		text_add_char(out, '\n');
		text_add_name(out, entry->topic, 0);
		text_add(out, ":\n");
	}
}

void list_as_text(struct text *out, const struct inventory *inventory,
		  const struct list_style *style)
{
	vector_for_each(entry, inventory) {
		add_headings(out, entry, entry > inventory->items ? entry - 1 : NULL);

		const size_t start = out->length;

		text_add(out, entry->kind == ENTRY_GROUP ? "" : "  ");
		text_add_name(out, entry->name, 0);
		if (entry->alias) {
			text_add(out, " OR ");
			text_add_name(out, entry->alias, 0);
		}
		if (type_of(entry) && !entry->topic) {
			text_pad_from(out, start, 1 - TYPE_COLUMN);
			text_add(out, " [");
			text_add(out, type_of(entry));
			text_add_char(out, ']');
		}
		text_add_char(out, '\n');
		add_notes(out, entry, style);
	}
}

void list_as_names(struct text *out, const struct inventory *inventory)
{
	vector_for_each(entry, inventory) {
		if (entry->kind == ENTRY_RAW || entry->kind == ENTRY_BREAKPOINT)
			continue;
		if (entry->kind == ENTRY_GROUPED_METRIC &&
		    (entry == inventory->items || entry[-1].kind != entry->kind ||
		     strcmp(entry[-1].topic, entry->topic) != 0)) {
			text_add_name(out, entry->topic, 0);
			text_add_char(out, ' ');
		}
		text_add_name(out, entry->name, 0);
		text_add_char(out, ' ');
	}
}

struct member {
	const char *key, *value; /* left out if the value is null */
};

static void add_object(struct text *out, const struct member *members, size_t count)
{
	const char *separator = "{\n";

	for (size_t i = 0; i < count; i++) {
		if (!members[i].value)
			continue;

		text_printf(out, "%s\t\"%s\": ", separator, members[i].key);
		text_add_json_string(out, members[i].value);
		separator = ",\n";
	}
	text_add(out, "\n}");
}

static void add_json_entry(struct text *out, const struct entry *entry)
{
	const struct metric *metric = entry->metric;
	const bool is_event = type_of(entry) != NULL;
	AUTO_TEXT scale = { 0 };
	AUTO_TEXT caps = { 0 };

	if (entry->unit || (entry->scale != 0 && entry->scale != 1))
		text_printf(&scale, "%.10G%s", entry->scale != 0 ? entry->scale : 1,
			    entry->unit ? entry->unit : "");
	if (entry->caps)
		add_caps(&caps, entry->caps, ",");

	const char *groups = entry->kind == ENTRY_METRIC ? metric->groups : entry->topic;
	const struct member members[] = {
		{ "MetricGroup", entry->kind == ENTRY_GROUP ? entry->name
				 : metric		    ? groups
							    : NULL },
		{ "MetricName", metric ? metric->name : NULL },
		{ "MetricExpr", metric ? metric->expression : NULL },
		{ "MetricThreshold", metric ? metric->threshold : NULL },
		{ "Unit", entry->pmu },
		{ "Topic", is_event ? entry->topic : NULL },
		{ "EventName", is_event ? entry->name : NULL },
		{ "EventAlias", entry->alias },
		{ "ScaleUnit", scale.length ? text_string(&scale) : NULL },
		{ "EventType", type_of(entry) },
		{ "Deprecated", entry->deprecated ? "1" : NULL },
		{ "BriefDescription", entry->description },
		{ "PublicDescription", entry->long_description },
		{ "Encoding", entry->encoding },
		{ "Caps", caps.length ? text_string(&caps) : NULL },
	};

	add_object(out, members, COUNT_OF(members));
	out->failed |= scale.failed || caps.failed;
}

void list_as_json(struct text *out, const struct inventory *inventory)
{
	text_add(out, "[\n");
	vector_for_each(entry, inventory) {
		add_json_entry(out, entry);
		text_add(out, entry == vector_last(inventory) ? "\n" : ",\n");
	}
	text_add(out, "]\n");
}
