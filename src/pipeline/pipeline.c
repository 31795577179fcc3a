/* Shares out the sequencer's steps and the batches among equal threads. */
#include "pipeline/pipeline.h"

#include <pthread.h>

#include "base/threads.h"
#include "pipeline/worker.h"

struct pipeline {
	struct machine *machine;
	const struct consumer *consumer;
	const struct pipeline_options *options;
	struct sequencer sequencer; /* belongs to the thread that has set is_sequencing */
	size_t queue_limit;

	pthread_mutex_t lock; /* guards the rest */
	pthread_cond_t changed;
	struct batch *queue, **queue_end, *spares;
	size_t queued;
	uint64_t tickets, flushed;
	uint32_t busy; /* workers that are reading the machine */
	bool is_sequencing, is_changing_machine, has_ended;
	struct error *error;
	struct damage damage;
};

/* Evaluates a call with the lock released. */
#define UNLOCKED(pipeline, call)                         \
	({                                               \
		pthread_mutex_unlock(&(pipeline)->lock); \
		struct error *const outcome = (call);    \
		pthread_mutex_lock(&(pipeline)->lock);   \
		outcome;                                 \
	})

static void wait_for_change(struct pipeline *pipeline)
{
	pthread_cond_wait(&pipeline->changed, &pipeline->lock);
}

static struct error *change_machine(struct pipeline *pipeline)
{
	pipeline->is_changing_machine = true;
	while (pipeline->busy)
		wait_for_change(pipeline);

	struct error *error = UNLOCKED(
		pipeline, sequencer_apply_changes(&pipeline->sequencer, pipeline->machine));

	pipeline->is_changing_machine = false;
	return error;
}

static void recycle(struct pipeline *pipeline, struct batch *batch)
{
	run_destroy(TAKE(batch->run));
	batch->bytes.length = batch->entries.count = 0;
	batch->next = pipeline->spares;
	pipeline->spares = batch;
}

static struct error *queue_batch(struct pipeline *pipeline,
				 struct error *(*fill)(struct sequencer *, struct batch *))
{
	struct batch *batch = pipeline->spares ? pipeline->spares : calloc(1, sizeof(*batch));

	TRY(allocated(batch));
	pipeline->spares = TAKE(batch->next);

	struct error *error = UNLOCKED(pipeline, fill(&pipeline->sequencer, batch));

	batch->ticket = pipeline->tickets++;
	*pipeline->queue_end = batch;
	pipeline->queue_end = &batch->next;
	pipeline->queued++;
	return error;
}

static struct error *read_more(struct pipeline *pipeline)
{
	const struct source *source = pipeline->sequencer.source;

	if (pipeline->options->progress)
		pipeline->options->progress(source->bytes_read, source->bytes_total);
	return sequencer_read(&pipeline->sequencer);
}

static struct error *sequence(struct pipeline *pipeline)
{
	struct sequencer *sequencer = &pipeline->sequencer;

	if (sequencer_has_changes(sequencer))
		return change_machine(pipeline);
	if (sequencer_has_batch(sequencer))
		return queue_batch(pipeline, sequencer_fill_batch);
	if (!sequencer->at_end)
		return UNLOCKED(pipeline, read_more(pipeline));

	struct error *error = queue_batch(pipeline, sequencer_finish);

	pipeline->has_ended = true;
	return error;
}

static struct error *flush_in_turn(struct pipeline *pipeline, const struct worker *worker,
				   uint64_t ticket)
{
	const struct consumer *consumer = pipeline->consumer;

	while (pipeline->flushed != ticket && !pipeline->error)
		wait_for_change(pipeline);
	if (pipeline->error)
		return NULL;
	TRY(UNLOCKED(pipeline, consumer->flush(consumer->context, worker->number)));
	pipeline->flushed++;
	return NULL;
}

static struct error *work(struct pipeline *pipeline, struct worker *worker)
{
	struct batch *batch = pipeline->queue;
	const uint64_t ticket = batch->ticket;

	pipeline->queue = batch->next;
	if (!--pipeline->queued)
		pipeline->queue_end = &pipeline->queue;
	pipeline->busy++;

	struct error *error = UNLOCKED(pipeline, worker_process(worker, batch));

