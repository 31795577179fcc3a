#include "pipeline/trace_samples.h"

static void begin_event(struct trace_sampler *sampler, enum spe_event event)
{
	static const uint8_t no_bytes[RECORD_HEADER_SIZE];

	sampler->item.record = (struct record){ no_bytes, RECORD_SAMPLE, .size = sizeof(no_bytes) };
	sampler->item.event = sampler->traces->synthesis->events[event];
	sampler->sample.period = sampler->traces->synthesis->request.period;
	sampler->sample.details = &sampler->details;
}

static inline struct error *deliver(struct trace_sampler *sampler, const struct traced *traced,
				    enum spe_event event)
{
	const struct spe_request *request = &sampler->traces->synthesis->request;
	const struct spe_operation *operation = &traced->operation;
	struct sample_details *details = &sampler->details;
	struct sample *sample = &sampler->sample;

	sampler->item.record.misc = traced_cpumode(traced);
	sampler->item.moment = traced->moment;
	sample->id = traced_id(traced, sampler->traces->has_times);
	sample->ip = operation->pc;
	sample->address = spe_sample_address(operation, event);
	details->weight = operation->latency;
	details->data_source = traced->data_source;
	details->physical_address = operation->physical_address;
	details->operation = operation;
	if (unlikely(request->branch_entries))
		details->branches = spe_branch_stack(request, operation, sampler->branch_words);
	return sampler->consumer->sample(sampler->consumer->context, sampler->worker,
					 &sampler->item, sample);
}

struct error *trace_sampler_deliver(struct trace_sampler *sampler, const struct traced *traced)
{
	for (uint32_t events = traced->events; events; events &= events - 1) {
		const enum spe_event event = (enum spe_event)__builtin_ctz(events);

		begin_event(sampler, event);
		TRY(deliver(sampler, traced, event));
	}
	return NULL;
}

/*
 * Event by event, since consumers are quickest at a run of like samples. Picking each event's
 * operations first takes no branch, where the CPU would guess wrong at every other one.
 */
static struct error *deliver_block(struct trace_sampler *sampler, const struct traced *block,
				   size_t count)
{
	uint32_t events = 0;

	for (size_t i = 0; i < count; i++)
		events |= block[i].events;
	for (; events; events &= events - 1) {
		const enum spe_event event = (enum spe_event)__builtin_ctz(events);
		uint8_t picks[TRACED_BLOCK_SIZE];
		size_t picked = 0;

		for (size_t i = 0; i < count; i++) {
			picks[picked] = (uint8_t)i;
			picked += block[i].events >> event & 1;
		}
		begin_event(sampler, event);
		for (size_t i = 0; i < picked; i++)
			TRY(deliver(sampler, &block[picks[i]], event));
	}
	return NULL;
}

struct error *trace_sampler_deliver_buffer(struct trace_sampler *sampler,
					   struct trace_buffer *buffer)
{
	CLEANUP(trace_reader_rest) struct trace_reader reader;
	const struct consumer *consumer = sampler->consumer;
	struct traced_block block;

	block.synthesis = sampler->traces->synthesis;
	block.has_times = sampler->traces->has_times;
	trace_reader_init(&reader, sampler->traces, buffer);
	do {
		TRY(trace_reader_read(&reader, block.items, TRACED_BLOCK_SIZE, &block.count));
		TRY(consumer->operations
			    ? consumer->operations(consumer->context, sampler->worker, &block)
			    : deliver_block(sampler, block.items, block.count));
	} while (block.count == TRACED_BLOCK_SIZE);
	return NULL;
}
