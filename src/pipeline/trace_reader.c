#include "pipeline/trace_reader.h"

/* An ordered merge has a window open for each CPU. */
#define WINDOW_SIZE (64 * KIB)
/* At equal times, operations come after all records. */
#define FIRST_POSITION BIT(63)

struct stream trace_buffer_stream(const struct trace_buffer *buffer)
{
	return (struct stream){ .path = buffer->path,
				.fd = buffer->fd,
				.is_seekable = true,
				.offset = buffer->offset,
				.end = buffer->offset + buffer->size };
}

struct error *trace_stream_fill(struct stream *stream, bool *is_last)
{
	if (!stream->buffer) {
		TRY(allocated(stream->buffer = malloc(WINDOW_SIZE)));
		stream->capacity = WINDOW_SIZE;
	}
	TRY(stream_fill(stream, SPE_LONGEST_PACKET));
	*is_last = stream->offset + stream_available(stream) == stream->end;
	return NULL;
}

static inline struct error *decode_next(struct stream *stream, struct spe_decoder *decoder,
					struct spe_operation *operation, bool *is_found)
{
	for (bool is_last = false;;) {
		struct cursor piece =
			cursor_over(stream_window(stream), stream_available(stream), false);

		*is_found = spe_decode(decoder, &piece, is_last, operation);
		stream_consume(stream, stream_available(stream) - piece.left);
		if (likely(*is_found) || is_last)
			return NULL;
		TRY(trace_stream_fill(stream, &is_last));
	}
}

struct error *trace_count_operations(const struct trace_buffer *buffer, uint64_t *count)
{
	CLEANUP(stream_finish) struct stream stream = trace_buffer_stream(buffer);
	struct spe_decoder decoder = { 0 };
	struct spe_operation operation;
	bool is_found = true;

	for (*count = 0; is_found; *count += is_found)
		TRY(decode_next(&stream, &decoder, &operation, &is_found));
	return NULL;
}

void trace_reader_init(struct trace_reader *reader, const struct traces *traces,
		       struct trace_buffer *buffer)
{
	const struct spe_synthesis *synthesis = traces->synthesis;
	const uint64_t period = synthesis->request.period;

	*reader = (struct trace_reader){
		.traces = traces,
		.buffer = buffer,
		.stream = trace_buffer_stream(buffer),
		.model = spe_model_of(&synthesis->metadata, buffer->cpu, synthesis->cpu_id),
		.until_kept = period - buffer->operations_before % period,
		.time = buffer->round_end,
		.context = NO_ID,
	};
}

void trace_reader_rest(struct trace_reader *reader)
{
	stream_finish(&reader->stream);
}

static inline const struct thread_id *thread_on_cpu(struct trace_reader *reader)
{
	return reader->is_timed ? thread_log_find(&reader->traces->by_cpu, reader->buffer->cpu,
						  reader->time, &reader->on_cpu)
				: NULL;
}

/*
 * A context is a tid as the host knows it, which a recorder in a container does not. So a thread's
 * own buffer settles it, and context switches overrule a context that no record names. The tid of
 * a CPU's buffer is only that of the recorder's target.
 */
static inline struct thread_id find_thread(struct trace_reader *reader)
{
	const struct traces *traces = reader->traces;
	const struct trace_buffer *buffer = reader->buffer;
	const bool is_threads_own = buffer->cpu == NO_ID && buffer->tid != NO_ID;
	const bool has_context = reader->context != NO_ID && !is_threads_own;
	const uint32_t tid = has_context ? reader->context : buffer->tid;
	const struct thread_id *found = has_context ? NULL : thread_on_cpu(reader);

	if (!found)
		found = thread_log_find(&traces->by_tid, tid, reader->time, &reader->of_tid);
	if (!found && has_context && traces->has_switches)
		found = thread_on_cpu(reader);
	return found ? *found : (struct thread_id){ NO_ID, tid };
}

/* False if the operation makes no sample. */
static inline bool complete(struct trace_reader *reader, struct traced *traced)
{
	const struct traces *traces = reader->traces;
	const struct spe_request *request = &traces->synthesis->request;
	const struct spe_operation *operation = &traced->operation;

	reader->tally.operations++;
	if (operation->parts & SPE_HAS_CONTEXT)
		reader->context = operation->context;
	if (operation->parts & SPE_HAS_TICKS && traces->has_times) {
		reader->time = spe_clock_time(&traces->clock, operation->ticks);
		reader->is_timed = true;
	}
	if (--reader->until_kept)
		return false;
	reader->until_kept = request->period;
	traced->events = spe_events_of(request, operation);
	traced->moment =
		(struct moment){ reader->time, FIRST_POSITION + reader->buffer->bytes_before +
						       reader->decoder.offset };
	traced->thread = find_thread(reader);
	traced->cpu = reader->buffer->cpu;
	traced->data_source = spe_data_source(&reader->model, operation);
	reader->tally.samples += (uint64_t)__builtin_popcount(traced->events);
	reader->tally.without_thread += traced->thread.tid == NO_ID;
	return traced->events;
}

struct error *trace_reader_read(struct trace_reader *reader, struct traced *operations, size_t room,
				size_t *count)
{
	for (*count = 0; *count < room;) {
		struct traced *traced = &operations[*count];
		bool is_found;

		TRY(decode_next(&reader->stream, &reader->decoder, &traced->operation, &is_found));
		if (unlikely(!is_found)) {
			reader->tally.damage = reader->decoder.damage;
			reader->buffer->tally = reader->tally;
			break;
		}
		*count += complete(reader, traced);
	}
	return NULL;
}
