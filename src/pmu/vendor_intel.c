/* The layout of Intel's perfmon repository: mapfile.csv names the files of each CPU. */
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>

#include "pmu/host.h"
#include "pmu/vendor_files.h"

enum mapfile_column {
	COLUMN_CPU_ID,
	COLUMN_VERSION,
	COLUMN_FILE,
	COLUMN_KIND,
	COLUMN_CORE_TYPE,
	COLUMN_NATIVE_MODEL,
	COLUMN_ROLE,
	COLUMN_COUNT,
};

struct renaming {
	const char *from, *to;
};

/* The files give these made-up codes, but the kernel knows them by their architectural ones. */
static const struct renaming fixed_events[] = {
	{ "inst_retired.any", "event=0xc0" },
	{ "cpu_clk_unhalted.thread", "event=0x3c" },
	{ "cpu_clk_unhalted.core", "event=0x3c" },
	{ "cpu_clk_unhalted.thread_any", "event=0x3c,any=1" },
	{ "cpu_clk_unhalted.ref", "event=0,umask=3" },
	{ "cpu_clk_unhalted.ref_tsc", "event=0,umask=3" },
};

/* Where the kernel's name for a unit is not just the vendor's in lower case. */
static const struct renaming units[] = {
	{ "CBO", "cbox" },   { "SBO", "sbox" },	  { "QPI LL", "qpi" },
	{ "UPI LL", "upi" }, { "iMPH-U", "arb" }, { "NCU", "clock" },
};

static const struct renaming roles[] = {
	{ "Core", "cpu_core" },
	{ "Atom", "cpu_atom" },
	{ "LowPower_Atom", "cpu_lowpower" },
};

static const char *const numeric_keys[] = {
	"EventCode",  "ExtSel",	    "UMask",	 "UMaskExt",	 "CounterMask",
	"Invert",     "EdgeDetect", "AnyThread", "Equal",	 "PortMask",
	"FCMask",     "MSRIndex",   "MSRValue",	 "FILTER_VALUE", "SampleAfterValue",
	"Deprecated", NULL,
};

static const char *renamed(const struct renaming *table, size_t count, struct slice name)
{
	for (size_t i = 0; i < count; i++)
		if (slice_equals_any_case(name, table[i].from))
			return table[i].to;
	return NULL;
}

const char *intel_fixed_event_terms(struct slice name)
{
	return renamed(fixed_events, COUNT_OF(fixed_events), name);
}

static void add_term(struct text *terms, const char *name, uint64_t value)
{
	if (value)
		text_printf(terms, value < 10 ? ",%s=%" PRIu64 : ",%s=%#" PRIx64, name, value);
}

static const char *term_of_msr(uint64_t address)
{
	switch (address) {
	case 0x1a6:
	case 0x1a7:
		return "offcore_rsp";
	case 0x3f6:
		return "ldlat";
	case 0x3f7:
		return "frontend";
	default:
		return "config1";
	}
}

static void add_programmable_terms(struct json_object *event, bool is_uncore, struct text *terms)
{
	const uint64_t ports = json_number(event, "PortMask"),
		       classes = json_number(event, "FCMask");
	/* In I/O events, the extension only repeats those two. */
	const uint64_t extension = ports || classes ? 0 : json_number(event, "UMaskExt");
	const char *filter = json_text(event, "Filter");

	text_printf(terms, "event=%#" PRIx64,
		    json_number(event, "EventCode") | json_number(event, "ExtSel") << 8);
	add_term(terms, "umask", json_number(event, "UMask") | extension << 8);
	add_term(terms, "cmask", json_number(event, "CounterMask"));
	add_term(terms, "inv", json_number(event, "Invert"));
	add_term(terms, "edge", json_number(event, "EdgeDetect"));
	add_term(terms, "any", json_number(event, "AnyThread"));
	add_term(terms, "eq", json_number(event, "Equal"));
	add_term(terms, "ch_mask", ports);
	add_term(terms, "fc_mask", classes);
	add_term(terms, term_of_msr(json_number(event, "MSRIndex")),
		 json_number(event, "MSRValue"));
	if (is_uncore && filter && strcmp(filter, "Filter1") == 0)
		add_term(terms, "config1", json_number(event, "FILTER_VALUE") << 32);
}

