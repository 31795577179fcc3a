/* A whole recording: runs the workload, moves a capture's records into a file, and ends cleanly. */
#pragma once

#include "capture/capture.h"
#include "capture/schedule.h"
#include "capture/stage.h"
#include "perfdata/writer.h"

struct recorder_options {
	struct capture_options capture;
	struct target target;
	char *const *command;	   /* may be null */
	char *const *command_line; /* our own, for the header */
	const char *path;
	uint32_t zstd_level;
	bool keeps_no_files;
	uint64_t max_size; /* at which to stop; 0 for none */
	struct schedule schedule;
	const char *control;	    /* may be null */
	uint32_t realtime_priority; /* of the recorder; 0 for none */
	struct stage unwinder;	    /* is started only if an event unwinds live */
};

struct recording_summary {
	struct capture_tally tally;
	struct writer_sizes sizes;
	int exit_status;  /* the workload's, unless it was we who had it end */
	bool was_stopped; /* before the workload had ended by itself */
};

/*
 * Records until the workload or the targets end, or a signal or a control command says so.
 * Signals are caught meanwhile, so no other thread may be running.
 */
FALLIBLE recorder_run(const struct recorder_options *options, struct pmus *pmus,
		      const struct requests *requests, struct recording_summary *summary);
