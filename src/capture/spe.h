/* What is special about recording Arm SPE: its attr, and what a reader must know of the CPUs. */
#pragma once

#include "capture/sampling.h"

/* Sets the period, which SPE counts in operations. It has no frequency. */
FALLIBLE spe_plan_period(const struct sampling *sampling, const struct request *request,
			 const struct notices *notices, struct attr *attr);
/* Completes a counter that has been planned like any other. */
FALLIBLE spe_plan(const struct sampling *sampling, const struct request *request,
		  const struct notices *notices, struct counter *counter);

/* Appends the RECORD_AUXTRACE_INFO, for those of the requests that are SPE's. */
FALLIBLE spe_describe(struct pmus *pmus, const struct requests *requests, const struct id_set *cpus,
		      struct text *out);