	pipeline->busy--;
	recycle(pipeline, batch);
	if (pipeline->is_changing_machine)
		pthread_cond_broadcast(&pipeline->changed);
	return error || !pipeline->consumer->flush ? error
						   : flush_in_turn(pipeline, worker, ticket);
}

/*
 * The sequencer is the one serial part, so it goes first while the queue has room. A lone thread
 * empties the queue first, lest what is ready wait while it blocks on a pipe.
 */
static bool should_sequence(const struct pipeline *pipeline)
{
	if (pipeline->is_sequencing || pipeline->has_ended)
		return false;
	/* A build id changes an object for all time, so the samples before it must be done with. */
	if (pipeline->options->workers == 1 ||
	    (pipeline->sequencer.waiting_build_ids && sequencer_has_changes(&pipeline->sequencer)))
		return !pipeline->queued;
	return pipeline->queued < pipeline->queue_limit;
}

static struct error *serve(void *context, uint32_t thread, size_t number)
{
	struct pipeline *pipeline = context;
	CLEANUP(worker_deinit)
	struct worker worker = { .number = (uint32_t)number,
				 .consumer = pipeline->consumer,
				 .timeline = pipeline->sequencer.timeline,
				 .sampler = { &pipeline->sequencer.traces, pipeline->consumer,
					      (uint32_t)number } };

	(void)thread;
	unwinder_init(&worker.unwinder, pipeline->machine);
	pthread_mutex_lock(&pipeline->lock);
	while (!pipeline->error && (!pipeline->has_ended || pipeline->queued)) {
		struct error *error;

		if (should_sequence(pipeline)) {
			pipeline->is_sequencing = true;
			error = sequence(pipeline);
			pipeline->is_sequencing = false;
		} else if (pipeline->queued && !pipeline->is_changing_machine) {
			error = work(pipeline, &worker);
		} else {
			wait_for_change(pipeline);
			continue;
		}
		if (pipeline->error)
			error_destroy(error);
		else
			pipeline->error = error;
		pthread_cond_broadcast(&pipeline->changed);
	}
	if (worker.damage.error)
		damage_note(&pipeline->damage, worker.damage.position, TAKE(worker.damage.error));
	if (!pipeline->error)
		pipeline->error = stack_tally_merge(&pipeline->sequencer.tally->stacks,
						    &worker.unwinder.tally);
	pthread_mutex_unlock(&pipeline->lock);
	return NULL;
}

static void destroy_batches(struct batch *list)
{
	while (list) {
		struct batch *batch = list;

		list = batch->next;
		batch_destroy(batch);
	}
}

static void pipeline_deinit(struct pipeline *pipeline)
{
	destroy_batches(pipeline->queue);
	destroy_batches(pipeline->spares);
	sequencer_deinit(&pipeline->sequencer);
	error_destroy(pipeline->damage.error);
	pthread_cond_destroy(&pipeline->changed);
	pthread_mutex_destroy(&pipeline->lock);
}

struct error *pipeline_run(struct source *source, struct machine *machine,
			   const struct consumer *consumer, const struct pipeline_options *options,
			   struct tally *tally)
{
	CLEANUP(pipeline_deinit)
	struct pipeline pipeline = {
		.machine = machine,
		.consumer = consumer,
		.options = options,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.changed = PTHREAD_COND_INITIALIZER,
		.queue_end = &pipeline.queue,
	};
	struct sequencer *sequencer = &pipeline.sequencer;

	*tally = (struct tally){ 0 };
	sequencer_init(sequencer, source, consumer, options, tally);
	/* Runs become batches a round at a time, and the queue has to bridge the next round. */
	pipeline.queue_limit = 2 * options->workers + (sequencer->merges ? 0 : 32);
	TRY(threads_for_each(options->workers, options->workers, serve, &pipeline));
	TRY(pipeline.error);
	if (sequencer->damage.error)
		damage_note(&pipeline.damage, sequencer->damage.position,
			    TAKE(sequencer->damage.error));
	tally->trace = traces_tally(&sequencer->traces);
	tally->records[RECORD_SAMPLE] += tally->trace.samples;
	tally->damage = TAKE(pipeline.damage.error);
	return NULL;
}

void tally_deinit(struct tally *tally)
{
	stack_tally_deinit(&tally->stacks);
	error_destroy(tally->damage);
}
