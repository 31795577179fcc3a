/* Where the branch stacks of -b and -j come from: a PMU if one keeps them, or else the tracer. */
#pragma once

#include "capture/capture.h"

enum branch_source {
	BRANCH_SOURCE_AUTO,
	BRANCH_SOURCE_HARDWARE,
	BRANCH_SOURCE_SOFTWARE,
};

FALLIBLE branch_source_parse(const char *text, enum branch_source *source);

/*
 * Refuses what the source cannot give. For the tracer, it also puts a clock in the place of the
 * requests, and changes the sampling to suit.
 */
FALLIBLE branch_source_choose(enum branch_source source, bool samples_whole_cpus, struct pmus *pmus,
			      struct requests *requests, struct capture_options *options);
