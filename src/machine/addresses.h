/* Addresses that come without a mode, so that only the mappings can tell whose they are. */
#pragma once

#include "machine/callchain.h"
#include "machine/locator.h"

/* Either end of a branch. An address that nothing maps has no mode. */
static inline struct code_address branch_address(struct locator *locator,
						 const struct machine *machine,
						 const struct scene *scene, uint64_t address)
{
	if (likely(locator_is_mapped(locator, machine, scene->user_space, address)))
		return (struct code_address){ address, scene->user_space, PERF_RECORD_MISC_USER,
					      false };
	/* Old recordings map the kernel from 0, which here is an unused slot. */
	if (address && locator_is_mapped(locator, machine, scene->kernel_space, address))
		return (struct code_address){ address, scene->kernel_space, PERF_RECORD_MISC_KERNEL,
					      false };
	if (locator_is_mapped(locator, machine, scene->guest_space, address))
		return (struct code_address){ address, scene->guest_space,
					      PERF_RECORD_MISC_GUEST_KERNEL, false };
	return (struct code_address){ address, EMPTY_SPACE, PERF_RECORD_MISC_CPUMODE_UNKNOWN,
				      false };
}

/* Where a data address lies, whichever mode the access was made in. */
struct location machine_locate_data(const struct machine *machine, const struct scene *scene,
				    uint64_t address);