/* The kernel gives such counters PMUs of their own, and a umask of kind and number. */
static struct error *add_free_running(struct json_object *event, const char *name, struct text *pmu,
				      struct text *terms)
{
	const uint64_t counter = json_number(event, "Counter");
	uint64_t umask = 0x10;

	TRY(error_add_context(json_check_numbers(event, (const char *[]){ "Counter", NULL }), "%s",
			      name));
	text_add(pmu, "_free_running");
	if (starts_with(name, "UNC_MC") && isdigit((unsigned char)name[6]))
		text_printf(pmu, "_%c", name[6]);
	if (strstr(name, "_RDCAS_"))
		umask = 0x20;
	else if (strstr(name, "_WRCAS_"))
		umask = 0x30;
	else if (strstr(name, "_BANDWIDTH_"))
		umask = counter <= 8 ? 0x20 + counter - 1 : 0x30 + counter - 9;
	text_printf(terms, "event=0xff,umask=%#" PRIx64, umask);
	return NULL;
}

static void add_unit_name(struct text *text, const char *unit)
{
	const char *known = renamed(units, COUNT_OF(units), slice_of(unit));

	for (const char *letter = known ? known : unit; *letter; letter++)
		text_add_char(text, (char)tolower((unsigned char)*letter));
}

static struct error *add_event(struct vendor_files *files, struct json_object *event,
			       const struct pmu *core)
{
	const char *name = json_text(event, "EventName"), *unit = json_text(event, "Unit");
	const char *counter_type = json_text(event, "CounterType");
	AUTO_TEXT pmu = { 0 };
	AUTO_TEXT topic = { 0 };
	AUTO_TEXT terms = { 0 };

	if (!name || !json_text(event, "EventCode"))
		return error_create("an event lacks its EventName or EventCode");
	TRY(error_add_context(json_check_numbers(event, numeric_keys), "%s", name));
	text_add(&pmu, unit ? "uncore_" : core->name);
	text_add(&topic, unit ? "uncore " : "core");
	if (unit) {
		add_unit_name(&pmu, unit);
		add_unit_name(&topic, unit);
	}
	if (intel_fixed_event_terms(slice_of(name)))
		text_add(&terms, intel_fixed_event_terms(slice_of(name)));
	else if (unit && counter_type && strcmp(counter_type, "FREERUN") == 0)
		TRY(add_free_running(event, name, &pmu, &terms));
	else if (unit && counter_type && strcmp(counter_type, "FIXED") == 0)
		text_add(&terms, "event=0xff");
	else
		add_programmable_terms(event, unit != NULL, &terms);
	if (pmu.failed || topic.failed || terms.failed)
		return &error_no_memory;
	return vendor_files_add_event(
		files, text_string(&pmu),
		(struct named_event){ .name = name,
				      .terms = text_string(&terms),
				      .topic = text_string(&topic),
				      .description = json_text(event, "BriefDescription"),
				      .long_description = json_text(event, "PublicDescription"),
				      .default_period = json_number(event, "SampleAfterValue"),
				      .deprecated = json_number(event, "Deprecated") != 0 });
}

static struct error *add_metric(struct vendor_files *files, struct json_object *json,
				const struct pmu *core)
{
	const char *groups = json_text(json, "MetricGroup"), *scaled = json_text(json, "ScaleUnit");
	struct metric metric = {
		.name = json_text(json, "MetricName"),
		.expression = json_text(json, "MetricExpr"),
		.groups = groups ? groups : "",
		.description = json_text(json, "BriefDescription"),
		.long_description = json_text(json, "PublicDescription"),
		.threshold = json_text(json, "MetricThreshold"),
		.pmu = core->name,
		.scale = 1,
	};

	if (!metric.name || !metric.expression)
		return error_create("a metric lacks its MetricName or MetricExpr");
	/* "100%" or "1per_instr" */
	if (scaled) {
		char *unit;
		const double scale = strtod(scaled, &unit);

		metric.scale = unit != scaled && isfinite(scale) ? scale : 1;
		metric.unit = *unit ? unit : NULL;
	}
	return vendor_files_add_metric(files, metric);
}

