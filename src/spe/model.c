#include "spe/model.h"

#define LEVEL(flags, number) ((uint64_t)(flags) << PERF_MEM_LVL_SHIFT | PERF_MEM_S(LVLNUM, number))
#define HIT(flag, number) LEVEL(PERF_MEM_LVL_##flag | PERF_MEM_LVL_HIT, number)
#define MISS(flag, number) LEVEL(PERF_MEM_LVL_##flag | PERF_MEM_LVL_MISS, number)
#define NO_LEVEL LEVEL(PERF_MEM_LVL_NA, NA)
#define SNOOP(outcome) PERF_MEM_S(SNOOP, outcome)
#define ANY_SNOOP (UINT64_C(0x1f) << PERF_MEM_SNOOP_SHIFT)
#define PEER PERF_MEM_S(SNOOPX, PEER)
#define REMOTE PERF_MEM_S(REMOTE, REMOTE)

static const uint64_t arm_sources[] = {
	[0] = HIT(L1, L1) | SNOOP(NONE), [8] = HIT(L2, L2) | SNOOP(NONE),
	[9] = HIT(L2, L2) | PEER,				    /* another core */
	[10] = HIT(L3, L3) | PEER,				    /* this cluster */
	[11] = HIT(L3, L3) | SNOOP(HIT), [12] = HIT(L3, L3) | PEER, /* another cluster */
	[13] = NO_LEVEL | REMOTE | PEER, [14] = HIT(LOC_RAM, RAM) | SNOOP(NONE),
};

static const uint64_t ampere_sources[] = {
	[0] = HIT(L2, L2) | PEER,	 [3] = HIT(L3, L3) | SNOOP(HIT),
	[5] = NO_LEVEL | REMOTE | PEER,	 [7] = HIT(LOC_RAM, RAM) | SNOOP(NONE),
	[8] = HIT(L1, L1) | SNOOP(NONE), [9] = HIT(L2, L2) | SNOOP(NONE),
};

static const uint64_t hisilicon_sources[] = {
	[0] = HIT(L2, L2) | PEER,
	[1] = HIT(L2, L2) | SNOOP(HITM) | PEER,
	[2] = HIT(L3, L3) | SNOOP(HIT),
	[3] = HIT(L3, L3) | SNOOP(HITM),
	[4] = HIT(REM_CCE1, L3) | PEER, /* another cluster */
	[5] = HIT(REM_CCE1, L3) | SNOOP(HITM) | PEER,
	[6] = LEVEL(PERF_MEM_LVL_REM_CCE2, ANY_CACHE) | REMOTE | PEER,
	[7] = LEVEL(PERF_MEM_LVL_REM_CCE2, ANY_CACHE) | REMOTE | SNOOP(HITM) | PEER,
	[8] = HIT(LOC_RAM, RAM) | SNOOP(NONE),
	[9] = HIT(REM_RAM1, RAM) | REMOTE,
	[13] = HIT(IO, IO) | SNOOP(NONE),
	[16] = HIT(L2, L2) | SNOOP(NONE),
	[17] = HIT(L2, L2) | SNOOP(HITM),
	[18] = HIT(L1, L1) | SNOOP(NONE),
};

/* A product is a MIDR's implementer and part number, without its variant and revision. */
enum {
	NEOVERSE_N1 = 0x41d0c,
};

#define FAMILY(sources, ...)                \
	{                                   \
		sources, COUNT_OF(sources), \
		{                           \
			__VA_ARGS__         \
		}                           \
	}

static const struct family {
	const uint64_t *sources;
	size_t source_count;
	uint32_t products[16];
} families[] = {
	FAMILY(arm_sources, NEOVERSE_N1, 0x41d40, 0x41d44, 0x41d49, 0x41d4b, 0x41d4c, 0x41d4d,
	       0x41d4e, 0x41d4f, 0x41d81, 0x41d82, 0x41d84, 0x41d85, 0x41d87, 0x41d89, 0x4e010),
	FAMILY(ampere_sources, 0xc0ac4),
	FAMILY(hisilicon_sources, 0x48d06),
};

struct spe_model spe_model_of_cpu(uint64_t midr, uint64_t event_filter)
{
	const uint32_t product = (uint32_t)((midr >> 24 & 0xff) << 12 | (midr >> 4 & 0xfff));
	struct spe_model model = { .reports_snoops = event_filter & BIT(SPE_SNOOPED),
				   .is_neoverse_n1 = product == NEOVERSE_N1 };

	for (const struct family *family = families; family < families + COUNT_OF(families);
	     family++) {
		for (size_t i = 0; product && i < COUNT_OF(family->products); i++) {
			if (family->products[i] == product) {
				model.sources = family->sources;
				model.source_count = family->source_count;
			}
		}
	}
	return model;
}

