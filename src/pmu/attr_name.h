/* Names for events that have only an attr, as those of old recordings do. */
#pragma once

#include "pmu/registry.h"

/*
 * Appends the name that perf makes up: "cycles:ppH", "raw 0x1a", "LLC-load-misses",
 * "mem:0x1000:rw". `pmus`, which may be null, names an extended type: "cpu_atom/cycles/u".
 */
FALLIBLE attr_make_name(const struct attr *attr, struct pmus *pmus, struct text *name);