static struct error *load_list(struct vendor_files *files, const char *path, const struct pmu *core,
			       struct error *(*add)(struct vendor_files *files,
						    struct json_object *json,
						    const struct pmu *core))
{
	AUTO_TEXT contents = { 0 };
	AUTO_JSON *json = NULL;

	TRY(vendor_file_read(path, &contents));
	TRY(vendor_file_parse(path, &contents, &json));

	struct json_object *list = json_object_is_type(json, json_type_array)
					   ? json
					   : json_member(json, "Events", json_type_array);

	if (!list)
		return error_create("%s holds no list of events or metrics", path);
	for (size_t i = 0; i < json_length(list); i++)
		TRY(error_add_context(add(files, json_object_array_get_idx(list, i), core),
				      "%s, entry %zu", path, i + 1));
	return NULL;
}

/* Beside X/metrics/NAME.json lies X/metrics/perf/NAME_perf.json, which has perf's syntax. */
static void add_metrics_path(struct text *path, struct slice file)
{
	const char *slash = memrchr(file.chars, '/', file.length);
	const size_t folder = slash ? (size_t)(slash + 1 - file.chars) : 0;
	const size_t ending = MIN(strlen(".json"), file.length - folder);

	text_printf(path, "%.*sperf/%.*s_perf.json", (int)folder, file.chars,
		    (int)(file.length - folder - ending), file.chars + folder);
}

static bool has_role(const struct pmu *core, struct slice role)
{
	const char *name = renamed(roles, COUNT_OF(roles), role);

	/* With its small cores turned off, a hybrid CPU has the one PMU "cpu". */
	return !role.length ||
	       (name &&
		strcmp(name, strcmp(core->name, "cpu") == 0 ? "cpu_core" : core->name) == 0);
}

static struct error *load_row(struct vendor_files *files, struct slice folder,
			      const struct slice *row, const struct pmu *core, bool with_uncore)
{
	struct slice kind = row[COLUMN_KIND], file = row[COLUMN_FILE];
	const bool is_core =
		slice_equals_any_case(kind, "core") || slice_equals_any_case(kind, "hybridcore");
	const bool is_metrics = slice_equals_any_case(kind, "metrics");
	AUTO_TEXT path = { 0 };

	if (!has_role(core, row[COLUMN_ROLE]) ||
	    !(is_core || is_metrics || (with_uncore && slice_skip(&kind, "uncore"))))
		return NULL;
	slice_skip(&file, "/");
	text_printf(&path, "%.*s", SLICE_ARGS(folder));
	if (is_metrics)
		add_metrics_path(&path, file);
	else
		text_printf(&path, "%.*s", SLICE_ARGS(file));
	TRY(text_status(&path));

	/* A user may well have fetched the core events alone. */
	AUTO(error) *error =
		load_list(files, text_string(&path), core, is_metrics ? add_metric : add_event);

	return error && error->code == ENOENT && !is_core ? NULL : TAKE(error);
}

static struct slice cell_text(struct slice cell)
{
	cell = slice_trim(cell);
	if (cell.length >= 2 && cell.chars[0] == '"' && cell.chars[cell.length - 1] == '"')
		return (struct slice){ cell.chars + 1, cell.length - 2 };
	return cell;
}

struct error *intel_load(struct vendor_files *files, const char *folder, const char *cpu_id,
			 const struct pmu *core, bool with_uncore)
{
	CLEANUP(arena_deinit) struct arena scratch = { 0 };
	AUTO_NAMES mapfiles = { 0 };
	AUTO_TEXT map = { 0 };

	TRY(vendor_files_find(folder, "/mapfile.csv", &scratch, &mapfiles));
	if (!mapfiles.count)
		return NULL;

	const char *path = mapfiles.items[0];
	const struct slice top = { path, strlen(path) - strlen("mapfile.csv") };

	TRY(vendor_file_read(path, &map));
	for (struct slice rest = slice_of(text_string(&map)), line;
	     slice_split(&rest, "\r\n", &line);) {
		struct slice row[COLUMN_COUNT] = { 0 };

		for (size_t i = 0; i < COLUMN_COUNT && slice_split(&line, ",;\t", &row[i]); i++)
			row[i] = cell_text(row[i]);
		if (!row[COLUMN_FILE].length)
			continue;

		const char *pattern =
			arena_printf(&scratch, "%.*s", SLICE_ARGS(row[COLUMN_CPU_ID]));

		TRY(allocated(pattern));
		if (cpu_id_matches(cpu_id, pattern))
			TRY(load_row(files, top, row, core, with_uncore));
	}
	return NULL;
}
