/*
 * The AUX ring, in which a PMU leaves its trace. It hangs on an ordinary ring, whose first page has
 * its head and tail. Two habits of the kernel shape its use:
 *
 * - The head moves only when the ring is half full or the event stops, so a slow trace stays
 *   hidden for as long as its thread runs. Stopping the event for an instant publishes it.
 * - An event that finds the ring full is disabled, and stays so until we enable it again.
 */
#pragma once

#include "capture/counters.h"
#include "capture/ring.h"
#include "records/trace.h"

struct trace_sink {
	/* The piece's bytes are the ring's, and cannot be kept. */
	struct error *(*take)(void *context, const struct trace_piece *piece);
	void *context;
};

/* Zeroed means that nothing writes a trace here. */
struct trace_ring {
	const struct counter *writer;
	VECTOR(int) fds; /* the writer's, for this ring */
	struct trace_owner owner;
	struct perf_event_mmap_page *control;
	const uint8_t *data;
	size_t size;  /* a power of two */
	bool was_fed; /* since it was last asked to publish */
};

/* `ring` must have been mapped from the first of the descriptors. Returns 0, or the errno. */
int trace_ring_map(struct trace_ring *trace, const struct ring *ring, size_t size);
/* Comes before unmapping the ring that it hangs on. */
void trace_ring_unmap(struct trace_ring *trace);

/* Hands over all that is published, if there is any, as one piece. */
FALLIBLE trace_ring_drain(struct trace_ring *trace, const struct kernel *kernel,
			  const struct trace_sink *sink);
/* Brings out what the hardware holds back, unless the ring has been fed since the last call. */
FALLIBLE trace_ring_publish(struct trace_ring *trace, const struct kernel *kernel);
