/* What a recording's header says of this machine. What cannot be read is left out. */
#pragma once

#include <time.h>

#include "base/id_set.h"
#include "records/features.h"

/* Its names, its CPUs and memory, and how they are laid out. */
FALLIBLE host_describe(const struct id_set *online, struct features *features);

/* Which NUMA node has which physical addresses. Call it after host_describe(). */
FALLIBLE host_describe_memory(struct features *features);

/* Ties the clock of the samples to the time of day. */
void host_describe_clock(clockid_t clock, struct features *features);
