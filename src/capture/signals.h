/*
 * Signals as something to poll. While they are caught, Ctrl-C and its like ask for a clean end,
 * and a closed pipe or a file size limit makes a write fail instead of killing the process.
 * Catch them before any thread or workload is started.
 */
#pragma once

#include <signal.h>

#include "base/error.h"

struct signals {
	int fd; /* readable when a child has ended, or somebody asks us to stop */
	bool caught;
	sigset_t original_mask;
};

FALLIBLE signals_catch(struct signals *signals);
/* Takes all that has arrived. Returns the last signal that asked for a stop, or 0. */
int signals_take(const struct signals *signals);
/* The same, but Ctrl-C typed at the terminal, which reaches children too, only sets the flag. */
int signals_take_but_typed(const struct signals *signals, bool *was_typed);
/* Accepts a zeroed struct. */
void signals_deinit(struct signals *signals);
