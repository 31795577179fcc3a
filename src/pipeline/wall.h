/*
 * --wall: running and waiting time as one event. It stands between the pipeline and a consumer,
 * and hands the waits on as samples of the recording's clock event, whose periods are nanoseconds
 * too. Each still comes with its own attr and state. The samples of other events are dropped.
 */
#pragma once

#include "pipeline/pipeline.h"

/* Zeroed means unused. */
struct wall {
	struct event *stand_ins; /* by event; one that is dropped has no name */
	const struct consumer *next;
};

/* Renames the clock event. Fails if there is none, or if no waits were recorded. */
FALLIBLE wall_init(struct wall *wall, struct events *events, const struct notices *notices);
void wall_deinit(struct wall *wall);

/* `next` must outlive the result. */
struct consumer wall_consumer(struct wall *wall, const struct consumer *next);
