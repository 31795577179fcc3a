/* The buffer through which the kernel hands over records: it moves the head, and we the tail. */
#pragma once

#include "records/events.h"

/* Zeroed means unmapped. */
struct ring {
	struct perf_event_mmap_page *control; /* the data follows this page */
	uint8_t *data;
	size_t size; /* a power of two */
};

/* Returns 0, or the errno. */
int ring_map(struct ring *ring, int fd, size_t size);
/* A ring without a kernel behind it, which a forked child writes to with ring_put(). */
FALLIBLE ring_create(struct ring *ring, size_t size);
void ring_unmap(struct ring *ring);

/* Whole records, from one thread at a time. False if there is no room for them. */
bool ring_put(const struct ring *ring, const void *records, size_t size);

/* How many bytes are waiting. They are whole records. */
size_t ring_waiting(const struct ring *ring);
/*
 * Moves as many whole records to the buffer as fit, and returns their size. `limit` must not
 * exceed what is waiting; unless it is all of that, it must hold the largest possible record.
 */
size_t ring_take(struct ring *ring, uint8_t *buffer, size_t limit);
/*
 * The same, but the samples of events that unwind live lose the unused part of their stack copies,
 * which is most of the ring and is never touched, and more if the ring is nearly full. Returns how
 * much of `limit` it took.
 */
size_t ring_take_trimmed(struct ring *ring, const struct events *events, size_t limit,
			 uint8_t *buffer, size_t capacity, size_t *stored);
