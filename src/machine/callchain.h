/* Walks a sample's callchain from the leaf outwards, following the markers that switch spaces. */
#pragma once

#include "machine/machine.h"

struct chain_walk {
	struct words chain;
	const struct scene *scene;
	size_t next;
	/* The current frame. */
	uint64_t address;
	uint32_t space;
	uint16_t cpumode;
};

static inline struct chain_walk chain_walk_begin(struct words chain, const struct scene *scene)
{
	return (struct chain_walk){ .chain = chain,
				    .scene = scene,
				    .space = scene->user_space,
				    .cpumode = PERF_RECORD_MISC_USER };
}

static inline uint16_t cpumode_of_marker(uint64_t marker)
{
	switch (marker) {
	case PERF_CONTEXT_KERNEL:
		return PERF_RECORD_MISC_KERNEL;
	case PERF_CONTEXT_USER:
		return PERF_RECORD_MISC_USER;
	case PERF_CONTEXT_HV:
		return PERF_RECORD_MISC_HYPERVISOR;
	case PERF_CONTEXT_GUEST_KERNEL:
		return PERF_RECORD_MISC_GUEST_KERNEL;
	case PERF_CONTEXT_GUEST:
	case PERF_CONTEXT_GUEST_USER:
		return PERF_RECORD_MISC_GUEST_USER;
	default:
		return PERF_RECORD_MISC_CPUMODE_UNKNOWN;
	}
}

/*
 * An unknown marker ends the walk. It is the cookie's, if the deferred part never came, or else
 * a frame pointer that led into garbage.
 */
static inline bool chain_walk_next(struct chain_walk *walk)
{
	while (walk->next < walk->chain.count) {
		walk->address = words_at(walk->chain, walk->next++);
		if (likely(!callchain_is_marker(walk->address)))
			return true;
		walk->cpumode = cpumode_of_marker(walk->address);
		if (walk->cpumode == PERF_RECORD_MISC_CPUMODE_UNKNOWN)
			break;
		walk->space = scene_space(walk->scene, walk->cpumode);
	}
	return false;
}
