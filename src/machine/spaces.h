/*
 * Address spaces, and every state that each was ever in.
 *
 * A space is the root of a persistent treap: adding a mapping copies a few nodes and yields a new
 * root, while the old one still describes the past. So a JIT's 100,000 mappings cost n log n, a
 * fork costs nothing, and a lookup that has been cached under a space never goes stale.
 *
 * A node holds only the address at which a mapping becomes the visible one. It stays visible up
 * to the next node or to its own end, whichever is first.
 *
 * A space may also be a pair of roots: functions that a JIT has announced, over the mappings that
 * the kernel reported. It reports the memory around them again and again, which must not hide them.
 */
#pragma once

#include "base/vector.h"

enum {
	EMPTY_SPACE = 0,
};

struct mapping {
	uint64_t start, end;
	uint64_t bias; /* an address minus this is its offset in the object */
	struct object *object;
	bool is_anonymous; /* so a JIT's functions show through it */
	/* For MAP_SHARED: a number for the memory behind it, from 1, and the bias within that. */
	uint32_t shared_memory;
	uint64_t shared_bias;
};

/* Addresses around a given one that all have the same mapping, or none. */
struct extent {
	uint64_t start, end;
	const struct mapping *mapping;
};

struct space_node {
	uint64_t start;
	uint32_t mapping;
	uint32_t lower, higher;
};

struct space_pair {
	uint32_t mappings, functions;
};

/* Zeroed means that there is just EMPTY_SPACE. */
struct spaces {
	VECTOR(struct mapping) mappings;
	VECTOR(struct space_node) nodes;
	VECTOR(struct space_pair) pairs;
	size_t sealed; /* nodes from here on may still be changed in place */
	uint64_t seed;
};

/*
 * Makes *space one in which the mapping hides whatever it overlaps; one without an object makes
 * a hole. The old space stays as it was only if it has been sealed.
 */
FALLIBLE spaces_map(struct spaces *spaces, uint32_t *space, struct mapping mapping);
FALLIBLE spaces_map_function(struct spaces *spaces, uint32_t *space, struct mapping function);
void spaces_seal(struct spaces *spaces);
struct extent spaces_find(const struct spaces *spaces, uint32_t space, uint64_t address);
void spaces_deinit(struct spaces *spaces);

/* Copies chosen spaces, and nothing else, to empty `to`. What they shared they still share. */
struct space_copier {
	const struct spaces *from;
	struct spaces *to;
	uint32_t *nodes, *mappings; /* by the old number: the new one, counted from 1; or 0 */
};

/* Makes *space the number of its copy. The copies have no numbers for shared memory. */
FALLIBLE spaces_copy(struct space_copier *copier, uint32_t *space);
void space_copier_deinit(struct space_copier *copier);
