/* The functions of a unit, and the calls that are inlined in each. */
#include "object/dwarf_values.h"

enum {
	/* An instance refers to a definition, and that to a declaration. More is a cycle. */
	MAX_ORIGINS = 16,
	MAX_NESTING = 2048,
};

/* An inlined call; or, first among those of a function, the function itself. */
struct dwarf_call {
	struct entry_place callee;
	uint32_t file, line;
	uint32_t caller_distance; /* how many calls before this one its caller is; 0 if none is */
};

struct function {
	const uint8_t *entry;
	struct once reading;
	struct inlining *inlining;
};

/* Callees come after their callers, so the map yields the innermost one. */
struct inlining {
	VECTOR(struct dwarf_call) calls;
	struct range_map map;
};

struct function_table {
	struct dwarf_unit *unit; /* holds the entries: the table's owner, or its split unit */
	struct dwarf_file split_file;
	VECTOR(struct function) functions;
	struct range_map map;
};

static void inlining_destroy(struct inlining *inlining)
{
	if (!inlining)
		return;
	vector_deinit(&inlining->calls);
	range_map_deinit(&inlining->map);
	free(inlining);
}
DEFINE_AUTO(inlining)

void function_table_destroy(struct function_table *table)
{
	if (!table)
		return;
	vector_for_each(function, &table->functions)
		inlining_destroy(function->inlining);
	vector_deinit(&table->functions);
	range_map_deinit(&table->map);
	dwarf_file_deinit(&table->split_file);
	free(table);
}
DEFINE_AUTO(function_table)

static void skip_values(const struct dwarf_unit *unit, struct cursor *entries,
			const struct abbreviation *kind)
{
	struct entry unused;

	if (kind->has_fixed_size)
		cursor_bytes(entries, kind->values_size);
	else
		entry_read(entries, kind, unit->encoding, &unused);
}

/* Every entry is visited: a lambda or a nested function lies within another function's. */
static FALLIBLE list_functions(struct function_table *table)
{
	const struct dwarf_unit *unit = table->unit;
	struct cursor entries = unit_entries(unit);
	struct entry entry;

	while (entries.left) {
		const uint8_t *start = entries.next;
		const struct abbreviation *kind =
			entry_begin(&entries, &unit->details->abbreviations);

		if (kind && kind->tag == DW_TAG_subprogram && kind->has_code) {
			entry_read(&entries, kind, unit->encoding, &entry);
			TRY(entry_add_ranges(view_of(unit), &entry, &table->map,
					     table->functions.count));
			TRY(vector_push(&table->functions, (struct function){ .entry = start }));
		} else if (kind) {
			skip_values(unit, &entries, kind);
		}
	}
	return entries.overrun ? unit_damage(unit, "entries") : NULL;
}

static FALLIBLE read_functions(struct dwarf_unit *unit)
{
	AUTO(function_table) *table = calloc(1, sizeof(*table));
	struct dwarf *dwarf = unit->file->dwarf;

	TRY(allocated(table));
	table->map.floor = dwarf->code_start;
	/* A skeleton may list inlined calls itself, and will do if its split unit is lost. */
	table->unit = unit;
	if (*unit->details->root.split_name)
		dwarf_went_well(dwarf, unit_find_split(unit, &table->split_file, &table->unit));
	TRY(list_functions(table));
	range_map_finish(&table->map);
	unit->functions = TAKE(table);
	return NULL;
}

static FALLIBLE add_call(struct inlining *inlining, struct dwarf_unit *unit, const uint8_t *start,
			 const struct entry *entry, size_t caller)
{
	const struct entry_place origin = value_reference(unit, entry_value(entry, SLOT_ORIGIN));
	const bool has_name = entry->present & (BIT(SLOT_NAME) | BIT(SLOT_LINKAGE_NAME));
	const struct dwarf_call call = {
		/* The calls of one function share their origin, which is then named only once. */
		.callee = has_name ? (struct entry_place){ unit, start } : origin,
		.file = entry->present & BIT(SLOT_CALL_FILE)
				? (uint32_t)entry->values[SLOT_CALL_FILE].number
				: UINT32_MAX,
		.line = (uint32_t)entry_value(entry, SLOT_CALL_LINE).number,
		.caller_distance = (uint32_t)(inlining->calls.count - caller),
	};

	return vector_push(&inlining->calls, call);
}

static FALLIBLE list_calls(struct inlining *inlining, struct dwarf_unit *unit,
			   struct cursor *entries)
{
	const uint32_t elsewhere = UINT32_MAX; /* within a nested function */
	AUTO_VECTOR(uint32_t) callers = { 0 }; /* for the children of each open entry */
	struct entry entry;

