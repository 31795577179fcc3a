/*
 * What -M asks for: metrics, the events that they need, and the way from counts to values.
 *
 * A ratio of two counts is right only if both were counted over the same time, so the hardware
 * events of each metric make a weak group, which other metrics share if it has all they need.
 * Events that never wait for a counter are not grouped, and are counted once for all.
 */
#pragma once

#include "pmu/metric.h"
#include "pmu/request.h"

struct metric_options {
	bool counts_cpus;	 /* #target_cpu: CPUs are counted, as with -a or -C, not tasks */
	bool counts_whole_cores; /* #core_wide: and with each CPU, the others of its core */
	bool no_group;		 /* make no groups, and so count each event once */
	bool no_merge;		 /* give each metric a group of its own */
};

struct planned_metric {
	const struct metric *metric; /* its name and unit */
	const struct pmu *core;	     /* on a hybrid machine, the kind of core; else null */
	/* Its first event, beside which to show it. Null if it needs none. */
	const struct request *anchor;
};

struct metric_plan;

/*
 * `list` is between commas: names of metrics, names of groups, "all", and NAME=EXPRESSION or
 * just an expression. Appends the events to `requests`, unless those there will do. A member of
 * a group that this machine cannot count is left out with a notice. The plan must not outlive
 * the registry or the requests, and after an error those are fit only to be freed.
 */
FALLIBLE metric_plan_create(struct pmus *pmus, const char *list,
			    const struct metric_options *options, struct requests *requests,
			    struct metric_plan **plan);
void metric_plan_destroy(struct metric_plan *plan);
DEFINE_AUTO(metric_plan)

/* In the order of the list. A metric appears once for each kind of core that it applies to. */
size_t metric_plan_count(const struct metric_plan *plan);
const struct planned_metric *metric_plan_at(const struct metric_plan *plan, size_t index);

/*
 * `counts` has an entry for each request: its count, scaled up for multiplexing but not by the
 * request's own scale, or NaN if it was not counted. False if the metric has no value, for want
 * of a count or after a division by zero. Otherwise the value is finite, and in the metric's unit.
 */
bool metric_plan_evaluate(struct metric_plan *plan, size_t index, const double *counts,
			  double *value);
