#include "pmu/registry.h"

#include "pmu/builtin.h"
#include "pmu/sysfs.h"
#include "pmu/vendor.h"

struct pmus {
	struct pmus_options options;
	struct arena arena;
	const char *devices; /* the folder of the PMUs; null for a recording */
	struct names folders;
	struct pmu_list known; /* those read so far, in the order of reading; owns them */
	struct pmu_list cores, all;
	bool folders_listed, cores_complete, all_complete;
	bool extended_tried, extended;
	struct vendor *vendor;
};

static const struct {
	const char *name;
	uint32_t type;
} always_present[] = {
	{ "software", PERF_TYPE_SOFTWARE },
	{ "tracepoint", PERF_TYPE_TRACEPOINT },
	{ "breakpoint", PERF_TYPE_BREAKPOINT },
	{ "tool", PMU_TYPE_TOOL },
};

struct error *pmus_create(const struct pmus_options *options, struct pmus **pmus)
{
	AUTO(pmus) *created = calloc(1, sizeof(*created));

	TRY(allocated(created));
	created->options = *options;
	if (!options->sysfs)
		created->options.sysfs = "/sys";
	TRY(allocated(created->devices =
			      arena_printf(&created->arena, "%s/bus/event_source/devices",
					   created->options.sysfs)));
	*pmus = TAKE(created);
	return NULL;
}

void pmus_destroy(struct pmus *pmus)
{
	if (!pmus)
		return;
	vector_for_each(pmu, &pmus->known)
		pmu_destroy(*pmu);
	vector_deinit(&pmus->known);
	vector_deinit(&pmus->cores);
	vector_deinit(&pmus->all);
	vector_deinit(&pmus->folders);
	vendor_destroy(pmus->vendor);
	arena_deinit(&pmus->arena);
	free(pmus);
}

const struct pmus_options *pmus_options(const struct pmus *pmus)
{
	return &pmus->options;
}

struct vendor **pmus_vendor(struct pmus *pmus)
{
	return &pmus->vendor;
}

bool pmus_support(const struct pmus *pmus, const struct attr *attr)
{
	const struct pmus_options *options = &pmus->options;

	return !is_generic_type(attr->type) || !options->can_open ||
	       options->can_open(options->context, attr);
}

static struct pmu *with_name(const struct pmu_list *list, const char *name)
{
	vector_for_each(pmu, list)
		if (strcmp((*pmu)->name, name) == 0)
			return *pmu;
	return NULL;
}

static struct pmu *with_type(const struct pmu_list *list, uint64_t type)
{
	vector_for_each(pmu, list)
		if ((*pmu)->type == type)
			return *pmu;
	return NULL;
}

static struct error *assume(struct pmus *pmus, const char *name, uint32_t type, struct pmu **pmu)
{
	TRY(vector_reserve(&pmus->known, 1));
	TRY(pmu_create(name, type, pmu));
	return vector_push(&pmus->known, *pmu);
}

static struct error *load(struct pmus *pmus, const char *name, struct pmu **pmu)
{
	*pmu = with_name(&pmus->known, name);
	if (*pmu)
		return NULL;
	TRY(vector_reserve(&pmus->known, 1));
	if (pmus->devices)
		TRY(pmu_read(pmus->devices, name, pmu));
	if (*pmu)
		return vector_push(&pmus->known, *pmu);
	for (size_t i = 0; i < COUNT_OF(always_present); i++)
		if (strcmp(name, always_present[i].name) == 0)
			return assume(pmus, name, always_present[i].type, pmu);
	return NULL;
}

static struct error *list_folders(struct pmus *pmus)
{
	if (pmus->devices && !pmus->folders_listed)
		TRY(sysfs_list(&pmus->arena, &pmus->folders, "%s", pmus->devices));
	pmus->folders_listed = true;
	return NULL;
}

static int compare_pmus(const void *left, const void *right)
{
	const struct pmu *a = *(struct pmu *const *)left, *b = *(struct pmu *const *)right;

	if (a->is_core != b->is_core)
		return a->is_core ? -1 : 1;

	const size_t a_family = pmu_family_length(a->name), b_family = pmu_family_length(b->name);
	int order = strncmp(a->name, b->name, MIN(a_family, b_family));

	if (!order)
		order = COMPARE(a_family, b_family);
	/* Of two unit numbers, the longer is the greater. */
	if (!order)
		order = COMPARE(strlen(a->name), strlen(b->name));
	return order ? order : strcmp(a->name, b->name);
}

