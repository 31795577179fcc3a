/* The times of the first and the last sample, for a recording whose header does not have them. */
#pragma once

#include "profile/time_ranges.h"
#include "records/source.h"

/* Uses the source up. Damage ends the span early, and is left for the real reading to report. */
FALLIBLE time_span_measure(struct source *source, struct time_range *span);
