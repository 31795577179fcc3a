#include "base/suggest.h"
#include "pmu/request.h"
#include "records/branch.h"

/* By bit of branch_sample_type. */
static const char *const filters[] = {
	"u",	    "k",	 "hv",	      "any",	  "any_call", "any_ret", "ind_call",
	"abort_tx", "in_tx",	 "no_tx",     "cond",	  "stack",    "ind_jmp", "call",
	"no_flags", "no_cycles", "save_type", "hw_index", "priv",     "counter",
};

const char *branch_filter_name(size_t bit)
{
	return bit < COUNT_OF(filters) ? filters[bit] : NULL;
}

static struct error *add_filter(struct slice name, uint64_t *branch_type)
{
	struct suggestion suggestion = { .typed = name };
	AUTO_TEXT names = { 0 };

	for (size_t bit = 0; bit < COUNT_OF(filters); bit++) {
		if (slice_equals_any_case(name, filters[bit])) {
			*branch_type |= BIT(bit);
			return NULL;
		}
		suggestion_consider(&suggestion, filters[bit]);
		text_printf(&names, " %s", filters[bit]);
	}

	struct error *error = error_create("unknown branch filter '%.*s'", SLICE_ARGS(name));

	return suggestion_attach(&suggestion, "",
				 error_set_hint(error, "the filters are%s", text_string(&names)));
}

struct error *branch_filter_parse(struct slice list, uint64_t *branch_type)
{
	*branch_type = 0;
	for (struct slice name; slice_split(&list, ",", &name);)
		TRY(add_filter(slice_trim(name), branch_type));
	/* The other filters only narrow or describe, and alone would select no branch. */
	if (!(*branch_type & (BRANCH_KIND_FILTERS | PERF_SAMPLE_BRANCH_CALL_STACK)))
		*branch_type |= PERF_SAMPLE_BRANCH_ANY;
	return NULL;
}
