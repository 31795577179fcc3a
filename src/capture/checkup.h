/*
 * What this machine lets this user measure. Each answer comes from opening such an event, the
 * way that a recording would, and closing it again. Nothing is enabled and nothing is changed.
 */
#pragma once

#include "capture/kernel.h"
#include "pmu/registry.h"

struct finding {
	const char *topic;
	bool works;
	const char *detail; /* what there is, or why not; may be empty */
	const char *cure;   /* may be null */
};

/* The first finding says whether anything at all can be measured. Zeroed means empty. */
struct checkup {
	VECTOR_MEMBERS(struct finding);
	struct arena arena;
};

FALLIBLE checkup_run(struct checkup *checkup, const struct kernel *kernel, struct pmus *pmus);
void checkup_deinit(struct checkup *checkup);
