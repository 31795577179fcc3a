/*
 * What counting yields, live or from a file: running totals, one for each place at which an event
 * is counted. Nothing in here is scaled, summed or merged yet.
 */
#pragma once

#include "base/arena.h"
#include "base/id_set.h"
#include "records/attr.h"

enum {
	NO_CPU = -1,
	COUNTED_THREAD_NAME_SIZE = 16,
};

/* An event that has to share its counter runs for less time than it is enabled. */
struct count {
	uint64_t value, enabled, running;
};

enum event_state {
	EVENT_OPEN, /* on no CPU at all, if none of those chosen has its PMU */
	EVENT_UNSUPPORTED,
};

struct counted_event {
	struct attr attr;
	enum event_state state;
	const char *name;
	const char *unmerged_name; /* tells it from the other units of its PMU */
	const char *unit;	   /* may be empty */
	const char *cgroup;	   /* null, unless some event has one: then it is at least empty */
	const char *core_pmu;	   /* on a hybrid machine, the one that counts it; else null */
	double scale;
	uint32_t first_unit; /* the index of the event that it is merged into, or its own */

	bool is_hidden; /* is not to be shown, though a metric may use it */
	bool is_level;	/* its value is a snapshot, not a running total */
	bool is_shared; /* holds for all places, though it has one site: duration_time */
	bool per_core;	/* is meaningful only as the sum over a core's threads */
};

struct counted_thread {
	uint32_t tid;
	char name[COUNTED_THREAD_NAME_SIZE];
};

/* One event in one place. */
struct site {
	uint32_t event;
	int32_t cpu;	 /* or NO_CPU */
	uint32_t thread; /* an index; 0 if it counts whole CPUs */
	struct count count;
};

/* Zeroed means empty. Sites are only ever appended. */
struct counts {
	VECTOR(struct counted_event) events;
	size_t set_size; /* the events repeat after this many, once for each cgroup */
	VECTOR(struct site) sites;
	/* What is measured is either threads or CPUs, so one of these two is empty. */
	VECTOR(struct counted_thread) threads;
	struct id_set cpus;
	uint64_t time; /* of the latest reading, in nanoseconds from the start */
	struct arena arena;
};

void counts_deinit(struct counts *counts);

/* The count of each site as it was when the last interval ended. Zeroed means at the start. */
struct baseline {
	VECTOR_MEMBERS(struct count);
};

/* What the site has counted since. A level is given as it is. */
struct count baseline_gain(const struct baseline *baseline, const struct counts *counts,
			   size_t site);
FALLIBLE baseline_advance(struct baseline *baseline, const struct counts *counts);

/* What the value would be had the event run for as long as it was enabled: a whole number. */
double count_estimate(struct count count);
