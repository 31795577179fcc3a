/*
 * Replays jitdump files: each function becomes a mapping from the time at which it was loaded or
 * moved, so a sample gets the name that its address had then.
 */
#pragma once

#include "base/arena.h"
#include "base/heap.h"
#include "base/id_set.h"
#include "machine/spaces.h"
#include "records/sideband.h"

struct machine;

struct jit_change {
	uint32_t pid;
	struct mapping mapping;
};

/* Zeroed means empty. */
struct jit_replay {
	struct id_set dumps; /* the objects that have been taken up */
	struct heap changes; /* by their time in the recording */
	uint64_t queued;
	struct arena arena;
};

/* Queues the changes in a dump that a process has announced with this mapping record. */
FALLIBLE jit_follow(struct machine *machine, const struct sideband *record, struct object *dump);
void jit_replay_deinit(struct jit_replay *jit);
