/* Asks an object where in the source a frame is. Each thread has a describer of its own. */
#pragma once

#include "object/source.h"
#include "profile/frame.h"

struct frames {
	VECTOR_MEMBERS(struct frame);
};

struct describer {
	bool finds_lines, full_paths;
	struct source_frames scratch;
};

/* Gives the frame its symbol. The offset from that stays the address's own. */
void describe_symbol(struct frame *frame);
/* Gives the frame the line of its own instruction, if lines are wanted. */
FALLIBLE describe_line(const struct describer *describer, struct frame *frame);
/*
 * If the frame is in inlined code, appends a copy of it for each inlined call, from the innermost,
 * and then one for the function that holds them.
 */
FALLIBLE describe_inlined_calls(struct describer *describer, const struct frame *frame,
				struct frames *calls);
/* All of that. Replaces `calls` with the inlined calls, if they are wanted, and their function. */
FALLIBLE describe_fully(struct describer *describer, struct frame *frame, bool inlines,
			struct frames *calls);
void describer_deinit(struct describer *describer);
