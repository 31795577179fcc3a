/* Decides which requests count the inputs of a plan's formulas. metric_plan.h has the rules. */
#pragma once

#include "pmu/formula.h"

struct metric_use {
	struct planned_metric planned;
	struct formula formula;
	/* For each input in turn, a request for each of its source's patterns. */
	VECTOR(const struct request *) requests;
};

FALLIBLE metric_events_place(struct binder *binder, struct metric_use *uses, size_t count,
			     struct requests *requests);
