/*
 * All the PMUs of one machine: this one, or the one that made a recording. Creating a registry
 * reads nothing, and a question reads no more of sysfs than its answer needs. So a registry
 * belongs to one thread at a time.
 *
 * "software", "tracepoint", "breakpoint" and "tool" are always there, and so is a core PMU: a
 * machine without one gets an assumed "cpu".
 */
#pragma once

#include "pmu/pmu.h"
#include "records/features.h"

/* Zeroed means this machine as it is. What the members point to must outlive the registry. */
struct pmus_options {
	const char *sysfs;	   /* instead of /sys */
	const char *tracefs;	   /* instead of where it is mounted */
	const char *cpu_id;	   /* instead of this CPU's: "GenuineIntel-6-8F-8", or a MIDR */
	const char *vendor_folder; /* holds Intel's or Arm's files of events and metrics */
	/* Whether the kernel lets this thread count the event. Null stands for always. */
	bool (*can_open)(void *context, const struct attr *attr);
	void *context;
	const struct notices *notices;
};

struct pmu_list {
	VECTOR_MEMBERS(struct pmu *);
};

#define AUTO_PMU_LIST CLEANUP(free_indirect) struct pmu_list

struct pmus;

FALLIBLE pmus_create(const struct pmus_options *options, struct pmus **pmus);
/* The PMUs that a recording's header lists. It keeps no pointer to the features. */
FALLIBLE pmus_create_recorded(const struct features *features, struct pmus **pmus);
void pmus_destroy(struct pmus *pmus);
DEFINE_AUTO(pmus)

const struct pmus_options *pmus_options(const struct pmus *pmus);

/* Core PMUs come first. Within each kind, the order is by name and then by unit number. */
FALLIBLE pmus_all(struct pmus *pmus, const struct pmu_list **all);
/* Never empty. Two or more make a hybrid machine. */
FALLIBLE pmus_cores(struct pmus *pmus, const struct pmu_list **cores);
/* Only a trial open tells whether a PMU has a generic event. Any other is taken as supported. */
bool pmus_support(const struct pmus *pmus, const struct attr *attr);
/* Whether generic hardware and cache events name their PMU in the upper half of the config. */
FALLIBLE pmus_use_extended_types(struct pmus *pmus, bool *extended);

/* By the exact name. This and the next give null if there is no such PMU. */
FALLIBLE pmus_find(struct pmus *pmus, const char *name, struct pmu **pmu);
/*
 * The PMU that counts the attr: the one of its type; for a generic hardware or cache event, the
 * one of its extended type; failing that, for those and for raw events, the first core PMU.
 */
FALLIBLE pmus_find_for_attr(struct pmus *pmus, const struct attr *attr, struct pmu **pmu);
/* Appends the PMU of exactly that name, or else all whose name or alias matches. */
FALLIBLE pmus_match(struct pmus *pmus, const char *pattern, struct pmu_list *matches);

/* Fills in a recording's PMU_MAPPINGS, CPU_PMU_CAPS, PMU_CAPS and HYBRID_TOPOLOGY. */
FALLIBLE pmus_describe(struct pmus *pmus, struct features *features);