static struct error *find_cores(struct pmus *pmus)
{
	struct pmu *pmu;

	TRY(list_folders(pmus));
	/* A server has hundreds of uncore PMUs, which need not be read for this. */
	vector_for_each(name, &pmus->folders)
		if (starts_with(*name, "cpu") || sysfs_exists("%s/%s/cpus", pmus->devices, *name))
			TRY(load(pmus, *name, &pmu));
	pmus->cores.count = 0;
	vector_for_each(known, &pmus->known)
		if ((*known)->is_core)
			TRY(vector_push(&pmus->cores, *known));
	vector_sort(&pmus->cores, compare_pmus);
	if (pmus->cores.count)
		return NULL;
	TRY(assume(pmus, "cpu", PERF_TYPE_RAW, &pmu));
	pmu->is_core = true;
	return vector_push(&pmus->cores, pmu);
}

struct error *pmus_cores(struct pmus *pmus, const struct pmu_list **cores)
{
	if (!pmus->cores_complete)
		TRY(find_cores(pmus));
	pmus->cores_complete = true;
	*cores = &pmus->cores;
	return NULL;
}

static struct error *find_all(struct pmus *pmus)
{
	const struct pmu_list *cores;
	struct pmu *pmu;

	TRY(pmus_cores(pmus, &cores));
	vector_for_each(name, &pmus->folders)
		TRY(load(pmus, *name, &pmu));
	for (size_t i = 0; i < COUNT_OF(always_present); i++)
		TRY(load(pmus, always_present[i].name, &pmu));
	TRY(vector_reserve(&pmus->all, pmus->known.count));
	vector_for_each(known, &pmus->known)
		TRY(vector_push(&pmus->all, *known));
	vector_sort(&pmus->all, compare_pmus);
	return NULL;
}

struct error *pmus_all(struct pmus *pmus, const struct pmu_list **all)
{
	if (!pmus->all_complete)
		TRY(find_all(pmus));
	pmus->all_complete = true;
	*all = &pmus->all;
	return NULL;
}

struct error *pmus_use_extended_types(struct pmus *pmus, bool *extended)
{
	const struct pmu_list *cores;

	if (!pmus->extended_tried) {
		TRY(pmus_cores(pmus, &cores));
		pmus->extended = cores->count > 1;
		for (size_t i = 0; i < cores->count && pmus->extended; i++) {
			const struct attr cycles = {
				.type = PERF_TYPE_HARDWARE,
				.config = (uint64_t)cores->items[i]->type << PERF_PMU_TYPE_SHIFT,
			};

			pmus->extended = pmus_support(pmus, &cycles);
		}
		pmus->extended_tried = true;
	}
	*extended = pmus->extended;
	return NULL;
}

struct error *pmus_find(struct pmus *pmus, const char *name, struct pmu **pmu)
{
	const struct pmu_list *cores;

	/* Only the search for core PMUs can tell whether this one is to be assumed. */
	if (strcmp(name, "cpu") == 0)
		TRY(pmus_cores(pmus, &cores));
	return load(pmus, name, pmu);
}

static struct error *find_by_type(struct pmus *pmus, uint64_t type, struct pmu **pmu)
{
	const struct pmu_list *list;

	TRY(pmus_cores(pmus, &list));
	*pmu = with_type(list, type);
	if (*pmu || is_generic_type(type))
		return NULL;
	for (size_t i = 0; i < COUNT_OF(always_present); i++)
		if (type == always_present[i].type)
			return load(pmus, always_present[i].name, pmu);
	TRY(pmus_all(pmus, &list));
	*pmu = with_type(list, type);
	return NULL;
}

struct error *pmus_find_for_attr(struct pmus *pmus, const struct attr *attr, struct pmu **pmu)
{
	const bool is_generic = is_generic_type(attr->type);
	const uint64_t extended_type = attr->config >> PERF_PMU_TYPE_SHIFT;
	bool extended = false;

	TRY(find_by_type(pmus, attr->type, pmu));
	if (!*pmu && is_generic && extended_type)
		TRY(pmus_use_extended_types(pmus, &extended));
	if (extended)
		TRY(find_by_type(pmus, extended_type, pmu));
	if (!*pmu && (is_generic || attr->type == PERF_TYPE_RAW))
		*pmu = pmus->cores.items[0];
	return NULL;
}

