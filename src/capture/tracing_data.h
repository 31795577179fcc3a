/* The formats of the recorded tracepoints, packed as trace-cmd and perf do, for their readers. */
#pragma once

#include "pmu/request.h"

/* Sets FEATURE_TRACING_DATA, if any of the requests is for a tracepoint. */
FALLIBLE tracing_data_describe(const struct pmus *pmus, const struct requests *requests,
			       struct features *features);
