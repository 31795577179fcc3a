#include "pmu/vendor.h"

#include <ctype.h>
#include <inttypes.h>

#include "pmu/host.h"
#include "pmu/pfm.h"
#include "pmu/vendor_files.h"

struct vendor {
	struct vendor_files files;
	bool pfm_tried, is_intel;
	struct pfm *pfm; /* null if it has nothing for this CPU */
};

/* libpfm4 recognizes the CPU that it runs on. This is for a CPU id that the user gives. */
static const struct {
	const char *cpu_id, *model;
} pfm_models[] = {
	{ "GenuineIntel-6-(1A|1E|1F)", "nhm" },
	{ "GenuineIntel-6-2E", "nhm_ex" },
	{ "GenuineIntel-6-25", "wsm" },
	{ "GenuineIntel-6-(2C|2F)", "wsm_dp" },
	{ "GenuineIntel-6-2A", "snb" },
	{ "GenuineIntel-6-2D", "snb_ep" },
	{ "GenuineIntel-6-3A", "ivb" },
	{ "GenuineIntel-6-3E", "ivb_ep" },
	{ "GenuineIntel-6-(3C|45|46)", "hsw" },
	{ "GenuineIntel-6-3F", "hsw_ep" },
	{ "GenuineIntel-6-(3D|47)", "bdw" },
	{ "GenuineIntel-6-(4F|56)", "bdw_ep" },
	{ "GenuineIntel-6-(4E|5E|8E|9E|A5|A6)", "skl" },
	{ "GenuineIntel-6-55-[0-4]", "skx" },
	{ "GenuineIntel-6-55-[5-9A-F]", "clx" },
	{ "GenuineIntel-6-(7D|7E|8C|8D|A7)", "icl" },
	{ "GenuineIntel-6-(6A|6C)", "icx" },
	{ "GenuineIntel-6-(8F|CF)", "spr" },
	{ "GenuineIntel-6-(37|4A|4C|4D|5A)", "slm" },
	{ "GenuineIntel-6-(5C|5F)", "glm" },
	{ "GenuineIntel-6-86", "tmt" },
	{ "GenuineIntel-6-57", "knl" },
	{ "GenuineIntel-6-85", "knm" },
	{ "AuthenticAMD-23-[12]?[0-9A-F]", "amd64_fam17h_zen1" },
	{ "AuthenticAMD-23-[0-9A-F]+", "amd64_fam17h_zen2" },
	{ "AuthenticAMD-25-[245]?[0-9A-F]", "amd64_fam19h_zen3" },
	{ "AuthenticAMD-25-[0-9A-F]+", "amd64_fam19h_zen4" },
	{ "0x0*41.fd0c.", "arm_n1" },
	{ "0x0*41.fd49.", "arm_n2" },
	{ "0x0*41.fd40.", "arm_v1" },
	{ "0x0*41.fd4f.", "arm_v2" },
};

void vendor_destroy(struct vendor *vendor)
{
	if (!vendor)
		return;
	vendor_files_deinit(&vendor->files);
	pfm_destroy(vendor->pfm);
	free(vendor);
}

DEFINE_AUTO(vendor)

static struct error *load_files(struct pmus *pmus, struct vendor_files *files)
{
	const struct pmus_options *options = pmus_options(pmus);
	const struct pmu_list *cores;

	TRY(pmus_cores(pmus, &cores));
	vector_for_each(core, cores) {
		const size_t before = files->tables.count;
		const char *id;

		TRY(host_cpu_id(pmus, *core, &files->arena, &id));
		if (strncasecmp(id, "0x", 2) == 0)
			TRY(arm_load(files, options->vendor_folder, strtoull(id, NULL, 16), *core));
		else
			TRY(intel_load(files, options->vendor_folder, id, *core,
				       core == cores->items));
		if (files->tables.count == before)
			notice(options->notices, "%s has no events for PMU '%s' of the CPU %s",
			       options->vendor_folder, (*core)->name, id);
	}
	return NULL;
}

static struct error *get_vendor(struct pmus *pmus, struct vendor **vendor)
{
	struct vendor **kept = pmus_vendor(pmus);

	if (!*kept) {
		AUTO(vendor) *created = calloc(1, sizeof(*created));

		TRY(allocated(created));
		if (pmus_options(pmus)->vendor_folder)
			TRY(load_files(pmus, &created->files));
		*kept = TAKE(created);
	}
	*vendor = *kept;
	return NULL;
}

static struct error *open_pfm(struct pmus *pmus, struct vendor *vendor, const struct pmu *core)
{
	const struct pmus_options *options = pmus_options(pmus);
	const struct pmu_list *cores;
	const char *id;