struct error *pmus_match(struct pmus *pmus, const char *pattern, struct pmu_list *matches)
{
	const struct pmu_list *all;
	struct pmu *exact;

	TRY(pmus_find(pmus, pattern, &exact));
	if (exact)
		return vector_push(matches, exact);
	TRY(pmus_all(pmus, &all));
	vector_for_each(pmu, all) {
		const char *alias;

		TRY(pmu_alias(*pmu, &alias));
		if (pmu_name_matches((*pmu)->name, pattern) ||
		    (alias && pmu_name_matches(alias, pattern)))
			TRY(vector_push(matches, *pmu));
	}
	return NULL;
}

/* A header marks core PMUs on hybrid machines only. On others, the name tells. */
static bool has_core_name(const char *name)
{
	return strcmp(name, "cpu") == 0 || strcmp(name, "cpum_cf") == 0 ||
	       strcmp(name, "cpu_core") == 0 || strcmp(name, "cpu_atom") == 0 ||
	       starts_with(name, "armv") || starts_with(name, "apple_");
}

static struct error *add_recorded(struct pmus *pmus, const struct features *features)
{
	/* Far more than any machine has. It bounds the searches below. */
	enum {
		MOST_PMUS = 4096
	};
	struct pmu *pmu;

	for (size_t i = 0; i < MIN(features->pmus.count, MOST_PMUS); i++) {
		const struct pmu_mapping *mapping = &features->pmus.items[i];

		TRY(assume(pmus, mapping->name, mapping->type, &pmu));
		pmu->is_assumed = false;
		pmu->is_core = has_core_name(pmu->name);
	}
	for (size_t i = 0; i < MIN(features->hybrid_pmus.count, MOST_PMUS); i++) {
		const struct hybrid_pmu *hybrid = &features->hybrid_pmus.items[i];

		pmu = with_name(&pmus->known, hybrid->name);
		if (pmu)
			pmu->is_core = true;
	}
	pmu = NULL;
	vector_for_each(cap, &features->caps) {
		if (!pmu || strcmp(pmu->name, cap->pmu) != 0)
			TRY(pmus_find(pmus, cap->pmu, &pmu));
		if (pmu)
			TRY(pmu_add_cap(pmu, cap->name, cap->value));
	}
	return NULL;
}

struct error *pmus_create_recorded(const struct features *features, struct pmus **pmus)
{
	AUTO(pmus) *created = calloc(1, sizeof(*created));

	TRY(allocated(created));
	/* An attr that has an extended type proves that the kernel took it. */
	created->extended_tried = created->extended = true;
	TRY(add_recorded(created, features));
	*pmus = TAKE(created);
	return NULL;
}

static struct error *describe(struct pmu *pmu, bool is_hybrid, struct features *features)
{
	struct arena *arena = &features->arena;
	const char *name = arena_printf(arena, "%s", pmu->name);
	const struct pmu_caps *caps;

	TRY(allocated(name));
	TRY(vector_push(&features->pmus, (struct pmu_mapping){ pmu->type, name }));
	features->present |= BIT(FEATURE_PMU_MAPPINGS);
	TRY(pmu_caps(pmu, &caps));
	vector_for_each(cap, caps) {
		const struct recorded_cap copy = { name, arena_printf(arena, "%s", cap->name),
						   arena_printf(arena, "%s", cap->value) };

		TRY(copy.name && copy.value ? vector_push(&features->caps, copy)
					    : &error_no_memory);
		features->present |=
			BIT(strcmp(name, CORE_PMU) == 0 ? FEATURE_CPU_PMU_CAPS : FEATURE_PMU_CAPS);
	}
	if (is_hybrid && pmu->is_core) {
		AUTO_TEXT cpus = { 0 };
		struct hybrid_pmu hybrid = { .name = name };

		id_set_format(&pmu->cpus, &cpus);
		TRY(allocated(hybrid.cpus = arena_printf(arena, "%s", text_string(&cpus))));
		TRY(text_status(&cpus));
		TRY(vector_push(&features->hybrid_pmus, hybrid));
		features->present |= BIT(FEATURE_HYBRID_TOPOLOGY);
	}
	return NULL;
}

struct error *pmus_describe(struct pmus *pmus, struct features *features)
{
	const struct pmu_list *all;

	TRY(pmus_all(pmus, &all));
	vector_for_each(pmu, all)
		if (!(*pmu)->is_assumed)
			TRY(describe(*pmu, pmus->cores.count > 1, features));
	return NULL;
}
