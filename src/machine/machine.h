/*
 * The recorded machine over time: what each thread was called, and what was mapped where.
 *
 * Side-band records are applied in order by one thread. Nothing is ever overwritten, so between
 * changes any number of threads can ask, without locks, about any moment up to the last change.
 */
#pragma once

#include "base/intern.h"
#include "base/keys.h"
#include "machine/jit.h"
#include "machine/path_ids.h"
#include "machine/spaces.h"
#include "object/object.h"
#include "records/features.h"
#include "records/sideband.h"

/* A record's place in the order of all records. */
struct moment {
	uint64_t time;
	uint64_t position; /* in the input, to break ties */
};

/* What a sample's addresses and its thread meant at its moment. */
struct scene {
	const char *comm; /* interned; null if the thread has no name */
	uint32_t user_space, kernel_space, guest_space;
	uint32_t life;	 /* of the pid: each fork and each exec begins another, with other memory */
	bool has_exited; /* the kernel runs a thread a little past its EXIT record */
	/* It holds strictly between these times, as far as the changes so far tell. */
	uint64_t since, until;
};

struct location {
	struct object *object; /* null if nothing was mapped */
	uint64_t offset;       /* the address itself, if so */
};

struct name_change {
	struct moment since;
	const char *comm; /* may be null */
	bool has_exited;
};

struct space_change {
	uint64_t since;
	uint32_t space, life;
};

struct space_history {
	VECTOR_MEMBERS(struct space_change);
};

/* All that was ever known under one number, which names a thread and may name a process. */
struct task {
	uint32_t id;
	VECTOR(struct name_change) names;
	struct space_history user, guest_kernel;
};

struct machine {
	struct objects *objects;
	const struct features *features;
	struct path_ids path_ids;
	struct spaces spaces;
	struct keys shared_memories;
	struct space_history kernel;
	struct object *kernel_object;
	VECTOR(struct task) tasks;
	struct index tasks_by_id;
	struct strings comms;
	struct jit_replay jit;
	uint64_t time;	  /* of the last change */
	uint64_t changes; /* how many were made */
};

/* The objects and the features must outlive the machine. */
FALLIBLE machine_init(struct machine *machine, struct objects *objects,
		      const struct features *features);
void machine_deinit(struct machine *machine);

static inline bool machine_cares_for(uint32_t type)
{
	return type == RECORD_MMAP || type == RECORD_MMAP2 || type == RECORD_COMM ||
	       type == RECORD_FORK || type == RECORD_EXIT || type == RECORD_KSYMBOL;
}

/* All the changes with one time must be made before anybody asks about that time. */
FALLIBLE machine_apply(struct machine *machine, const struct sideband *record,
		       struct moment moment);
/* Makes the changes that JITs have logged for before a time, and tells when the next is due. */
FALLIBLE machine_advance(struct machine *machine, uint64_t time, uint64_t *next);

/* Whether the header's list of build ids has the object. */
bool machine_lists(const struct machine *machine, const struct object *object);

struct scene machine_scene(const struct machine *machine, uint32_t pid, uint32_t tid,
			   struct moment moment);
struct location machine_locate(const struct machine *machine, uint32_t space, uint64_t address);

/* The first and the last name that any thread of this number had, or null. */
const char *machine_first_comm(const struct machine *machine, uint32_t tid);
const char *machine_last_comm(const struct machine *machine, uint32_t tid);

/* `cpumode` is PERF_RECORD_MISC_KERNEL or one of its kin. */
static inline uint32_t scene_space(const struct scene *scene, uint16_t cpumode)
{
	switch (cpumode) {
	case PERF_RECORD_MISC_USER:
		return scene->user_space;
	case PERF_RECORD_MISC_KERNEL:
		return scene->kernel_space;
	case PERF_RECORD_MISC_GUEST_KERNEL:
		return scene->guest_space;
	default:
		return EMPTY_SPACE;
	}
}
