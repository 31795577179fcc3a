/* Arm's telemetry specifications: one file for each product and revision, which names itself. */
#include <inttypes.h>
#include <stdio.h>

#include "pmu/vendor_files.h"

struct product {
	uint64_t implementer, part, revision;
};

static struct product product_of_midr(uint64_t midr)
{
	return (struct product){ midr >> 24 & 0xff, midr >> 4 & 0xfff,
				 (midr >> 20 & 0xf) << 4 | (midr & 0xf) };
}

static struct error *read_product(struct json_object *json, struct product *product)
{
	static const char *const keys[] = { "implementer", "part_num", "major_revision",
					    "minor_revision", NULL };
	struct json_object *about = json_member(json, "product_configuration", json_type_object);

	TRY(json_check_numbers(about, keys));
	*product =
		(struct product){ json_number(about, "implementer"), json_number(about, "part_num"),
				  json_number(about, "major_revision") << 4 |
					  json_number(about, "minor_revision") };
	return NULL;
}

/* A file holds for its revision and later ones. For an earlier one, the nearest will do. */
static uint64_t misfit(struct product file, struct product cpu)
{
	if (file.implementer != cpu.implementer || file.part != cpu.part)
		return UINT64_MAX;
	return file.revision <= cpu.revision ? cpu.revision - file.revision : 0x100 + file.revision;
}

static struct error *choose_file(const char *folder, struct product cpu, struct json_object **best)
{
	CLEANUP(arena_deinit) struct arena scratch = { 0 };
	AUTO_NAMES paths = { 0 };
	uint64_t least_misfit = UINT64_MAX;
	char part[32];

	snprintf(part, sizeof(part), "\"0x%03" PRIx64 "\"", cpu.part);
	TRY(vendor_files_find(folder, ".json", &scratch, &paths));
	vector_for_each(path, &paths) {
		AUTO_TEXT contents = { 0 };
		AUTO_JSON *json = NULL;
		struct product product = { 0 };

		/* Parsing is slow, so first see whether the part is mentioned at all. */
		TRY(vendor_file_read(*path, &contents));
		if (!strcasestr(text_string(&contents), part))
			continue;
		TRY(vendor_file_parse(*path, &contents, &json));
		TRY(error_add_context(read_product(json, &product), "%s", *path));
		if (misfit(product, cpu) < least_misfit) {
			least_misfit = misfit(product, cpu);
			json_object_put(*best);
			*best = TAKE(json);
		}
	}
	return NULL;
}

static struct lh_entry *first_member(struct json_object *object)
{
	return object ? lh_table_head(json_object_get_object(object)) : NULL;
}

static struct json_object *section(struct json_object *json, const char *outer, const char *inner)
{
	return json_member(json_member(json, outer, json_type_object), inner, json_type_object);
}

static bool lists(struct json_object *array, const char *name)
{
	for (size_t i = 0; i < json_length(array); i++) {
		const char *item = json_object_get_string(json_object_array_get_idx(array, i));

		if (item && strcmp(item, name) == 0)
			return true;
	}
	return false;
}

static const char *topic_of(struct json_object *json, const char *event)
{
	for (struct lh_entry *group = first_member(section(json, "groups", "function")); group;
	     group = lh_entry_next(group))
		if (lists(json_member(lh_entry_v(group), "events", json_type_array), event))
			return lh_entry_k(group);
	return "core";
}

static struct error *add_event(struct vendor_files *files, struct json_object *json,
			       const struct lh_entry *entry, const struct pmu *core)
{
	struct json_object *event = lh_entry_v(entry);
	const char *name = lh_entry_k(entry);
	char terms[32];

	if (!json_text(event, "code"))
		return error_create("Arm's event %s has no code", name);
	TRY(error_add_context(json_check_numbers(event, (const char *[]){ "code", NULL }),
			      "Arm's event %s", name));
	snprintf(terms, sizeof(terms), "event=%#" PRIx64, json_number(event, "code"));
	return vendor_files_add_event(
		files, core->name,
		(struct named_event){ .name = name,
				      .terms = terms,
				      .topic = topic_of(json, name),
				      .description = json_text(event, "title"),
				      .long_description = json_text(event, "description") });
}

/* Its own groups, and the stages of the top-down method that have any of them. */
static void add_groups(struct text *out, struct json_object *json, const char *metric)
{
	struct json_object *stages =
		json_member(section(json, "methodologies", "topdown_methodology"),
			    "metric_grouping", json_type_object);

	for (struct lh_entry *group = first_member(section(json, "groups", "metrics")); group;
	     group = lh_entry_next(group)) {
		const char *name = lh_entry_k(group);

		if (!lists(json_member(lh_entry_v(group), "metrics", json_type_array), metric))
			continue;
		text_printf(out, "%s%s", out->length ? ";" : "", name);
		for (struct lh_entry *stage = first_member(stages); stage;
		     stage = lh_entry_next(stage))
			if (lists(lh_entry_v(stage), name) &&
			    !strstr(text_string(out), lh_entry_k(stage)))
				text_printf(out, ";%s", (const char *)lh_entry_k(stage));
	}
}

static struct error *add_metric(struct vendor_files *files, struct json_object *json,
				const struct lh_entry *entry, const struct pmu *core)
{
	struct json_object *metric = lh_entry_v(entry);
	const char *name = lh_entry_k(entry);
	AUTO_TEXT groups = { 0 };

	if (!json_text(metric, "formula"))
		return error_create("Arm's metric %s has no formula", name);
	add_groups(&groups, json, name);
	TRY(text_status(&groups));
	return vendor_files_add_metric(
		files, (struct metric){ .name = name,
					.expression = json_text(metric, "formula"),
					.groups = text_string(&groups),
					.unit = json_text(metric, "units"),
					.description = json_text(metric, "title"),
					.long_description = json_text(metric, "description"),
					.pmu = core->name,
					.scale = 1 });
}

struct error *arm_load(struct vendor_files *files, const char *folder, uint64_t midr,
		       const struct pmu *core)
{
	AUTO_JSON *json = NULL;

	TRY(choose_file(folder, product_of_midr(midr), &json));
	for (struct lh_entry *event = first_member(json_member(json, "events", json_type_object));
	     event; event = lh_entry_next(event))
		TRY(add_event(files, json, event, core));
	for (struct lh_entry *metric = first_member(json_member(json, "metrics", json_type_object));
	     metric; metric = lh_entry_next(metric))
		TRY(add_metric(files, json, metric, core));
	return NULL;
}
