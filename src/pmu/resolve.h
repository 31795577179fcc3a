/* Finds what one event of the text stands for on this machine. */
#pragma once

#include "pmu/syntax.h"
#include "pmu/terms.h"

/* Appends one request or several, complete but for their indexes and groups. */
FALLIBLE resolve_event(struct resolver *resolver, const struct event_syntax *syntax,
		       struct requests *requests);
