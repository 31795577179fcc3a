/*
 * One performance monitoring unit, as its folder in sysfs describes it. Its name, type and CPUs
 * are known from the start. Its formats, named events and caps are each read on first use and
 * then kept, so a PMU belongs to one thread at a time. The registry owns it, and all its strings.
 */
#pragma once

#include "base/arena.h"
#include "base/id_set.h"
#include "records/attr.h"

/* The type of the made-up PMU whose events the tool measures by itself. */
#define PMU_TYPE_TOOL UINT32_C(0xfffffffe)

enum {
	CONFIG_FIELDS = 5, /* config, and config1 to config4 */
};

/* Where a term's value goes: its bits, lowest first, fill the ones of `bits`. */
struct pmu_format {
	const char *name;
	uint32_t field; /* 0 for config */
	uint64_t bits;
};

struct pmu_cap {
	const char *name, *value;
};

enum event_origin {
	ORIGIN_SYSFS,
	ORIGIN_BUILT_IN, /* software and tool events */
	ORIGIN_LEGACY,	 /* the kernel's generic hardware and cache events */
	ORIGIN_VENDOR,
};

/* A name for a list of terms. Every string after `terms` may be null. */
struct named_event {
	const char *name;
	const char *terms; /* "event=0xcd,umask=1,ldlat=?" */
	const char *unit;
	const char *topic, *description, *long_description;
	double scale;		 /* 0 if it has none */
	uint64_t default_period; /* 0 if it has none */
	enum event_origin origin;
	bool per_package, snapshot, deprecated;
};

struct pmu_formats {
	VECTOR_MEMBERS(struct pmu_format);
};

struct pmu_caps {
	VECTOR_MEMBERS(struct pmu_cap);
};

struct named_events {
	VECTOR_MEMBERS(struct named_event);
};

struct pmu {
	const char *name;
	uint32_t type;
	bool is_core, is_uncore;
	bool is_assumed;    /* neither sysfs nor the recording has it: "cpu" where there is none */
	struct id_set cpus; /* where to open its events; empty for anywhere */

	/* The rest is for pmu.c alone. */
	const char *folder; /* null if it has none */
	struct arena arena;
	bool alias_read, formats_read, events_read, caps_read;
	const char *alias;
	struct pmu_formats formats;
	struct named_events events; /* one whose terms are null is still to be read */
	struct pmu_caps caps;
};

/* An assumed PMU, with nothing to read. */
FALLIBLE pmu_create(const char *name, uint32_t type, struct pmu **pmu);
/* Gives null if DEVICES/NAME is no PMU. */
FALLIBLE pmu_read(const char *devices, const char *name, struct pmu **pmu);
void pmu_destroy(struct pmu *pmu);
DEFINE_AUTO(pmu)

/* Whether its events are counted by the kernel's code, and so can join any group. */
bool pmu_is_software(const struct pmu *pmu);
/* Whether it writes a trace, and so may lead a group of events of another PMU. */
bool pmu_has_aux_area(const struct pmu *pmu);
/* Whether it is a unit of Arm's Statistical Profiling Extension. */
bool pmu_is_spe(const struct pmu *pmu);
/* The length of "uncore_imc" in "uncore_imc_10": the part that units of one kind share. */
size_t pmu_family_length(const char *name);
bool pmu_same_family(const struct pmu *a, const struct pmu *b);
/* "imc", "uncore_imc" and "*imc*" all match uncore_imc_0. */
bool pmu_name_matches(const char *name, const char *pattern);
/* Its second name, or null. */
FALLIBLE pmu_alias(struct pmu *pmu, const char **alias);

/* Lists are sorted by name, and a search that finds nothing gives null. */
FALLIBLE pmu_formats(struct pmu *pmu, const struct pmu_formats **formats);
FALLIBLE pmu_find_format(struct pmu *pmu, struct slice name, const struct pmu_format **format);

/* The events that sysfs names, which match in any letter case. */
FALLIBLE pmu_events(struct pmu *pmu, const struct named_events **events);
FALLIBLE pmu_find_event(struct pmu *pmu, struct slice name, const struct named_event **event);

/* A PMU without a caps folder has none. */
FALLIBLE pmu_caps(struct pmu *pmu, const struct pmu_caps **caps);
FALLIBLE pmu_find_cap(struct pmu *pmu, const char *name, const char **value);
/* Leaves `value` alone if the cap is missing or is no number. */
FALLIBLE pmu_cap_number(struct pmu *pmu, const char *name, uint64_t *value);
/* For a PMU that a recording describes. */
FALLIBLE pmu_add_cap(struct pmu *pmu, const char *name, const char *value);

/* "config" or "config1" to "config4". */
const char *config_field_name(uint32_t field);
uint64_t *attr_config_field(struct attr *attr, uint32_t field);

uint64_t pmu_format_maximum(const struct pmu_format *format);
/* ORs the value, which must not exceed the maximum, into the attr. */
void pmu_format_add(const struct pmu_format *format, uint64_t value, struct attr *attr);
