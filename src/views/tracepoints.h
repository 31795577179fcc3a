/* The fields of tracepoint samples as text, from the formats that a recording carries. */
#pragma once

#include "base/text.h"
#include "machine/machine.h"

struct tracepoints;

/* Reads the formats of the recording's tracepoints. A missing or damaged one costs a notice. */
FALLIBLE tracepoints_create(const struct features *features, const struct events *events,
			    const struct notices *notices, struct tracepoints **tracepoints);
void tracepoints_destroy(struct tracepoints *tracepoints);
DEFINE_AUTO(tracepoints)

/* Does nothing for an event whose format is not known. */
void tracepoints_add_field_names(const struct tracepoints *tracepoints, const struct event *event,
				 struct text *out); /* "prev_comm,prev_pid" */

/* Any thread may call it, but they take turns: libtraceevent is not thread-safe. */
void tracepoints_add_fields(struct tracepoints *tracepoints, const struct event *event,
			    const struct sample *sample, const struct machine *machine,
			    const struct scene *scene, struct text *out);
