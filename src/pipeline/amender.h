/*
 * Completes the samples that cannot be understood alone. One that reads counters stands for a
 * sample of each, weighing what that counter grew by since its last reading. One whose user
 * stack was deferred waits for the record that brings the stack. An LBR call stack may borrow from
 * the one before.
 */
#pragma once

#include "base/index.h"
#include "pipeline/batch.h"
#include "pipeline/stitcher.h"

struct last_reading {
	uint64_t id;
	uint32_t tid;
	uint64_t value;
};

struct held_sample {
	struct item item; /* owns its record's bytes */
	uint64_t cookie;
};

struct waiting_thread {
	uint32_t tid;
	VECTOR(struct held_sample) samples;
};

struct amender {
	const struct events *events;
	VECTOR(struct last_reading) readings;
	struct index readings_by_id;
	VECTOR(struct waiting_thread) threads;
	struct index threads_by_tid;
	struct stitcher stitcher; /* of no depth, unless it is wanted */
};

bool amender_is_needed(const struct events *events);
/* Items must come in time order. */
FALLIBLE amender_add(struct amender *amender, const struct item *item, struct batch *batch);
/* Gives up on the stacks that never came. */
FALLIBLE amender_finish(struct amender *amender, struct batch *batch);
void amender_deinit(struct amender *amender);
