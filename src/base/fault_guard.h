/*
 * Survives a crash in a library that we have to hand foreign input, and that does not check it.
 * What the call was working on is in an unknown state afterwards: it may leak, and is never freed.
 */
#pragma once

#include <signal.h>

#include "base/compiler.h"

struct fault_guard {
	struct sigaction replaced[2];
};

/* Handles SIGSEGV and SIGFPE in between. Outside a guarded call they still kill. */
void fault_guard_init(struct fault_guard *guard);
void fault_guard_deinit(const struct fault_guard *guard);

/* False if the call crashed. */
bool fault_guard_call(void (*function)(void *context), void *context);
