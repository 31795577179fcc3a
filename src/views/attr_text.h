/* An attr as perf prints it. Fields that are zero are left out, except the type and the config. */
#pragma once

#include "pmu/registry.h"

enum attr_layout {
	ATTR_BLOCK,  /* -vv: a field a line, under a title and between two rules */
	ATTR_EVLIST, /* evlist -v: "type: 1 (PERF_TYPE_SOFTWARE), size: 144", with no newline */
	ATTR_HEADER, /* report --header: the same with " = " */
};

/*
 * `pmus` names the type, and the config if an event in sysfs has it. `config_name` names the
 * config outright, which is what a tracepoint needs. Either may be null.
 */
FALLIBLE attr_text_add(struct text *out, enum attr_layout layout, const struct attr *attr,
		       struct pmus *pmus, const char *config_name);
