#include "pmu/pmu.h"

#include <ctype.h>
#include <fnmatch.h>

#include "pmu/sysfs.h"

#define UNCORE_PREFIX "uncore_"
#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdefABCDEF"

struct error *pmu_create(const char *name, uint32_t type, struct pmu **pmu)
{
	AUTO(pmu) *created = calloc(1, sizeof(*created));

	TRY(allocated(created));
	TRY(allocated(created->name = arena_string(&created->arena, name, strlen(name))));
	created->type = type;
	created->is_assumed = true;
	*pmu = TAKE(created);
	return NULL;
}

static struct error *read_cpus(struct pmu *pmu)
{
	const char *mask, *cpus;

	TRY(sysfs_read_line(&pmu->arena, &mask, "%s/cpumask", pmu->folder));
	TRY(sysfs_read_line(&pmu->arena, &cpus, "%s/cpus", pmu->folder));
	pmu->is_uncore = mask != NULL;
	/* The file is empty while all the PMU's CPUs are offline. */
	pmu->is_core = strcmp(pmu->name, "cpu") == 0 || strcmp(pmu->name, "cpum_cf") == 0 ||
		       sysfs_exists("%s/cpus", pmu->folder);
	if (!mask && !cpus)
		return NULL;
	return error_add_context(id_set_parse(&pmu->cpus, slice_of(mask ? mask : cpus)), "%s/%s",
				 pmu->folder, mask ? "cpumask" : "cpus");
}

struct error *pmu_read(const char *devices, const char *name, struct pmu **pmu)
{
	AUTO(pmu) *found = NULL;
	const char *line;
	uint64_t type;

	*pmu = NULL;
	TRY(pmu_create(name, 0, &found));
	TRY(allocated(found->folder = arena_printf(&found->arena, "%s/%s", devices, name)));
	TRY(sysfs_read_line(&found->arena, &line, "%s/type", found->folder));
	if (!line)
		return NULL;
	TRY(error_add_context(slice_to_u64(slice_of(line), 10, &type), "%s/type", found->folder));
	if (type > UINT32_MAX)
		return error_create("%s/type: %s does not fit in 32 bits", found->folder, line);
	found->type = (uint32_t)type;
	found->is_assumed = false;
	TRY(read_cpus(found));
	*pmu = TAKE(found);
	return NULL;
}

void pmu_destroy(struct pmu *pmu)
{
	if (!pmu)
		return;
	id_set_deinit(&pmu->cpus);
	vector_deinit(&pmu->formats);
	vector_deinit(&pmu->events);
	vector_deinit(&pmu->caps);
	arena_deinit(&pmu->arena);
	free(pmu);
}

bool pmu_is_software(const struct pmu *pmu)
{
	if (pmu->is_core || pmu->is_uncore)
		return false;
	return pmu->type == PERF_TYPE_SOFTWARE || pmu->type == PERF_TYPE_TRACEPOINT ||
	       pmu->type == PERF_TYPE_BREAKPOINT || strcmp(pmu->name, "kprobe") == 0 ||
	       strcmp(pmu->name, "uprobe") == 0 || strcmp(pmu->name, "msr") == 0;
}

bool pmu_has_aux_area(const struct pmu *pmu)
{
	return strcmp(pmu->name, "intel_pt") == 0 || strcmp(pmu->name, "intel_bts") == 0 ||
	       strcmp(pmu->name, "cs_etm") == 0;
}

bool pmu_is_spe(const struct pmu *pmu)
{
	return starts_with(pmu->name, "arm_spe");
}

/* Units are numbered, or named by their address. Two hex digits may be a word: cpum_cf. */
static bool is_unit_number(const char *suffix)
{
	const size_t length = strlen(suffix);

	return length && (strspn(suffix, DIGITS) == length ||
			  (length >= 3 && strspn(suffix, HEX_DIGITS) == length));
}

size_t pmu_family_length(const char *name)
{
	const char *underscore = strrchr(name, '_');

	return underscore && is_unit_number(underscore + 1) ? (size_t)(underscore - name)
							    : strlen(name);
}

bool pmu_same_family(const struct pmu *a, const struct pmu *b)
{
	const size_t length = pmu_family_length(a->name);

	return length == pmu_family_length(b->name) && strncmp(a->name, b->name, length) == 0;
}

