#include "capture/spe.h"

#include <inttypes.h>

#include "pmu/host.h"
#include "spe/metadata.h"

enum {
	PERIOD_WITHOUT_CAP = 4096,
};

struct error *spe_plan_period(const struct sampling *sampling, const struct request *request,
			      const struct notices *notices, struct attr *attr)
{
	const struct event_terms *terms = &request->terms;
	const bool has_own = terms_have(terms, TERM_PERIOD);
	const uint64_t wanted = has_own ? terms->period : sampling->period;
	uint64_t shortest = 0;

	if (terms_have(terms, TERM_FREQ) || (sampling->frequency && !has_own))
		return error_set_hint(error_create("SPE samples by period, not by frequency"),
				      "say how many operations lie between samples, as in "
				      "-c 100000 or %s/period=100000/",
				      request->pmu->name);
	if (wanted > UINT32_MAX)
		return error_create("SPE's period must be below 2^32");
	TRY(pmu_cap_number(request->pmu, "min_interval", &shortest));
	if (wanted && wanted < shortest)
		notice(notices,
		       "sampling every %" PRIu64 " operations instead of %" PRIu64
		       ", the shortest period of %s",
		       shortest, wanted, request->pmu->name);
	attr->sample_period = wanted || shortest ? MAX(wanted, shortest) : PERIOD_WITHOUT_CAP;
	return NULL;
}

/* Tells whether a one-bit term is set. It is if `by_default`, unless the user said otherwise. */
static struct error *settle_term(const struct request *request, const char *term, bool by_default,
				 struct attr *attr, bool *is_set)
{
	const struct pmu_format *format;

	TRY(pmu_find_format(request->pmu, slice_of(term), &format));
	if (format && by_default && !(request->named_bits[format->field] & format->bits))
		pmu_format_add(format, 1, attr);
	*is_set = format && (*attr_config_field(attr, format->field) & format->bits);
	return NULL;
}

static void drop_stacks(const struct notices *notices, struct counter *counter)
{
	struct attr *attr = &counter->attr;

	if (!(attr->sample_type & PERF_SAMPLE_CALLCHAIN))
		return;
	notice(notices, "%s is recorded without stacks, since SPE takes none", counter->name);
	attr->sample_type &=
		~(uint64_t)(PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER | PERF_SAMPLE_REGS_USER);
	attr->sample_regs_user = attr->sample_stack_user = attr->sample_max_stack = 0;
	attr->exclude_callchain_user = attr->exclude_callchain_kernel = false;
	attr->defer_callchain = counter->unwinds_live = false;
}

static void drop_page_sizes(const struct notices *notices, struct counter *counter)
{
	const uint64_t sizes = PERF_SAMPLE_DATA_PAGE_SIZE | PERF_SAMPLE_CODE_PAGE_SIZE;

	if (counter->attr.sample_type & sizes)
		notice(notices, "%s is recorded without page sizes, since SPE tells none",
		       counter->name);
	counter->attr.sample_type &= ~sizes;
}

static struct error *check(const struct sampling *sampling, const struct attr *attr)
{
	if (attr->branch_sample_type)
		return error_set_hint(
			error_create("SPE keeps no branch stack"),
			"it samples single branches: record with branch_filter=1, and "
			"read with --itrace=bl");
	if (attr->sample_regs_user || attr->sample_regs_intr ||
	    (attr->sample_type & PERF_SAMPLE_READ))
		return error_create("SPE's samples hold neither registers nor counts");
	if (sampling->has_clock)
		return error_set_hint(
			error_create("SPE's timestamps convert to the kernel's own clock only"),
			"record without -k and --off-cpu");
	return NULL;
}

struct error *spe_plan(const struct sampling *sampling, const struct request *request,
		       const struct notices *notices, struct counter *counter)
{
	struct attr *attr = &counter->attr;
	bool discards, has_times, has_physical;

	drop_stacks(notices, counter);
	drop_page_sizes(notices, counter);
	TRY(check(sampling, attr));
	/* Only by their times can a CPU's operations be given to the threads of the moment. */
	if (!sampling->per_thread)
		attr->sample_type |= PERF_SAMPLE_CPU | PERF_SAMPLE_TIME;
	TRY(settle_term(request, "ts_enable", attr->sample_type & PERF_SAMPLE_TIME, attr,
			&has_times));
	TRY(settle_term(request, "pa_enable", attr->sample_type & PERF_SAMPLE_PHYS_ADDR, attr,
			&has_physical));
	TRY(settle_term(request, "discard", false, attr, &discards));
	counter->writes_trace = !discards;
	if (!has_times && !discards && !sampling->per_thread)
		notice(notices, "without ts_enable, operations may be given to the wrong threads; "
				"--per-thread avoids that");

	/* A reader gives the samples that it makes from the trace the fields of this attr. */
	attr->sample_type |= PERF_SAMPLE_DATA_SRC | (has_physical ? PERF_SAMPLE_PHYS_ADDR : 0);
	return NULL;
}

static struct error *describe_unit(struct pmu *pmu, struct spe_cpu *cpu)
{
	const char *filter;

	cpu->pmu_type = pmu->type;
	TRY(pmu_cap_number(pmu, "min_interval", &cpu->min_interval));
	TRY(pmu_find_cap(pmu, "event_filter", &filter));
	cpu->event_filter = filter ? strtoull(filter, NULL, 16) : 0;
	return NULL;
}

static struct error *describe_cpu(struct pmus *pmus, const struct requests *requests,
				  uint32_t number, struct spe_metadata *metadata)
{
	CLEANUP(arena_deinit) struct arena scratch = { 0 };
	struct spe_cpu cpu = { .number = number, .pmu_type = SPE_NO_PMU };
	const char *midr;

	TRY(host_midr(pmus, number, &scratch, &midr));
	cpu.midr = midr ? strtoull(midr, NULL, 16) : 0;
	vector_for_each(request, requests) {
		struct pmu *pmu = (*request)->pmu;

		if (pmu_is_spe(pmu) && (!pmu->cpus.count || id_set_contains(&pmu->cpus, number)))
			TRY(describe_unit(pmu, &cpu));
	}
	if (metadata->pmu_type == SPE_NO_PMU)
		metadata->pmu_type = cpu.pmu_type;
	return vector_push(&metadata->cpus, cpu);
}

struct error *spe_describe(struct pmus *pmus, const struct requests *requests,
			   const struct id_set *cpus, struct text *out)
{
	CLEANUP(spe_metadata_deinit) struct spe_metadata metadata = { .pmu_type = SPE_NO_PMU };

	vector_for_each(cpu, cpus)
		TRY(describe_cpu(pmus, requests, *cpu, &metadata));
	return spe_metadata_encode(out, &metadata);
}
