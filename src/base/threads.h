/* Running one function on several threads, the caller's among them. */
#pragma once

#include "base/error.h"

enum {
	MAX_THREADS = 256,
};

/* The CPUs that this process may run on, at most MAX_THREADS. */
uint32_t threads_available(void);

/*
 * Calls work(context, thread, item) once for each item below `count`, on up to `threads`
 * threads numbered from 0. If threads cannot be started, fewer do the work. After a failure no
 * new item is begun, and the error of the lowest item is returned.
 */
FALLIBLE threads_for_each(uint32_t threads, size_t count,
			  struct error *(*work)(void *context, uint32_t thread, size_t item),
			  void *context);

/* CLOCK_MONOTONIC, in nanoseconds. */
uint64_t clock_now(void);
