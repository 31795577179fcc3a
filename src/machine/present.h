/* For a machine that is followed for hours: lets go of the past, and of the threads that ended. */
#pragma once

#include "machine/machine.h"

struct task_test {
	bool (*keeps)(void *context, uint32_t id);
	void *context;
};

/*
 * Leaves the tasks that pass the test, with their latest names and mappings, which then hold for
 * all times. Every comm, scene and space from before is void, and so is every locator.
 */
FALLIBLE machine_keep_present(struct machine *machine, struct task_test test);

/* Sets the flag of each object that the machine refers to, by the objects' indexes. */
void machine_mark_objects(const struct machine *machine, bool *marks);

/* Maps all the functions of a jitdump file that has been read again, if its process is known. */
FALLIBLE machine_follow_again(struct machine *machine, struct object *dump);
