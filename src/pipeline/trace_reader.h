/* Reads the operations of one buffer through a small window, and finds their times and threads. */
#pragma once

#include "perfdata/stream.h"
#include "pipeline/traces.h"

/* An operation, with all that its samples need. */
struct traced {
	struct spe_operation operation;
	struct moment moment;
	struct thread_id thread;
	uint32_t cpu;
	uint32_t events; /* BIT(enum spe_event); never none */
	uint64_t data_source;
};

enum {
	TRACED_BLOCK_SIZE = 128, /* fits in the first cache */
};

/* Neighbours in one buffer. */
struct traced_block {
	const struct spe_synthesis *synthesis;
	bool has_times;
	size_t count;
	struct traced items[TRACED_BLOCK_SIZE];
};

static inline struct sample_id traced_id(const struct traced *traced, bool has_times)
{
	return (struct sample_id){ traced->thread.pid, traced->thread.tid,
				   has_times ? traced->moment.time : 0, .cpu = traced->cpu };
}

static inline uint16_t traced_cpumode(const struct traced *traced)
{
	return traced->operation.pc >> 63 ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
}

struct trace_reader {
	const struct traces *traces;
	struct trace_buffer *buffer;
	struct stream stream;
	struct spe_decoder decoder;
	struct spe_model model;
	struct trace_tally tally;
	uint64_t until_kept; /* operations, by the period */
	/* An operation without a timestamp or a context has those of the one before. */
	uint64_t time;
	uint32_t context;
	bool is_timed;
	struct thread_span on_cpu, of_tid;
};

/* A buffer whose operations are being merged with others by time. */
struct trace_merge {
	struct trace_reader reader;
	struct traced next;
};

void trace_reader_init(struct trace_reader *reader, const struct traces *traces,
		       struct trace_buffer *buffer);
/* Reads up to `room` operations; fewer only at the end, and then the buffer has its tally. */
FALLIBLE trace_reader_read(struct trace_reader *reader, struct traced *operations, size_t room,
			   size_t *count);
/* Frees the window. Reading can go on afterwards. */
void trace_reader_rest(struct trace_reader *reader);

FALLIBLE trace_count_operations(const struct trace_buffer *buffer, uint64_t *count);

/* The buffer's bytes. It ends with stream_finish(), since the descriptor is not its own. */
struct stream trace_buffer_stream(const struct trace_buffer *buffer);
/* Makes sure that the window holds a whole packet, unless it reaches the end of the buffer. */
FALLIBLE trace_stream_fill(struct stream *stream, bool *is_last);
