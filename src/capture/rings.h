/* The rings of a list of counters: one for each CPU, or for each thread if they follow threads. */
#pragma once

#include <poll.h>

#include "capture/counters.h"
#include "capture/ring.h"
#include "capture/sink.h"

enum {
	USUAL_RING_SIZE = 512 * KIB, /* what the kernel allows anybody, unless told otherwise */
};

struct shared_ring {
	struct ring ring;
	int cpu, thread; /* one of them is "any" */
	/* All that write to it. Each tells of new records until its thread and its heirs are gone.
	 */
	VECTOR(int) fds;
	size_t hung_up;
};

/* Zeroed means empty. */
struct rings {
	VECTOR_MEMBERS(struct shared_ring);
	VECTOR(struct pollfd) polled;
	uint8_t *buffer;
	bool trims; /* some event unwinds live */
};

/* `size` is a power of two. If it is 0, the size is chosen from the events and what is allowed. */
FALLIBLE rings_open(struct rings *rings, const struct counters *counters, size_t size);
void rings_deinit(struct rings *rings);

/* Until a ring is half full, one of `others` is ready, or the time is up. Sets their `revents`. */
FALLIBLE rings_wait(struct rings *rings, struct pollfd *others, size_t count, int timeout_ms);
/* Whether waiting has shown that all the threads that were followed are gone. */
bool rings_are_abandoned(const struct rings *rings);

/* One round: takes from each ring what it holds when its turn comes. */
FALLIBLE rings_drain(struct rings *rings, const struct events *events, const struct sink *sink);
