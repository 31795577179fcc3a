#include "pipeline/sequencer.h"

#include "pipeline/trace_reader.h"
#include "records/features_decode.h"

#define DEFAULT_BATCH_SIZE (128 * KIB)

struct change {
	struct item item;
	uint8_t bytes[];
};

void damage_note(struct damage *damage, uint64_t position, struct error *error)
{
	if (damage->error && damage->position <= position) {
		error_destroy(error);
		return;
	}
	error_destroy(damage->error);
	*damage = (struct damage){ error, position };
}

void damage_note_short_record(struct damage *damage, const struct item *item)
{
	if (damage->error && damage->position <= item->moment.position)
		return;

	const char *type = record_type_name(item->record.type);

	damage_note(damage, item->moment.position,
		    origin_blame(item->origin,
				 error_create("a %s record of %u bytes is too short for its fields",
					      type ? type : "kernel", item->record.size)));
}

void sequencer_init(struct sequencer *sequencer, struct source *source,
		    const struct consumer *consumer, const struct pipeline_options *options,
		    struct tally *tally)
{
	const uint32_t lbr_depth =
		options->stitches_lbr ? features_branch_depth(source->features) : 0;
	const bool amends =
		!consumer->wants_raw_samples && (lbr_depth || amender_is_needed(source->events));
	const bool has_times = source->events->items[0]->attr.sample_id_all &&
			       source->events->sample_types & PERF_SAMPLE_TIME;

	*sequencer = (struct sequencer){
		.source = source,
		.timeline = { source->events, source->swapped, has_times },
		.tally = tally,
		.next_jit_change = UINT64_MAX,
		.batch_size = options->batch_size ? options->batch_size : DEFAULT_BATCH_SIZE,
		.merges = consumer->is_ordered || amends,
		.amends = amends,
		.amender = { .events = source->events, .stitcher.depth = lbr_depth },
		.traces = { options->spe, has_times, SPE_CLOCK_OF_TICKS },
		.samples_traces = options->spe && !consumer->wants_raw_samples,
	};
	source->yields_traces = options->spe;
}

void sequencer_deinit(struct sequencer *sequencer)
{
	vector_for_each(entry, &sequencer->changes)
		free(entry->item);
	vector_for_each(entry, &sequencer->runs)
		run_destroy(entry->item);
	vector_deinit(&sequencer->changes);
	vector_deinit(&sequencer->runs);
	amender_deinit(&sequencer->amender);
	traces_deinit(&sequencer->traces);
	spill_deinit(&sequencer->spill);
	error_destroy(sequencer->damage.error);
}

static struct error *queue_change(struct sequencer *sequencer, const struct item *item)
{
	AUTO_FREE struct change *change = malloc(sizeof(*change) + item->record.size);

	TRY(allocated(change));
	change->item = *item;
	change->item.record.bytes = memcpy(change->bytes, item->record.bytes, item->record.size);
	TRY(heap_push(&sequencer->changes,
		      (struct heap_entry){ item->moment.time, item->moment.position, change }));
	change = NULL;
	return NULL;
}

static void count_loss(struct tally *tally, const struct item *item)
{
	/* Samples that a BPF filter dropped on purpose are flagged. */
	const uint16_t filtered = 1 << 15;
	struct sideband record;

	if (!sideband_decode(&item->record, &item->event->attr, &record))
		return;
	if (record.type == RECORD_LOST)
		tally->lost_records += record.lost.count;
	else if (!(record.misc & filtered))
		tally->lost_samples += record.lost.count;
}

static struct error *note_record(struct sequencer *sequencer, const struct item *item)
{
	const uint32_t type = item->record.type;
	bool is_sound = true;

	if (sequencer->traces.synthesis)
		TRY(traces_note_record(&sequencer->traces, item, &is_sound));
	if (!is_sound)
		damage_note_short_record(&sequencer->damage, item);
	if (record_type_name(type))
		sequencer->tally->records[type]++;
	else
		sequencer->tally->unknown_records++;
	if (type == RECORD_LOST || type == RECORD_LOST_SAMPLES)
		count_loss(sequencer->tally, item);
	sequencer->waiting_build_ids += type == RECORD_BUILD_ID;
	if (machine_cares_for(type) || type == RECORD_BUILD_ID)
		return queue_change(sequencer, item);
	return NULL;
}

