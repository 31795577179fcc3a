/* A bare SPE buffer, as tools other than perf save it, dressed up as a recording. */
#include "perfdata/reading.h"

#include "spe/metadata.h"
#include "spe/operation.h"

#define PROBE_SIZE (64 * KIB)

enum {
	PMU_TYPE = PERF_TYPE_MAX,
	MOST_STRAY_BYTES = 64, /* a buffer may start inside a record */
};

/* Version 1, since nothing is known of the CPU. */
static const struct {
	struct perf_event_header header;
	uint64_t kind, pmu_type, has_cpu_buffers;
} info = { { RECORD_AUXTRACE_INFO, 0, sizeof(info) }, AUXTRACE_TYPE_ARM_SPE, PMU_TYPE, false };

static const struct {
	struct perf_event_header header;
	uint64_t size, offset, reference;
	uint32_t ring, tid, cpu, unused;
} buffer = { { RECORD_AUXTRACE, 0, sizeof(buffer) }, .tid = NO_ID, .cpu = NO_ID };

/* Any bytes hold a sound record now and then, but far more bad bytes than that. */
static bool looks_like_spe(struct cursor start)
{
	struct spe_decoder decoder = { 0 };
	struct spe_operation operation;
	uint64_t operations = 0;

	while (spe_decode(&decoder, &start, true, &operation))
		operations++;
	return operations && decoder.damage.bad_bytes <= MOST_STRAY_BYTES + operations;
}

static struct error *read_first_chunk(struct source *source, struct chunk *chunk)
{
	*chunk = (struct chunk){ (const uint8_t *)&buffer, sizeof(buffer),
				 .origin = { source->name, .fd = -1 } };
	source->next = read_chunk;
	return NULL;
}

struct error *read_raw_spe(struct recording *recording, bool *is_spe)
{
	const struct attr attr = { .type = PMU_TYPE,
				   .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID };
	struct stream *stream = &recording->streams.items[0];
	struct event *event;

	TRY(stream_fill(stream, PROBE_SIZE));
	*is_spe = looks_like_spe(cursor_over(stream_window(stream),
					     MIN(stream_available(stream), PROBE_SIZE), false));
	if (!*is_spe)
		return NULL;
	TRY(events_add(&recording->events, &attr, &event));
	event->name = "arm_spe";
	recording->trace_info = record_at((const uint8_t *)&info, false);
	recording->source.next = read_first_chunk;
	recording->payload = UINT64_MAX;
	recording->payload_is_trace = recording->is_unfinished = true;
	return NULL;
}