static const char *without_uncore(const char *name)
{
	return starts_with(name, UNCORE_PREFIX) ? name + strlen(UNCORE_PREFIX) : name;
}

bool pmu_name_matches(const char *name, const char *pattern)
{
	if (strpbrk(pattern, "*?["))
		return fnmatch(pattern, name, 0) == 0 ||
		       fnmatch(without_uncore(pattern), without_uncore(name), 0) == 0;
	name = without_uncore(name);
	pattern = without_uncore(pattern);
	if (!*pattern || !starts_with(name, pattern))
		return false;

	const char *rest = name + strlen(pattern);

	if (*rest == '_')
		return is_unit_number(rest + 1);
	/* A number is never split: imc_1 is not imc_10. */
	return !*rest || (is_unit_number(rest) && !isdigit((unsigned char)rest[-1]));
}

struct error *pmu_alias(struct pmu *pmu, const char **alias)
{
	if (pmu->folder && !pmu->alias_read)
		TRY(sysfs_read_line(&pmu->arena, &pmu->alias, "%s/alias", pmu->folder));
	pmu->alias_read = true;
	*alias = pmu->alias;
	return NULL;
}

const char *config_field_name(uint32_t field)
{
	static const char *const names[CONFIG_FIELDS] = { "config", "config1", "config2", "config3",
							  "config4" };

	return names[field];
}

uint64_t *attr_config_field(struct attr *attr, uint32_t field)
{
	uint64_t *const fields[CONFIG_FIELDS] = { &attr->config, &attr->config1, &attr->config2,
						  &attr->config3, &attr->config4 };

	return fields[field];
}

uint64_t pmu_format_maximum(const struct pmu_format *format)
{
	return UINT64_MAX >> (64 - __builtin_popcountll(format->bits));
}

void pmu_format_add(const struct pmu_format *format, uint64_t value, struct attr *attr)
{
	for (uint64_t bits = format->bits; bits; bits &= bits - 1, value >>= 1)
		if (value & 1)
			*attr_config_field(attr, format->field) |= bits & -bits;
}

/* "config1:0-7,32" */
static struct error *parse_format(const char *line, struct pmu_format *format)
{
	CLEANUP(id_set_deinit) struct id_set bits = { 0 };
	struct slice rest = slice_of(line), field;

	slice_split(&rest, ":", &field);
	while (format->field < CONFIG_FIELDS &&
	       !slice_equals(field, config_field_name(format->field)))
		format->field++;
	if (format->field == CONFIG_FIELDS)
		return error_create("unknown field '%.*s'", SLICE_ARGS(field));
	if (rest.length)
		TRY(id_set_parse(&bits, rest));
	if (!bits.count || *vector_last(&bits) > 63)
		return error_create("'%s' does not name bits from 0 to 63", line);
	vector_for_each(bit, &bits)
		format->bits |= BIT(*bit);
	return NULL;
}

static struct error *read_formats(struct pmu *pmu)
{
	AUTO_NAMES names = { 0 };

	pmu->formats.count = 0;
	TRY(sysfs_list(&pmu->arena, &names, "%s/format", pmu->folder));
	vector_for_each(name, &names) {
		struct pmu_format format = { .name = *name };
		const char *line;

		TRY(sysfs_read_line(&pmu->arena, &line, "%s/format/%s", pmu->folder, *name));

		/* A format of a later kernel must not make the PMU's other terms unusable. */
		AUTO(error) *unknown = parse_format(line ? line : "", &format);

		if (unknown == &error_no_memory)
			return unknown;
		if (!unknown)
			TRY(vector_push(&pmu->formats, format));
	}
	return NULL;
}

struct error *pmu_formats(struct pmu *pmu, const struct pmu_formats **formats)
{
	if (pmu->folder && !pmu->formats_read)
		TRY(read_formats(pmu));
	pmu->formats_read = true;
	*formats = &pmu->formats;
	return NULL;
}

struct error *pmu_find_format(struct pmu *pmu, struct slice name, const struct pmu_format **format)
{
	const struct pmu_formats *formats;

	*format = NULL;
	TRY(pmu_formats(pmu, &formats));
	vector_for_each(candidate, formats)
		if (slice_equals(name, candidate->name))
			*format = candidate;
	return NULL;
}

