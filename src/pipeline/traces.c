#include "pipeline/traces.h"

#include "base/keys.h"
#include "pipeline/trace_reader.h"

static struct error *add_buffer(struct traces *traces, const struct item *item, bool *is_sound)
{
	struct cursor body = record_body(&item->record);
	struct trace_buffer buffer = { .path = item->origin.path,
				       .position = item->moment.position };

	cursor_words(&body, 3); /* its size, its offset in the ring, and a reference */
	buffer.ring = cursor_u32(&body);
	buffer.tid = cursor_u32(&body);
	buffer.cpu = cursor_u32(&body);
	*is_sound = !body.overrun;
	if (body.overrun)
		buffer.tid = buffer.cpu = NO_ID;
	if (traces->buffers.count)
		buffer.bytes_before = vector_last(&traces->buffers)->bytes_before +
				      vector_last(&traces->buffers)->size;
	return vector_push(&traces->buffers, buffer);
}

static void count_handover(struct trace_tally *tally, uint64_t flags)
{
	tally->handovers++;
	tally->truncated += (flags & PERF_AUX_FLAG_TRUNCATED) != 0;
	tally->partial += (flags & PERF_AUX_FLAG_PARTIAL) != 0;
	tally->collided += (flags & PERF_AUX_FLAG_COLLISION) != 0;
}

static struct error *note_running(struct traces *traces, const struct sideband *record,
				  struct thread_id thread)
{
	if (!traces->has_times || record->id.cpu == NO_ID)
		return NULL;
	return thread_log_add(&traces->by_cpu, record->id.cpu, record->id.time, thread);
}

static struct error *note_sideband(struct traces *traces, const struct sideband *record,
				   uint64_t time)
{
	const bool is_out = record->misc & PERF_RECORD_MISC_SWITCH_OUT;

	traces->has_switches |=
		record->type == RECORD_SWITCH || record->type == RECORD_SWITCH_CPU_WIDE;
	switch (record->type) {
	case RECORD_AUX:
		count_handover(&traces->tally, record->aux.flags);
		return NULL;
	case RECORD_COMM:
		return thread_log_add(&traces->by_tid, record->comm.tid, time,
				      (struct thread_id){ record->comm.pid, record->comm.tid });
	case RECORD_FORK:
		return thread_log_add(&traces->by_tid, record->task.tid, time,
				      (struct thread_id){ record->task.pid, record->task.tid });
	case RECORD_ITRACE_START:
		return note_running(traces, record,
				    (struct thread_id){ record->comm.pid, record->comm.tid });
	case RECORD_SWITCH:
		return is_out ? NULL
			      : note_running(traces, record,
					     (struct thread_id){ record->id.pid, record->id.tid });
	case RECORD_SWITCH_CPU_WIDE:
		return is_out ? note_running(traces, record,
					     (struct thread_id){ record->other_thread.pid,
								 record->other_thread.tid })
			      : NULL;
	default:
		return NULL;
	}
}

struct error *traces_note_record(struct traces *traces, const struct item *item, bool *is_sound)
{
	struct sideband record;

	*is_sound = true;
	if (item->record.type == RECORD_AUXTRACE)
		return add_buffer(traces, item, is_sound);
	if (item->record.type == RECORD_TIME_CONV)
		*is_sound = spe_clock_decode(&item->record, &traces->clock);
	if (item->event && sideband_decode(&item->record, &item->event->attr, &record))
		return note_sideband(traces, &record, item->moment.time);
	return NULL;
}

struct error *traces_add_bytes(struct traces *traces, const struct chunk *chunk,
			       struct spill *spill)
{
	struct trace_buffer *buffer = vector_last(&traces->buffers);
	struct origin place = chunk->origin;

	if (place.fd < 0)
		TRY(spill_write(spill, chunk->bytes, chunk->size, &place.fd, &place.offset));
	if (!buffer->size) {
		buffer->fd = place.fd;
		buffer->offset = place.offset;
	}
	buffer->size += chunk->size;
	return NULL;
}

void traces_end_round(struct traces *traces, uint64_t time)
{
	while (traces->settled < traces->buffers.count)
		traces->buffers.items[traces->settled++].round_end = time;
}

/* A period runs on from one buffer of a ring into the next. */
static struct error *count_operations_before(struct traces *traces)
{
	CLEANUP(keys_deinit) struct keys rings = { 0 };
	AUTO_VECTOR(uint64_t) counts = { 0 };

	vector_for_each(buffer, &traces->buffers) {
		uint64_t count;
		uint32_t ring;

		TRY(keys_intern(&rings, &buffer->ring, sizeof(buffer->ring), &ring));
		while (ring >= counts.count)
			TRY(vector_push(&counts, 0));
		TRY(trace_count_operations(buffer, &count));
		buffer->operations_before = counts.items[ring];
		counts.items[ring] += count;
	}
	return NULL;
}

struct error *traces_prepare(struct traces *traces)
{
	/* The idle thread has no record of its own. */
	TRY(thread_log_add(&traces->by_tid, 0, 0, (struct thread_id){ 0, 0 }));
	thread_log_sort(&traces->by_cpu);
	thread_log_sort(&traces->by_tid);
	return traces->synthesis->request.period > 1 ? count_operations_before(traces) : NULL;
}

void traces_deinit(struct traces *traces)
{
	vector_deinit(&traces->by_cpu);
	vector_deinit(&traces->by_tid);
	vector_deinit(&traces->buffers);
}

static int compare_position(const void *position, const void *buffer)
{
	return COMPARE(*(const uint64_t *)position,
		       ((const struct trace_buffer *)buffer)->position);
}

const struct trace_buffer *traces_find(const struct traces *traces, uint64_t position)
{
	return bsearch(&position, traces->buffers.items, traces->buffers.count,
		       sizeof(*traces->buffers.items), compare_position);
}

struct trace_tally traces_tally(const struct traces *traces)
{
	struct trace_tally sum = traces->tally;

	vector_for_each(buffer, &traces->buffers) {
		sum.operations += buffer->tally.operations;
		sum.samples += buffer->tally.samples;
		sum.without_thread += buffer->tally.without_thread;
		sum.damage.bad_bytes += buffer->tally.damage.bad_bytes;
		sum.damage.dropped_records += buffer->tally.damage.dropped_records;
	}
	return sum;
}
