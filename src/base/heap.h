/* A binary min-heap of pointers, ordered by a pair of words. Zeroed means empty. */
#pragma once

#include "base/vector.h"

struct heap_entry {
	uint64_t major, minor;
	void *item;
};

struct heap {
	VECTOR_MEMBERS(struct heap_entry); /* the least is first */
};

FALLIBLE heap_push(struct heap *heap, struct heap_entry entry);
void *heap_pop(struct heap *heap);
/* Gives the least entry a new key. */
void heap_update_least(struct heap *heap, uint64_t major, uint64_t minor);
