/* What `list` shows: the events, PMUs and metrics of a machine, chosen by the user's words. */
#pragma once

#include "pmu/metric.h"

enum entry_kind {
	ENTRY_EVENT,
	ENTRY_TRACEPOINT,
	ENTRY_RAW,	  /* how to write raw events of a PMU */
	ENTRY_BREAKPOINT, /* how to write a breakpoint */
	ENTRY_GROUP,	  /* the name of a group of metrics */
	ENTRY_METRIC,
	ENTRY_GROUPED_METRIC, /* a metric, under one of its groups */
};

/* Every string after the name may be null. */
struct entry {
	enum entry_kind kind;
	const char *name;
	const char *alias, *pmu;
	const char *topic; /* for a metric, its group */
	const char *description, *long_description;
	const char *encoding;
	const char *unit;
	double scale; /* 0 if it has none */
	bool deprecated;
	const struct pmu_caps *caps; /* of a PMU that has some */
	const struct metric *metric;
};

struct inventory_options {
	const char *pmu;	/* only this one, or the units of this one; may be null */
	bool every_unit;	/* else one entry stands for all the units of an uncore PMU */
	bool deprecated;	/* include such events */
	bool tracepoint_ids;	/* read the encoding of each tracepoint */
	bool tracepoint_fields; /* and its fields, as the long description */
};

/* Zeroed means empty. It must not outlive the registry. */
struct inventory {
	VECTOR_MEMBERS(struct entry);
	struct arena arena;
	struct metrics metrics;
};

/*
 * Appends what one word selects: a category such as "sw", SYSTEM:NAME globs, or a part of a name
 * or a topic, which may be a glob too. Null selects everything.
 */
FALLIBLE inventory_add(struct inventory *inventory, struct pmus *pmus,
		       const struct inventory_options *options, const char *word);
void inventory_deinit(struct inventory *inventory);
