/* How many stacks came to each kind of end, and in whose code. Zeroed means empty. */
#pragma once

#include "base/vector.h"
#include "object/object.h"
#include "records/stacks.h"

struct end_counts {
	uint64_t of[STACK_ENDS];
};

struct stack_tally {
	struct end_counts all;
	VECTOR(struct end_counts) by_object; /* by object_index(); only the stacks that were cut */
};

/* `object` holds the outermost frame that was found, and may be null. */
FALLIBLE stack_tally_count(struct stack_tally *tally, enum stack_end end,
			   const struct object *object);
FALLIBLE stack_tally_merge(struct stack_tally *tally, const struct stack_tally *other);
void stack_tally_deinit(struct stack_tally *tally);
