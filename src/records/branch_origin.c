#include "records/branch_origin.h"

static const struct recorded_cap mark = { "software", "branch_source", "software" };

struct error *features_mark_software_branches(struct features *features)
{
	features->present |= BIT(FEATURE_PMU_CAPS);
	return vector_push(&features->caps, mark);
}

bool features_have_software_branches(const struct features *features)
{
	vector_for_each(cap, &features->caps)
		if (strcmp(cap->pmu, mark.pmu) == 0 && strcmp(cap->name, mark.name) == 0 &&
		    strcmp(cap->value, mark.value) == 0)
			return true;
	return false;
}
