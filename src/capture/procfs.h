/* What /proc says of processes. Any of them may be gone by the time that it is asked about. */
#pragma once

#include "base/id_set.h"

enum {
	THREAD_NAME_SIZE = 16,
};

struct thread_status {
	uint32_t pid, parent_pid;
	uint32_t user;	 /* the real uid */
	uint32_t tracer; /* a tid, or 0 */
	bool is_zombie, is_runnable;
	uint64_t sleeps;			   /* how many it has begun */
	uint64_t pending_signals, ignored_signals; /* from bit 0; pending for this thread alone */
	char name[THREAD_NAME_SIZE];
};

/* Both add to the set. A process that is gone has no threads. */
FALLIBLE procfs_list_processes(struct id_set *pids);
FALLIBLE procfs_list_threads(uint32_t pid, struct id_set *tids);

/* False if there is no such thread. */
bool procfs_thread_status(uint32_t tid, struct thread_status *status);

struct thread_position {
	uint32_t cpu;				 /* on which it ran last */
	uint64_t stack_pointer, program_counter; /* in user space; 0 unless we may trace it */
};

/* False if the thread is running, or gone. */
bool procfs_thread_position(uint32_t tid, struct thread_position *position);
