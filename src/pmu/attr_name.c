#include "pmu/attr_name.h"

#include <inttypes.h>
#include <linux/hw_breakpoint.h>

#include "pmu/builtin.h"

static void add_modifiers(const struct attr *attr, const char *separator, struct text *name)
{
	const size_t start = name->length;

	text_add(name, separator);
	if (attr->exclude_kernel || attr->exclude_user || attr->exclude_hv)
		text_printf(name, "%s%s%s", attr->exclude_kernel ? "" : "k",
			    attr->exclude_user ? "" : "u", attr->exclude_hv ? "" : "h");
	text_repeat(name, 'p', attr->precise_ip);
	if (attr->exclude_host != attr->exclude_guest)
		text_add_char(name, attr->exclude_host ? 'G' : 'H');
	if (name->length == start + strlen(separator))
		name->length = start;
}

static struct error *add_generic(const struct attr *attr, struct pmus *pmus, struct text *name)
{
	const uint64_t extended_type = attr->config >> PERF_PMU_TYPE_SHIFT;
	struct pmu *pmu = NULL;

	if (extended_type && pmus)
		TRY(pmus_find_for_attr(pmus, attr, &pmu));
	if (extended_type)
		text_printf(name, "%s/", pmu && pmu->type == extended_type ? pmu->name : "cpu");
	if (!builtin_add_name((struct builtin){ attr->type, attr->config & PERF_HW_EVENT_MASK },
			      name))
		text_add(name,
			 attr->type == PERF_TYPE_HARDWARE ? "unknown-hardware" : "invalid-cache");
	text_add(name, extended_type ? "/" : "");
	add_modifiers(attr, extended_type ? "" : ":", name);
	return text_status(name);
}

struct error *attr_make_name(const struct attr *attr, struct pmus *pmus, struct text *name)
{
	switch (attr->type) {
	case PERF_TYPE_HARDWARE:
	case PERF_TYPE_HW_CACHE:
		return add_generic(attr, pmus, name);
	case PERF_TYPE_SOFTWARE:
	case PMU_TYPE_TOOL:
		if (!builtin_add_name((struct builtin){ attr->type, attr->config }, name))
			text_add(name, "unknown-software");
		break;
	case PERF_TYPE_RAW:
		text_printf(name, "raw 0x%" PRIx64, attr->config);
		break;
	case PERF_TYPE_BREAKPOINT:
		text_printf(name, "mem:0x%" PRIx64 ":%s%s%s", attr->bp_addr,
			    attr->bp_type & HW_BREAKPOINT_R ? "r" : "",
			    attr->bp_type & HW_BREAKPOINT_W ? "w" : "",
			    attr->bp_type & HW_BREAKPOINT_X ? "x" : "");
		break;
	case PERF_TYPE_TRACEPOINT:
		text_printf(name, "unknown tracepoint id=%#" PRIx64, attr->config);
		return text_status(name);
	default:
		text_printf(name, "unknown event PMU=%" PRIu32 " config=%#" PRIx64, attr->type,
			    attr->config);
		return text_status(name);
	}
	add_modifiers(attr, ":", name);
	return text_status(name);
}
