/*
 * The command to be measured. It is forked first and held just before its exec, so that events
 * can be attached to it. If brisk fails or dies meanwhile, the command never runs.
 */
#pragma once

#include <sys/resource.h>

#include "capture/signals.h"

/* What the process is called until its exec. */
#define WORKLOAD_NAME "brisk-exec"

/* Zeroed means that there is none. */
struct workload {
	bool admits_tracer; /* may be set beforehand: another child of ours will use ptrace on it */
	pid_t pid;
	const char *program;
	int gate; /* our end of the socket on which it waits */
	enum {
		WORKLOAD_NONE,
		WORKLOAD_HELD,
		WORKLOAD_RUNNING,
		WORKLOAD_ENDED,
	} state;
	int wait_status;     /* once it has ended */
	struct rusage usage; /* likewise */
};

/* `argv` must outlive the workload. With `divert_stdout`, its output goes to stderr. */
FALLIBLE workload_prepare(struct workload *workload, char *const *argv,
			  const struct signals *signals, bool divert_stdout);
/* Lets it go, and returns when the exec has succeeded or failed. */
FALLIBLE workload_start(struct workload *workload);
/* The same in two steps. Waiting means being woken by the exec, often at the workload's expense. */
void workload_release(struct workload *workload);
FALLIBLE workload_confirm(struct workload *workload);
/* Never blocks. Worth asking when the signals' descriptor has been readable. */
bool workload_has_ended(struct workload *workload);
/* If it still runs, sends it SIGTERM and waits. Another request to stop sends SIGKILL. */
void workload_terminate(struct workload *workload, const struct signals *signals);
/* As a shell gives it: the exit code, or 128 and the signal. */
int workload_exit_status(const struct workload *workload);
/* Dismisses a workload that is still held. One that runs is left to run. */
void workload_deinit(struct workload *workload);
