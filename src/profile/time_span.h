/* The times of the first and the last sample, for a recording whose header does not have them. */
#pragma once

#include "pipeline/pipeline.h"
#include "profile/time_ranges.h"

/* Uses the source up. Damage ends the span early, and is left for the real reading to report. */
FALLIBLE time_span_measure(struct source *source, struct time_range *span);
/* The same for the samples of a trace, which only the pipeline makes. It takes one worker. */
struct consumer time_span_consumer(struct time_range *span);