static struct error *queue_run(struct sequencer *sequencer, const struct run *scanned,
			       const uint8_t *bytes, uint64_t key)
{
	AUTO(run) *run = malloc(sizeof(*run));

	TRY(allocated(run));
	*run = *scanned;
	TRY(spill_keep(&sequencer->spill, run, bytes));
	TRY(heap_push(&sequencer->runs, (struct heap_entry){ key, run->position, run }));
	run = NULL;
	return NULL;
}

static void end_round(struct sequencer *sequencer)
{
	traces_end_round(&sequencer->traces, sequencer->newest);
	if (!sequencer->timeline.has_times)
		return;
	if (sequencer->newest_at_mark)
		sequencer->floor = MAX(sequencer->floor, sequencer->newest_at_mark + 1);
	sequencer->newest_at_mark = MIN(sequencer->newest, UINT64_MAX - 2);
}

/* Takes one run off the front of the chunk. For the merge, a run ends where time steps back. */
static struct error *scan_run(struct sequencer *sequencer, struct chunk *chunk)
{
	struct run run = { .origin = chunk->origin,
			   .position = sequencer->position,
			   .floor = sequencer->floor };
	const size_t limit = MIN(chunk->size, sequencer->batch_size);
	uint64_t first = 0, last = 0;
	bool ends_round = false;

	do {
		struct item item;

		item_at(&sequencer->timeline, &run, chunk->bytes, run.size, &item);
		if (run.size && sequencer->merges && item.moment.time < last)
			break;
		if (!run.size)
			first = item.moment.time;
		last = MAX(last, item.moment.time);
		run.size += item.record.size;
		if (likely(item.record.type == RECORD_SAMPLE)) {
			sequencer->tally->records[RECORD_SAMPLE]++;
			sequencer->tally->orphans += !item.event;
		} else {
			ends_round = item.record.type == RECORD_FINISHED_ROUND;
			TRY(note_record(sequencer, &item));
		}
	} while (run.size < limit && !ends_round);
	TRY(queue_run(sequencer, &run, chunk->bytes, sequencer->merges ? first : last));
	sequencer->position += run.size;
	sequencer->newest = MAX(sequencer->newest, last);
	if (!sequencer->timeline.has_times)
		sequencer->floor = sequencer->position;
	if (ends_round)
		end_round(sequencer);
	*chunk = (struct chunk){ chunk->bytes + run.size, chunk->size - run.size,
				 origin_after(chunk->origin, run.size), false };
	return NULL;
}

/* A merge sees each buffer as the oldest run at first, and so finds out when it really starts. */
static struct error *queue_traces(struct sequencer *sequencer)
{
	traces_end_round(&sequencer->traces, sequencer->newest);
	TRY(traces_prepare(&sequencer->traces));
	vector_for_each(buffer, &sequencer->traces.buffers) {
		AUTO(run) *run = malloc(sizeof(*run));

		TRY(allocated(run));
		*run = (struct run){ .buffer = buffer };
		TRY(heap_push(&sequencer->runs, (struct heap_entry){ 0, buffer->position, run }));
		run = NULL;
	}
	return NULL;
}

struct error *sequencer_read(struct sequencer *sequencer)
{
	struct chunk chunk;
	struct error *error = sequencer->source->next(sequencer->source, &chunk);

	if (error == &error_no_memory)
		return error;
	if (error)
		damage_note(&sequencer->damage, sequencer->position, error);
	if (error || !chunk.size) {
		sequencer->at_end = true;
		return sequencer->samples_traces ? queue_traces(sequencer) : NULL;
	}
	if (chunk.is_trace)
		return traces_add_bytes(&sequencer->traces, &chunk, &sequencer->spill);
	while (chunk.size)
		TRY(scan_run(sequencer, &chunk));
	return NULL;
}

static bool is_due(const struct sequencer *sequencer, const struct heap *heap)
{
	return heap->count && (sequencer->at_end || heap->items[0].major < sequencer->floor);
}

static uint64_t horizon(const struct sequencer *sequencer)
{
	return sequencer->at_end ? UINT64_MAX : sequencer->floor;
}

bool sequencer_has_changes(const struct sequencer *sequencer)
{
	return is_due(sequencer, &sequencer->changes) ||
	       sequencer->next_jit_change < horizon(sequencer);
}

