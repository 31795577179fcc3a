/* Which samples an analysis is about. An empty part lets everything through. */
#pragma once

#include "base/id_set.h"
#include "machine/machine.h"
#include "profile/time_ranges.h"

enum {
	UNNAMED_COMM_SIZE = sizeof(":-2147483648"),
};

/* Zeroed means all samples. */
struct filter {
	struct time_ranges times;
	struct id_set cpus, pids, tids;
	struct strings comms, dsos, symbols;
	uint8_t operations; /* PERF_MEM_OP_ flags */
};

/* Adds from "a,b,file://list.txt", where the file has a name on each line. */
FALLIBLE filter_add_names(struct strings *names, const char *list);
void filter_deinit(struct filter *filter);

/* A sample outside the window does not count even towards the total. */
static inline bool filter_window_holds(const struct filter *filter, const struct sample_id *id)
{
	return time_ranges_contain(&filter->times, id->time) &&
	       (!filter->cpus.count || id_set_contains(&filter->cpus, id->cpu));
}

/* Nor does an access of another kind. */
static inline bool filter_accepts_operation(const struct filter *filter,
					    const struct sample *sample)
{
	return !filter->operations ||
	       sample->details->data_source >> PERF_MEM_OP_SHIFT & filter->operations;
}

/* The nanoseconds of a wait, which is a sample that ends at its time. */
static inline struct time_range wait_range(const struct sample *wait)
{
	const uint64_t end = MAX(wait->id.time, 1);

	return (struct time_range){ end - MIN(wait->period, end), end - 1 };
}

/* How much of a wait lies in the window. */
uint64_t filter_share_of_wait(const struct filter *filter, const struct sample *wait);

static inline bool filter_has_threads(const struct filter *filter)
{
	return filter->pids.count || filter->tids.count || filter->comms.all.count;
}

static inline bool filter_has_code(const struct filter *filter)
{
	return filter->dsos.all.count || filter->symbols.all.count;
}

bool filter_accepts_thread(const struct filter *filter, const struct sample_id *id,
			   const char *comm);
/* `name` is the function's, if the caller knows it already; else null. */
bool filter_accepts_code(const struct filter *filter, struct location location, const char *name);

/* The comm, or what stands for a missing one: ":1234". */
const char *comm_or_tid(const char *comm, uint32_t tid, char buffer[UNNAMED_COMM_SIZE]);
