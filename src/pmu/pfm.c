#include "pmu/pfm.h"

#include <dlfcn.h>
#include <perfmon/pfmlib_perf_event.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#define LIBRARY "libpfm.so.4"
#define FOREIGN_MODELS_VARIABLE "LIBPFM_ENCODE_INACTIVE"

/* clang-format off */
#define FOR_EACH_FUNCTION(each) \
	each(initialize) each(terminate) each(get_pmu_info) each(get_event_next) \
	each(get_event_info) each(get_event_attr_info) each(get_os_event_encoding)
/* clang-format on */

struct pfm {
#define DECLARE(name) __typeof__(pfm_##name) *name; /* NOLINT(bugprone-macro-parentheses) */
	FOR_EACH_FUNCTION(DECLARE)
#undef DECLARE
	pfm_pmu_info_t model;
};

/* Starting libpfm4 fills its tables, which are the process's. After that it only reads them. */
static pthread_mutex_t starting = PTHREAD_MUTEX_INITIALIZER;

/* Events for which libpfm4 4.13 would silently count something else. The codes are Intel's. */
static const struct {
	const char *models, *name;
	uint64_t config, config1;
} corrections[] = {
	{ "hsw hsw_ep bdw bdw_ep", "l2_rqsts.code_rd_hit", 0xc424, 0 },
	{ "hsw hsw_ep bdw bdw_ep", "l2_rqsts.demand_data_rd_hit", 0xc124, 0 },
	{ "hsw hsw_ep bdw bdw_ep", "l2_rqsts.l2_pf_hit", 0xd024, 0 },
	{ "hsw hsw_ep bdw bdw_ep", "l2_rqsts.l2_pf_miss", 0x3024, 0 },
	{ "hsw hsw_ep bdw bdw_ep", "l2_rqsts.rfo_hit", 0xc224, 0 },
	{ "hsw hsw_ep bdw bdw_ep", "uops_retired.total_cycles", 0x108001c2, 0 },
	{ "skl skx clx", "uops_retired.stall_cycles", 0x18002c2, 0 },
	{ "skl skx clx", "uops_retired.total_cycles", 0x108002c2, 0 },
	{ "icl icx", "mem_load_misc_retired.uc", 0x04d4, 0 },
	{ "icl icx spr", "topdown.backend_bound_slots", 0x02a4, 0 },
	{ "spr", "topdown.bad_spec_slots", 0x04a4, 0 },
	{ "spr", "topdown.br_mispredict_slots", 0x08a4, 0 },
	{ "spr", "topdown.memory_bound_slots", 0x10a4, 0 },
	{ "spr", "arith.idiv_active", 0x10008b0, 0 },
	{ "spr", "exe.amx_busy", 0x02b7, 0 },
	{ "spr", "int_misc.unknown_branch_cycles", 0x40ad, 0x7 },
	{ "spr", "mem_trans_retired.store_sample", 0x02cd, 0 },
	{ "spr", "uops_retired.ms", 0x04c2, 0x8 },
};

/* The library stays loaded, since the descriptions of events point into it. */
static bool load(struct pfm *pfm)
{
	void *library = dlopen(LIBRARY, RTLD_LAZY);
	bool complete = library != NULL;

#define LOOK_UP(name) complete = complete && (pfm->name = dlsym(library, "pfm_" #name));
	FOR_EACH_FUNCTION(LOOK_UP)
#undef LOOK_UP
	return complete;
}

/* Only its environment can make libpfm4 encode the events of another CPU than this one. */
static bool initialize_for_any_model(const struct pfm *pfm)
{
	const bool was_set = getenv(FOREIGN_MODELS_VARIABLE) != NULL;

	pfm->terminate();
	setenv(FOREIGN_MODELS_VARIABLE, "1", false);

	const bool ready = pfm->initialize() == PFM_SUCCESS;

	if (!was_set)
		unsetenv(FOREIGN_MODELS_VARIABLE);
	return ready;
}

