/*
 * record --call-graph unwind: a recorder's stage that turns stack copies into ordinary callchains.
 * It is the pipeline that reads recordings, with the backlog as its source and a consumer that
 * encodes the records again.
 */
#pragma once

#include "capture/stage.h"
#include "unwind/stack_tally.h"

struct live_unwinder;

/* With `keeps_registers`, samples keep those of user space. */
FALLIBLE live_unwinder_create(bool keeps_registers, struct live_unwinder **unwinder);
void live_unwinder_destroy(struct live_unwinder *unwinder);
DEFINE_AUTO(live_unwinder)

struct stage live_unwinder_stage(struct live_unwinder *unwinder);

/* Its parts live as long as the unwinder. */
struct live_outcome {
	bool was_started;
	const struct stack_tally *stacks;
	const struct objects *objects;
	const struct events *events;
	uint64_t dropped_samples;
};

/* After the stage has been stopped. */
struct live_outcome live_unwinder_outcome(const struct live_unwinder *unwinder);
