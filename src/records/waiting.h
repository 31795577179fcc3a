/*
 * The events whose samples are waits: each has the stack at which a thread left its CPU, the time
 * at which it got one again, and the nanoseconds between as its period. They are known by name.
 */
#pragma once

#include <string.h>

#define BLOCKED_EVENT "offcpu-time" /* as in perf, which counts only these */
#define PREEMPTED_EVENT "offcpu-preempted"
#define WALL_EVENT "wall-time" /* those and a clock's samples, which only --wall makes */

enum thread_state {
	STATE_RUNNING,
	STATE_BLOCKED,	 /* it went to sleep */
	STATE_PREEMPTED, /* it could have gone on */
};

static inline enum thread_state state_of_event(const char *name)
{
	if (strcmp(name, BLOCKED_EVENT) == 0)
		return STATE_BLOCKED;
	return strcmp(name, PREEMPTED_EVENT) == 0 ? STATE_PREEMPTED : STATE_RUNNING;
}

static inline const char *state_name(enum thread_state state)
{
	static const char *const names[] = { "running", "blocked", "preempted" };

	return names[state];
}
