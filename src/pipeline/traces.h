/*
 * The buffers of an Arm SPE trace, and what the other records tell about them.
 *
 * Rounds say nothing of a trace: the kernel hands a buffer over when it is full, however long that
 * took. So buffers are only noted while the input is read, and decoded after its end, when the
 * machine can answer for any moment. Those of a pipe wait in a temporary file.
 */
#pragma once

#include "pipeline/batch.h"
#include "pipeline/spill.h"
#include "pipeline/thread_log.h"
#include "spe/clock.h"
#include "spe/synthesis.h"

/* The bytes after one RECORD_AUXTRACE. Hardware ends a buffer between records. */
struct trace_buffer {
	const char *path;
	int fd;
	uint64_t offset, size;
	uint64_t position; /* of that record */
	uint32_t ring, cpu, tid;
	uint64_t bytes_before;	    /* in all buffers */
	uint64_t operations_before; /* in its ring; only counted for a period */
	uint64_t round_end;	    /* the time of operations that tell none */
	struct trace_tally tally;   /* belongs to whoever decodes the buffer */
};

struct traces {
	const struct spe_synthesis *synthesis; /* null if the input has no trace to decode */
	bool has_times;
	struct spe_clock clock;
	struct thread_log by_cpu, by_tid;
	bool has_switches; /* else `by_cpu` has only the threads that started the trace */
	VECTOR(struct trace_buffer) buffers;
	size_t settled; /* buffers whose round has ended */
	struct trace_tally tally;
};

/* For each record that is no sample. False in `is_sound` if it is too short for its fields. */
FALLIBLE traces_note_record(struct traces *traces, const struct item *item, bool *is_sound);
/* For a chunk that `is_trace`. */
FALLIBLE traces_add_bytes(struct traces *traces, const struct chunk *chunk, struct spill *spill);
void traces_end_round(struct traces *traces, uint64_t time);
/* After the end of the input, and of its last round. */
FALLIBLE traces_prepare(struct traces *traces);
void traces_deinit(struct traces *traces);

/* The buffer of the RECORD_AUXTRACE at a position. */
const struct trace_buffer *traces_find(const struct traces *traces, uint64_t position);
struct trace_tally traces_tally(const struct traces *traces);