/* A thread's buffer can have been filled on any CPU with SPE, so those have to agree. */
static struct spe_model common_model(const struct spe_metadata *metadata)
{
	struct spe_model common = { 0 };
	bool is_first = true;

	vector_for_each(cpu, &metadata->cpus) {
		if (cpu->pmu_type == SPE_NO_PMU)
			continue;

		const struct spe_model model = spe_model_of_cpu(cpu->midr, cpu->event_filter);

		if (is_first)
			common = model;
		else if (model.sources != common.sources)
			return (struct spe_model){ 0 };
		common.reports_snoops &= model.reports_snoops;
		common.is_neoverse_n1 &= model.is_neoverse_n1;
		is_first = false;
	}
	return common;
}

struct spe_model spe_model_of(const struct spe_metadata *metadata, uint32_t cpu, const char *cpu_id)
{
	if (!metadata->cpus.count)
		return spe_model_of_cpu(cpu_id ? strtoull(cpu_id, NULL, 16) : 0, 0);
	vector_for_each(entry, &metadata->cpus)
		if (entry->number == cpu)
			return spe_model_of_cpu(entry->midr, entry->event_filter);
	return common_model(metadata);
}

static bool hits(uint64_t events, enum spe_event_bit access, enum spe_event_bit refill)
{
	return (events & (BIT(access) | BIT(refill))) == BIT(access);
}

/* The nearest cache that had the data, or else the farthest that is known to have lacked it. */
static uint64_t level_of_load(uint64_t events)
{
	if (hits(events, SPE_L1_ACCESS, SPE_L1_REFILL))
		return HIT(L1, L1);
	if (events & BIT(SPE_RECENTLY_FETCHED))
		return HIT(LFB, LFB);
	if (hits(events, SPE_L2_ACCESS, SPE_L2_MISS))
		return HIT(L2, L2);
	if (hits(events, SPE_LLC_ACCESS, SPE_LLC_REFILL))
		return HIT(L3, L3);
	if (events & BIT(SPE_LLC_REFILL))
		return MISS(L3, L3);
	if (events & BIT(SPE_L2_MISS))
		return MISS(L2, L2);
	return events & BIT(SPE_L1_REFILL) ? MISS(L1, L1) : NO_LEVEL;
}

/* The farthest cache that it touched. */
static uint64_t level_of_store(uint64_t events)
{
	if (events & (BIT(SPE_LLC_ACCESS) | BIT(SPE_LLC_REFILL)))
		return events & BIT(SPE_LLC_REFILL) ? MISS(L3, L3) : HIT(L3, L3);
	if (events & (BIT(SPE_L2_ACCESS) | BIT(SPE_L2_MISS)))
		return events & BIT(SPE_L2_MISS) ? MISS(L2, L2) : HIT(L2, L2);
	if (events & (BIT(SPE_L1_ACCESS) | BIT(SPE_L1_REFILL)))
		return events & BIT(SPE_L1_REFILL) ? MISS(L1, L1) : HIT(L1, L1);
	return NO_LEVEL;
}

static uint64_t level_of(const struct spe_model *model, const struct spe_operation *operation)
{
	/* Those CPUs are done with a store before they know where it goes. */
	if (spe_is_store(operation))
		return model->sources ? NO_LEVEL | SNOOP(NA) : level_of_store(operation->events);
	if (operation->parts & SPE_HAS_SOURCE && operation->source < model->source_count &&
	    model->sources[operation->source])
		return model->sources[operation->source];
	return spe_is_load(operation) ? level_of_load(operation->events) : NO_LEVEL;
}

static uint64_t snoop_of(const struct spe_model *model, const struct spe_operation *operation)
{
	if (spe_has_event(operation, SPE_SNOOPED))
		return spe_has_event(operation, SPE_HIT_MODIFIED) ? SNOOP(HITM) : SNOOP(HIT);
	return model->reports_snoops ? SNOOP(NONE) : SNOOP(NA);
}

uint64_t spe_data_source(const struct spe_model *model, const struct spe_operation *operation)
{
	if (operation->class != SPE_CLASS_MEMORY && !spe_is_vector(operation))
		return 0;

	uint64_t source = level_of(model, operation);

	source |= spe_is_load(operation)    ? PERF_MEM_S(OP, LOAD)
		  : spe_is_store(operation) ? PERF_MEM_S(OP, STORE)
					    : PERF_MEM_S(OP, NA);
	if (!(source & ANY_SNOOP))
		source |= snoop_of(model, operation);
	if (spe_has_event(operation, SPE_REMOTE_ACCESS))
		source |= REMOTE;
	if (spe_has_event(operation, SPE_TLB_REFILL))
		return source | PERF_MEM_S(TLB, WK) | PERF_MEM_S(TLB, MISS);
	if (spe_has_event(operation, SPE_TLB_ACCESS))
		return source | PERF_MEM_S(TLB, WK) | PERF_MEM_S(TLB, HIT);
	return source;
}
