/* A metric is a name for an expression over events. Some are built in; vendors publish more. */
#pragma once

#include "pmu/registry.h"

/* Every string after `groups` may be null. */
struct metric {
	const char *name, *expression;
	const char *groups; /* between semicolons */
	const char *unit;
	const char *description, *long_description;
	const char *threshold; /* an expression that is true when the value deserves a look */
	const char *pmu;       /* the one kind of core that it is for */
	double scale;	       /* to multiply the expression by */
};

struct metrics {
	VECTOR_MEMBERS(struct metric);
};

/* Appends the built-in metrics and those of the vendor. Strings belong to the registry. */
FALLIBLE metrics_list(struct pmus *pmus, struct metrics *metrics);
/* Letter case and underscores do not count: TopdownL1 is also Arm's Topdown_L1. */
bool metric_is_in_group(const struct metric *metric, struct slice group);
