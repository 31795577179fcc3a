/* Walks a sample's callchain from the leaf outwards, following the markers that switch spaces. */
#pragma once

#include "machine/machine.h"

struct code_address {
	uint64_t address;
	uint32_t space;
	uint16_t cpumode;
	bool is_return; /* it follows a call, whose line is that of the byte before */
};

struct chain_walk {
	struct code_address frame; /* the current one */
	struct words chain;
	const struct scene *scene;
	size_t next;
	bool user_is_exact; /* the unwinder has already stepped back into each call */
	bool next_is_return;
};

static inline struct code_address
sampled_address(const struct record *record, const struct sample *sample, const struct scene *scene)
{
	const uint16_t cpumode = record_cpumode(record);

	return (struct code_address){ sample->ip, scene_space(scene, cpumode), cpumode, false };
}

static inline struct chain_walk chain_walk_begin(struct words chain, const struct event *event,
						 const struct scene *scene)
{
	return (struct chain_walk){ .chain = chain,
				    .scene = scene,
				    .user_is_exact = attr_yields_places(&event->attr) ||
						     attr_has_lbr_call_stacks(&event->attr),
				    .frame.space = scene->user_space,
				    .frame.cpumode = PERF_RECORD_MISC_USER };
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
		walk->frame.address = words_at(walk->chain, walk->next++);
		if (likely(!callchain_is_marker(walk->frame.address))) {
			walk->frame.is_return = walk->next_is_return;
			walk->next_is_return = !walk->user_is_exact ||
					       walk->frame.cpumode != PERF_RECORD_MISC_USER;
			return true;
		}
		walk->next_is_return = false;
		walk->frame.cpumode = cpumode_of_marker(walk->frame.address);
		if (walk->frame.cpumode == PERF_RECORD_MISC_CPUMODE_UNKNOWN)
			break;
		walk->frame.space = scene_space(walk->scene, walk->frame.cpumode);
	}
	return false;
}
