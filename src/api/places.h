/* The frames that the library hands out. Each place in the code is named once, and then stays. */
#pragma once

#include "api/boundary.h"
#include "machine/addresses.h"
#include "profile/describe.h"

struct public_stack {
	VECTOR_MEMBERS(const struct brisk_frame *);
};

/* Fill in the first two members. */
struct places {
	const struct machine *machine;
	struct describer describer; /* inlined calls are looked for if lines are */

	struct locator locator;
	uint64_t late_ids; /* of the machine, when the locator was last cleared */
	VECTOR_MEMBERS(struct named_place);
	struct frames scratch;
	struct arena arena;
};

/* Replaces the stack with the sampled place, and then the rest of the walk. */
FALLIBLE places_name_stack(struct places *places, struct code_address leaf, struct chain_walk walk,
			   struct public_stack *stack);
/* The function that holds one end of a branch. */
FALLIBLE places_name_branch_end(struct places *places, const struct scene *scene, uint64_t address,
				const struct brisk_frame **frame);
void places_deinit(struct places *places);