	do {
		const uint8_t *start = entries->next;
		const struct abbreviation *kind =
			entry_begin(entries, &unit->details->abbreviations);
		const bool is_first = !callers.count;
		uint32_t caller = is_first ? 0 : *vector_last(&callers);

		if (!kind) {
			callers.count -= !is_first;
			continue;
		}
		if (kind->tag == DW_TAG_subprogram && !is_first)
			caller = elsewhere;
		if (is_first || (kind->tag == DW_TAG_inlined_subroutine && caller != elsewhere)) {
			entry_read(entries, kind, unit->encoding, &entry);
			TRY(add_call(inlining, unit, start, &entry, caller));
			caller = (uint32_t)inlining->calls.count - 1;
			TRY(entry_add_ranges(view_of(unit), &entry, &inlining->map, caller));
		} else {
			skip_values(unit, entries, kind);
		}
		if (kind->has_children)
			TRY(vector_push(&callers, caller));
		if (callers.count > MAX_NESTING)
			return unit_damage(unit, "nesting");
	} while (callers.count && entries->left);
	return NULL;
}

/* The entries are sound, or the function would not have been listed. */
static FALLIBLE read_inlining(struct function *function, struct dwarf_unit *unit)
{
	AUTO(inlining) *inlining = calloc(1, sizeof(*inlining));
	struct cursor entries = unit_entries_from(unit, function->entry);

	TRY(allocated(inlining));
	TRY(list_calls(inlining, unit, &entries));
	TRY(unit_spend(unit, (size_t)(entries.next - function->entry)));
	range_map_finish(&inlining->map);
	function->inlining = TAKE(inlining);
	return NULL;
}

static const struct dwarf_call *innermost_call(struct dwarf_unit *unit, uint64_t address)
{
	struct dwarf *dwarf = unit->file->dwarf;
	uint32_t number;

	if (once_begin(&unit->finding_functions)) {
		dwarf_went_well(dwarf, read_functions(unit));
		once_end(&unit->finding_functions);
	}
	if (!unit->functions || !range_map_find(&unit->functions->map, address, &number))
		return NULL;

	struct function *function = &unit->functions->functions.items[number];

	if (once_begin(&function->reading)) {
		dwarf_went_well(dwarf, read_inlining(function, unit->functions->unit));
		once_end(&function->reading);
	}
	if (!function->inlining || !range_map_find(&function->inlining->map, address, &number))
		return NULL;
	return &function->inlining->calls.items[number];
}

static void enter(struct dwarf_frame *frame, const struct dwarf_call *call)
{
	frame->call = call;
	frame->function = call ? call->callee.start : NULL;
	frame->function_unit = call ? call->callee.unit : NULL;
}

bool dwarf_first_frame(struct dwarf *dwarf, uint64_t address, struct dwarf_frame *frame)
{
	frame->unit = dwarf_unit_for(dwarf, address);
	if (!frame->unit)
		return false;
	enter(frame, innermost_call(frame->unit, address));
	frame->line = unit_find_line(frame->unit, address);
	return frame->call || frame->line.file;
}

bool dwarf_next_frame(struct dwarf_frame *frame)
{
	const struct dwarf_call *call = frame->call;

	if (!call || !call->caller_distance)
		return false;
	frame->line = (struct dwarf_line){ unit_source_file(frame->unit, call->file), call->line };
	enter(frame, call - call->caller_distance);
	return true;
}

/* The entries that describe a function: its instance, its definition, its declaration. */
struct origin_walk {
	struct entry_place next;
	size_t hops;
	struct unit_view view;
	struct entry entry;
};

static bool origin_walk_next(struct origin_walk *walk)
{
	struct dwarf_unit *unit = walk->next.unit;

	if (walk->hops++ == MAX_ORIGINS || !unit || !unit_open(unit))
		return false;

	struct cursor entries = unit_entries_from(unit, walk->next.start);
	const struct abbreviation *kind = entry_begin(&entries, &unit->details->abbreviations);

	if (!kind)
		return false;
	entry_read(&entries, kind, unit->encoding, &walk->entry);
	walk->view = view_of(unit);
	walk->next = value_reference(unit, entry_value(&walk->entry, SLOT_ORIGIN));
	return true;
}

const char *dwarf_function_name(const struct dwarf_frame *frame)
{
	struct origin_walk walk = { .next = { frame->function_unit, frame->function } };
	const char *plain = NULL;

	while (origin_walk_next(&walk)) {
		const char *mangled =
			value_string(walk.view, entry_value(&walk.entry, SLOT_LINKAGE_NAME));

		if (mangled)
			return mangled;
		if (!plain)
			plain = value_string(walk.view, entry_value(&walk.entry, SLOT_NAME));
	}
	return plain;
}

uint32_t dwarf_function_line(const struct dwarf_frame *frame)
{
	struct origin_walk walk = { .next = { frame->function_unit, frame->function } };

	while (origin_walk_next(&walk))
		if (walk.entry.present & BIT(SLOT_DECLARED_LINE))
			return (uint32_t)walk.entry.values[SLOT_DECLARED_LINE].number;
	return 0;
}