static bool start(const struct pfm *pfm, bool for_any_model)
{
	pthread_mutex_lock(&starting);

	const bool ready =
		for_any_model ? initialize_for_any_model(pfm) : pfm->initialize() == PFM_SUCCESS;

	pthread_mutex_unlock(&starting);
	return ready;
}

static bool choose_model(struct pfm *pfm, const char *name)
{
	for (int id = PFM_PMU_NONE; id < PFM_PMU_MAX; id++) {
		pfm_pmu_info_t model = { .size = sizeof(model) };

		if (pfm->get_pmu_info((pfm_pmu_t)id, &model) != PFM_SUCCESS ||
		    model.type != PFM_PMU_TYPE_CORE)
			continue;
		/* Every Intel CPU also has the few architectural events. */
		if ((name ? strcmp(model.name, name) == 0 : model.is_present) &&
		    model.nevents > pfm->model.nevents)
			pfm->model = model;
	}
	return pfm->model.name != NULL;
}

struct error *pfm_create(const char *model, const struct notices *notices, struct pfm **pfm)
{
	AUTO_FREE struct pfm *created = calloc(1, sizeof(*created));

	*pfm = NULL;
	TRY(allocated(created));
	if (!load(created))
		notice(notices, "the CPU's own event names need libpfm4: %s", dlerror());
	else if (start(created, model != NULL) && choose_model(created, model))
		*pfm = TAKE(created);
	return NULL;
}

void pfm_destroy(struct pfm *pfm)
{
	free(pfm);
}

bool pfm_find(const struct pfm *pfm, const char *name, struct pfm_event *event)
{
	struct perf_event_attr attr = { 0 };
	pfm_perf_encode_arg_t argument = { .attr = &attr, .size = sizeof(argument) };
	char qualified[256];

	if (snprintf(qualified, sizeof(qualified), "%s::%s", pfm->model.name, name) >=
	    (int)sizeof(qualified))
		return false;

	const int status = pfm->get_os_event_encoding(qualified, PFM_PLM0 | PFM_PLM3,
						      PFM_OS_PERF_EVENT, &argument);

	*event = (struct pfm_event){ name, NULL, attr.config, attr.config1 };
	for (size_t i = 0; i < COUNT_OF(corrections); i++)
		if (strcasecmp(name, corrections[i].name) == 0 &&
		    strstr(corrections[i].models, pfm->model.name))
			*event = (struct pfm_event){ name, NULL, corrections[i].config,
						     corrections[i].config1 };
	return status == PFM_SUCCESS;
}

/* Some names need more than they say, such as a second unit mask, and are left out. */
static struct error *list_one(const struct pfm *pfm, const char *name, const char *description,
			      struct pfm_events *events)
{
	struct pfm_event event;

	TRY(allocated(name));
	if (!pfm_find(pfm, name, &event))
		return NULL;
	event.description = description;
	return vector_push(events, event);
}

struct error *pfm_list(const struct pfm *pfm, struct arena *arena, struct pfm_events *events)
{
	for (int index = pfm->model.first_event; index >= 0; index = pfm->get_event_next(index)) {
		pfm_event_info_t event = { .size = sizeof(event) };
		bool has_masks = false;

		if (pfm->get_event_info(index, PFM_OS_NONE, &event) != PFM_SUCCESS)
			continue;
		for (int i = 0; i < event.nattrs; i++) {
			pfm_event_attr_info_t mask = { .size = sizeof(mask) };

			if (pfm->get_event_attr_info(index, i, PFM_OS_NONE, &mask) != PFM_SUCCESS ||
			    mask.type != PFM_ATTR_UMASK)
				break; /* the masks come before the modifiers */
			has_masks = true;
			TRY(list_one(pfm, arena_printf(arena, "%s.%s", event.name, mask.name),
				     mask.desc, events));
		}
		if (!has_masks)
			TRY(list_one(pfm, event.name, event.desc, events));
	}
	return NULL;
}
