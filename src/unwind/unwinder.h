/*
 * Gives every sample an ordinary callchain, however its stack was taken, and says how it ends.
 * records/stacks.h tells what the addresses in it mean. Each thread has an unwinder of its own.
 */
#pragma once

#include "unwind/rulebook.h"
#include "unwind/stack_tally.h"

struct unwinder {
	struct rulebook book;
	VECTOR(uint64_t) chain;
	struct stack_tally tally;
	uint32_t lbr_depth;
};

void unwinder_init(struct unwinder *unwinder, const struct machine *machine);
void unwinder_deinit(struct unwinder *unwinder);

/* For a sample that has a callchain. A new one is valid until the next call. */
FALLIBLE unwinder_complete(struct unwinder *unwinder, const struct record *record,
			   const struct attr *attr, struct moment moment, struct sample *sample);
