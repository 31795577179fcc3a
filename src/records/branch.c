#include "records/branch.h"

uint64_t branch_flags_from_big_endian(uint64_t word)
{
	uint64_t flags = 0;

#define MOVE(field, first, width) \
	flags |= (word >> (64 - (first) - (width)) & (BIT(width) - 1)) << (first);
	FOR_EACH_BRANCH_FLAG(MOVE)
#undef MOVE
	return flags;
}

uint64_t branch_encode_flags(const struct branch *branch)
{
	uint64_t flags = 0;

#define ENCODE(field, first, width) \
	flags |= ((uint64_t)branch->field & (BIT(width) - 1)) << (first);
	FOR_EACH_BRANCH_FLAG(ENCODE)
#undef ENCODE
	return flags;
}

bool attr_has_every_branch(const struct attr *attr)
{
	return attr->branch_sample_type & PERF_SAMPLE_BRANCH_ANY ||
	       !(attr->branch_sample_type & BRANCH_KIND_FILTERS);
}

const char *branch_type_name(const struct branch *branch)
{
	static const char *const names[] = {
		"",	  "COND",      "UNCOND",   "IND",  "CALL", "IND_CALL", "RET",	"SYSCALL",
		"SYSRET", "COND_CALL", "COND_RET", "ERET", "IRQ",  "SERROR",   "NO_TX",
	};
	static const char *const new_names[] = {
		"FAULT_ALGN", "FAULT_DATA", "FAULT_INST", "ARCH_1",
		"ARCH_2",     "ARCH_3",	    "ARCH_4",	  "ARCH_5",
	};

	if (branch->type < COUNT_OF(names))
		return names[branch->type];
	return branch->new_type < COUNT_OF(new_names) ? new_names[branch->new_type] : "";
}

const char *branch_speculation_name(const struct branch *branch)
{
	static const char *const names[] = { "", "SPEC_WRONG_PATH", "NON_SPEC_CORRECT_PATH",
					     "SPEC_CORRECT_PATH" };

	return branch->speculation < COUNT_OF(names) ? names[branch->speculation] : "";
}