	if (vendor->pfm_tried)
		return NULL;
	vendor->pfm_tried = true;
	TRY(pmus_cores(pmus, &cores));
	/* libpfm4 cannot tell us which of its models goes with which kind of core. */
	if (cores->count > 1 || !options->sysfs)
		return NULL;
	TRY(host_cpu_id(pmus, core, &vendor->files.arena, &id));
	vendor->is_intel = starts_with(id, "GenuineIntel-");
	if (!options->cpu_id)
		return pfm_create(NULL, options->notices, &vendor->pfm);
	for (size_t i = 0; i < COUNT_OF(pfm_models); i++)
		if (cpu_id_matches(id, pfm_models[i].cpu_id))
			return pfm_create(pfm_models[i].model, options->notices, &vendor->pfm);
	return NULL;
}

static struct error *name_pfm_event(struct vendor *vendor, struct pfm_event from,
				    struct named_event *event)
{
	struct arena *arena = &vendor->files.arena;
	const char *terms = vendor->is_intel ? intel_fixed_event_terms(slice_of(from.name)) : NULL;
	char *name = arena_string(arena, from.name, strlen(from.name));

	if (!terms && from.config1)
		terms = arena_printf(arena, "config=%#" PRIx64 ",config1=%#" PRIx64, from.config,
				     from.config1);
	else if (!terms)
		terms = arena_printf(arena, "config=%#" PRIx64, from.config);
	if (!name || !terms)
		return &error_no_memory;
	for (char *letter = name; *letter; letter++)
		*letter = (char)tolower((unsigned char)*letter);
	*event = (struct named_event){ .name = name,
				       .terms = terms,
				       .topic = "core",
				       .description = from.description,
				       .origin = ORIGIN_VENDOR };
	return NULL;
}

static struct error *find_in_pfm(struct pmus *pmus, struct vendor *vendor, const struct pmu *core,
				 struct slice name, struct named_event *event)
{
	AUTO_FREE char *terminated = strndup(name.chars, name.length);
	struct pfm_event found = { .name = terminated };

	TRY(allocated(terminated));
	TRY(open_pfm(pmus, vendor, core));
	if ((vendor->is_intel && intel_fixed_event_terms(name)) ||
	    (vendor->pfm && pfm_find(vendor->pfm, terminated, &found)))
		return name_pfm_event(vendor, found, event);
	return NULL;
}

static struct error *is_for(const struct vendor_table *table, struct pmu *pmu, bool *applies)
{
	const char *alias = NULL;

	if (pmu->is_core) {
		*applies = strcmp(pmu->name, table->pmu) == 0;
		return NULL;
	}
	/* Units that the kernel found by discovery are uncore_type_N_M, with the name as alias. */
	TRY(pmu_alias(pmu, &alias));
	*applies = pmu_name_matches(pmu->name, table->pmu) ||
		   (alias && pmu_name_matches(alias, table->pmu));
	return NULL;
}

struct error *vendor_find_event(struct pmus *pmus, struct pmu *pmu, struct slice name,
				struct named_event *event)
{
	struct vendor *vendor;
	bool applies;

	TRY(get_vendor(pmus, &vendor));
	vector_for_each(table, &vendor->files.tables) {
		TRY(is_for(table, pmu, &applies));
		for (size_t i = 0; applies && i < table->events.count; i++) {
			if (slice_equals_any_case(name, table->events.items[i].name)) {
				*event = table->events.items[i];
				return NULL;
			}
		}
	}
	return pmu->is_core ? find_in_pfm(pmus, vendor, pmu, name, event) : NULL;
}

static struct error *list_pfm(struct pmus *pmus, struct vendor *vendor, const struct pmu *core,
			      struct named_events *events)
{
	CLEANUP(free_indirect) struct pfm_events known = { 0 };

	TRY(open_pfm(pmus, vendor, core));
	if (vendor->pfm)
		TRY(pfm_list(vendor->pfm, &vendor->files.arena, &known));
	vector_for_each(from, &known) {
		struct named_event event;

		TRY(name_pfm_event(vendor, *from, &event));
		TRY(vector_push(events, event));
	}
	return NULL;
}

struct error *vendor_list_events(struct pmus *pmus, struct pmu *pmu, struct named_events *events)
{
	const size_t before = events->count;
	struct vendor *vendor;
	bool applies;

	TRY(get_vendor(pmus, &vendor));
	vector_for_each(table, &vendor->files.tables) {
		TRY(is_for(table, pmu, &applies));
		for (size_t i = 0; applies && i < table->events.count; i++)
			TRY(vector_push(events, table->events.items[i]));
	}
	if (events->count > before || !pmu->is_core || pmu->is_assumed)
		return NULL;
	return list_pfm(pmus, vendor, pmu, events);
}

struct error *vendor_metrics(struct pmus *pmus, const struct metrics **metrics)
{
	struct vendor *vendor;

	TRY(get_vendor(pmus, &vendor));
	*metrics = &vendor->files.metrics;
	return NULL;
}
