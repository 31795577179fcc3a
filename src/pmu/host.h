/* What vendors' tables and metrics need to know of the machine that a registry describes. */
#pragma once

#include "pmu/builtin.h"
#include "pmu/registry.h"

/* The model of one Arm CPU, in hexadecimal. Null on other machines. */
FALLIBLE host_midr(const struct pmus *pmus, uint32_t cpu, struct arena *arena, const char **midr);
/* As perf spells it: "GenuineIntel-6-8F-8", or Arm's MIDR, "0x00000000410fd4f0". May be "". */
FALLIBLE host_cpu_id(const struct pmus *pmus, const struct pmu *core, struct arena *arena,
		     const char **id);
/* The pattern is an extended regular expression, which need not say which stepping. */
bool cpu_id_matches(const char *id, const char *pattern);

/* The value of a tool event from TOOL_HAS_PMEM to TOOL_SYSTEM_TSC_FREQ. */
FALLIBLE host_constant(struct pmus *pmus, enum tool_event constant, uint64_t *value);