static struct error *list_events(struct pmu *pmu)
{
	AUTO_NAMES names = { 0 };

	if (!pmu->folder || pmu->events_read)
		return NULL;
	TRY(sysfs_list(&pmu->arena, &names, "%s/events", pmu->folder));
	TRY(vector_reserve(&pmu->events, names.count));
	vector_for_each(name, &names)
		if (!ends_with(*name, ".scale") && !ends_with(*name, ".unit") &&
		    !ends_with(*name, ".per-pkg") && !ends_with(*name, ".snapshot"))
			TRY(vector_push(&pmu->events, (struct named_event){ .name = *name }));
	pmu->events_read = true;
	return NULL;
}

static struct error *read_event(struct pmu *pmu, struct named_event *event)
{
	const char *terms, *scale, *per_package, *snapshot;
	const struct {
		const char *suffix, **line;
	} files[] = { { "", &terms },
		      { ".scale", &scale },
		      { ".unit", &event->unit },
		      { ".per-pkg", &per_package },
		      { ".snapshot", &snapshot } };

	if (event->terms)
		return NULL;
	for (size_t i = 0; i < COUNT_OF(files); i++)
		TRY(sysfs_read_line(&pmu->arena, files[i].line, "%s/events/%s%s", pmu->folder,
				    event->name, files[i].suffix));
	if (scale)
		TRY(error_add_context(slice_to_double(slice_of(scale), &event->scale),
				      "%s/events/%s.scale", pmu->folder, event->name));
	event->per_package = per_package && strcmp(per_package, "0") != 0;
	event->snapshot = snapshot && strcmp(snapshot, "0") != 0;
	event->terms = terms ? terms : "";
	return NULL;
}

struct error *pmu_events(struct pmu *pmu, const struct named_events **events)
{
	TRY(list_events(pmu));
	vector_for_each(event, &pmu->events)
		TRY(read_event(pmu, event));
	*events = &pmu->events;
	return NULL;
}

struct error *pmu_find_event(struct pmu *pmu, struct slice name, const struct named_event **event)
{
	*event = NULL;
	TRY(list_events(pmu));
	vector_for_each(candidate, &pmu->events) {
		if (slice_equals_any_case(name, candidate->name)) {
			*event = candidate;
			return read_event(pmu, candidate);
		}
	}
	return NULL;
}

struct error *pmu_add_cap(struct pmu *pmu, const char *name, const char *value)
{
	const struct pmu_cap cap = { arena_string(&pmu->arena, name, strlen(name)),
				     arena_string(&pmu->arena, value, strlen(value)) };

	return cap.name && cap.value ? vector_push(&pmu->caps, cap) : &error_no_memory;
}

static struct error *read_caps(struct pmu *pmu)
{
	AUTO_NAMES names = { 0 };

	pmu->caps.count = 0;
	TRY(sysfs_list(&pmu->arena, &names, "%s/caps", pmu->folder));
	vector_for_each(name, &names) {
		struct pmu_cap cap = { .name = *name };

		TRY(sysfs_read_line(&pmu->arena, &cap.value, "%s/caps/%s", pmu->folder, *name));
		if (cap.value)
			TRY(vector_push(&pmu->caps, cap));
	}
	return NULL;
}

struct error *pmu_caps(struct pmu *pmu, const struct pmu_caps **caps)
{
	if (pmu->folder && !pmu->caps_read)
		TRY(read_caps(pmu));
	pmu->caps_read = true;
	*caps = &pmu->caps;
	return NULL;
}

struct error *pmu_find_cap(struct pmu *pmu, const char *name, const char **value)
{
	const struct pmu_caps *caps;

	*value = NULL;
	TRY(pmu_caps(pmu, &caps));
	vector_for_each(cap, caps)
		if (strcmp(cap->name, name) == 0)
			*value = cap->value;
	return NULL;
}

struct error *pmu_cap_number(struct pmu *pmu, const char *name, uint64_t *value)
{
	const char *text;
	uint64_t number;

	TRY(pmu_find_cap(pmu, name, &text));
	if (!text)
		return NULL;

	AUTO(error) *not_a_number = slice_to_u64(slice_of(text), 0, &number);

	if (!not_a_number)
		*value = number;
	return NULL;
}
