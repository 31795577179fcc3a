/*
 * One thread's fast way from an address to what it has worked out about that code.
 *
 * A recording has millions of frames, in a few mappings and at a few thousand offsets. So the
 * locator remembers the threads and mappings that were hit lately, and a word for each (object,
 * offset). Processes that run the same code share those words, which keeps them in the CPU's cache.
 */
#pragma once

#include "base/hash.h"
#include "machine/machine.h"

enum {
	LOCATOR_SCENES = 64,
	LOCATOR_EXTENTS = 512,
	LOCATOR_VARIANT_BITS = 7,
};

struct located_scene {
	uint32_t pid, tid;
	uint64_t changes; /* of the machine, when this was found */
	struct scene scene;
};

struct located_extent {
	uint64_t start, size, bias;
	uint32_t space;
	uint32_t object; /* its number in a code_key, with no variant */
};

/* The variant is whatever else the word depends on. */
struct code_key {
	uint64_t offset;
	uint32_t object_and_variant; /* never 0 */
};

struct locator_slot {
	uint64_t offset;
	uint32_t object_and_variant;
	uint32_t word;
};

/* Zeroed means empty. */
struct locator {
	struct locator_slot *slots;
	size_t mask, count;
	struct located_scene scenes[LOCATOR_SCENES];
	struct located_extent extents[LOCATOR_EXTENTS];
};

/* Valid until the next call. */
static inline const struct scene *locator_scene(struct locator *locator,
						const struct machine *machine,
						const struct sample_id *id, struct moment moment)
{
	struct located_scene *known = &locator->scenes[id->tid % LOCATOR_SCENES];

	if (unlikely(known->tid != id->tid || known->pid != id->pid ||
		     known->changes != machine->changes || moment.time <= known->scene.since ||
		     moment.time >= known->scene.until))
		*known = (struct located_scene){ id->pid, id->tid, machine->changes,
						 machine_scene(machine, id->pid, id->tid, moment) };
	return &known->scene;
}

/* An object's part of a code_key, which is not 0 even for no object. */
static inline uint32_t locator_object(const struct object *object)
{
	return (object ? 2 + object_index(object) : 1) << LOCATOR_VARIANT_BITS;
}

void locator_load_extent(struct located_extent *extent, const struct machine *machine,
			 uint32_t space, uint64_t address);

static inline const struct located_extent *locator_extent(struct locator *locator,
							  const struct machine *machine,
							  uint32_t space, uint64_t address)
{
	struct located_extent *extent =
		&locator->extents[((address >> 16) + space * 61) % LOCATOR_EXTENTS];

	if (unlikely(extent->space != space || address - extent->start >= extent->size))
		locator_load_extent(extent, machine, space, address);
	return extent;
}

static inline bool locator_is_mapped(struct locator *locator, const struct machine *machine,
				     uint32_t space, uint64_t address)
{
	return locator_extent(locator, machine, space, address)->object != locator_object(NULL);
}

static inline struct code_key locator_key(struct locator *locator, const struct machine *machine,
					  uint32_t space, uint64_t address, uint32_t variant)
{
	const struct located_extent *extent = locator_extent(locator, machine, space, address);

	return (struct code_key){ address - extent->bias, extent->object | variant };
}

static inline bool locator_recall(const struct locator *locator, struct code_key key,
				  uint32_t *word)
{
	if (unlikely(!locator->slots))
		return false;
	for (size_t i = hash_pair(key.offset, key.object_and_variant);; i++) {
		const struct locator_slot *slot = &locator->slots[i & locator->mask];

		if (likely(slot->offset == key.offset &&
			   slot->object_and_variant == key.object_and_variant)) {
			*word = slot->word;
			return true;
		}
		if (!slot->object_and_variant)
			return false;
	}
}

FALLIBLE locator_remember(struct locator *locator, struct code_key key, uint32_t word);
/* Forgets all words, and frees their memory. */
void locator_forget(struct locator *locator);