static struct error *apply_change(struct sequencer *sequencer, struct machine *machine,
				  const struct item *item)
{
	struct cursor bytes =
		cursor_over(item->record.bytes, item->record.size, item->record.swapped);
	struct file_identity identity;
	struct sideband record;
	struct slice path;

	sequencer->waiting_build_ids -= item->record.type == RECORD_BUILD_ID;
	if (item->event && sideband_decode(&item->record, &item->event->attr, &record))
		return machine_apply(machine, &record, item->moment);
	if (!item->event && file_identity_decode(&bytes, &identity, &path))
		return path_ids_add_record(&machine->path_ids, &identity, path);
	damage_note_short_record(&sequencer->damage, item);
	return NULL;
}

struct error *sequencer_apply_changes(struct sequencer *sequencer, struct machine *machine)
{
	while (is_due(sequencer, &sequencer->changes)) {
		AUTO_FREE struct change *change = heap_pop(&sequencer->changes);

		TRY(apply_change(sequencer, machine, &change->item));
	}
	return machine_advance(machine, horizon(sequencer), &sequencer->next_jit_change);
}

bool sequencer_has_batch(const struct sequencer *sequencer)
{
	/* Any buffer still to come may hold operations from before the oldest run. */
	if (sequencer->merges && sequencer->traces.synthesis && !sequencer->at_end)
		return false;
	return is_due(sequencer, &sequencer->runs);
}

static struct run *pop_run(struct sequencer *sequencer)
{
	struct run *run = heap_pop(&sequencer->runs);

	spill_release(&sequencer->spill, run);
	return run;
}

/* Moves the next operation of the oldest run, which is a buffer, to the batch. */
static struct error *merge_operation(struct sequencer *sequencer, struct batch *batch)
{
	struct run *run = sequencer->runs.items[0].item;
	const bool is_new = !run->merge;
	size_t count;

	if (is_new) {
		TRY(allocated(run->merge = malloc(sizeof(*run->merge))));
		trace_reader_init(&run->merge->reader, &sequencer->traces, run->buffer);
	} else {
		TRY(vector_push(&batch->entries,
				(struct entry){ .at = batch->bytes.length, .is_traced = true }));
		text_add_bytes(&batch->bytes, &run->merge->next, sizeof(run->merge->next));
		TRY(text_status(&batch->bytes));
	}
	TRY(trace_reader_read(&run->merge->reader, &run->merge->next, 1, &count));
	if (is_new) /* its turn may be far off */
		trace_reader_rest(&run->merge->reader);
	if (count)
		heap_update_least(&sequencer->runs, run->merge->next.moment.time,
				  run->merge->next.moment.position);
	else
		run_destroy(pop_run(sequencer));
	return NULL;
}

/* Moves records from the oldest run to the batch, for as long as it stays the oldest. */
static struct error *merge_from_oldest(struct sequencer *sequencer, struct batch *batch)
{
	struct heap *runs = &sequencer->runs;
	struct run *run = runs->items[0].item;
	struct entry *entry;
	struct item item;

	if (run->buffer)
		return merge_operation(sequencer, batch);
	if (!run->bytes) {
		TRY(allocated(run->bytes = malloc(run->size)));
		TRY(run_read(run, sequencer->timeline.swapped, run->bytes));
	}
	item_at(&sequencer->timeline, run, run->bytes, run->merged, &item);
	do {
		TRY(sequencer->amends ? amender_add(&sequencer->amender, &item, batch)
				      : batch_add(batch, &item, &entry));
		run->merged += item.record.size;
		if (run->merged == run->size) {
			run_destroy(pop_run(sequencer));
			break;
		}
		item_at(&sequencer->timeline, run, run->bytes, run->merged, &item);
		heap_update_least(runs, item.moment.time, item.moment.position);
	} while (runs->items[0].item == run && is_due(sequencer, runs) &&
		 batch->bytes.length < sequencer->batch_size);
	return NULL;
}

struct error *sequencer_fill_batch(struct sequencer *sequencer, struct batch *batch)
{
	if (!sequencer->merges) {
		batch->run = pop_run(sequencer);
		return NULL;
	}
	while (sequencer_has_batch(sequencer) && batch->bytes.length < sequencer->batch_size)
		TRY(merge_from_oldest(sequencer, batch));
	return NULL;
}

struct error *sequencer_finish(struct sequencer *sequencer, struct batch *batch)
{
	return amender_finish(&sequencer->amender, batch);
}
