#include "pipeline/wall.h"

static bool has_waits(const struct events *events)
{
	vector_for_each(event, events)
		if ((*event)->state != STATE_RUNNING)
			return true;
	return false;
}

/* The first event of running time that is a clock, or else the first at all, or null. */
static struct event *find_running(const struct events *events)
{
	struct event *first = NULL;

	vector_for_each(event, events) {
		if ((*event)->state != STATE_RUNNING || attr_is_dummy(&(*event)->attr))
			continue;
		if (attr_is_clock(&(*event)->attr))
			return *event;
		first = first ? first : *event;
	}
	return first;
}

static struct error *no_clock(const struct event *running)
{
	return error_set_hint(running ? error_create("its running time is in %s, which does not "
						     "convert to nanoseconds",
						     running->name)
				      : error_create("it holds no running time"),
			      "add -e cpu-clock to 'record --off-cpu'; without --wall, the waits "
			      "are the event " BLOCKED_EVENT);
}

struct error *wall_init(struct wall *wall, struct events *events, const struct notices *notices)
{
	struct event *clock = find_running(events);

	if (!has_waits(events))
		return error_set_hint(error_create("it holds no waits"), "record with --off-cpu");
	if (!clock || !attr_is_clock(&clock->attr))
		return no_clock(clock);
	TRY(allocated(wall->stand_ins = calloc(events->count, sizeof(*wall->stand_ins))));
	if (clock->attr.exclude_kernel || clock->attr.exclude_user)
		notice(notices, "the wall time lacks what ran in %s, which %s left out",
		       clock->attr.exclude_kernel ? "the kernel" : "user space", clock->name);
	clock->name = WALL_EVENT;
	vector_for_each(event, events) {
		struct event *stand_in = &wall->stand_ins[(*event)->index];

		if (*event != clock && !(*event)->state)
			continue;
		*stand_in = **event;
		stand_in->index = clock->index;
		stand_in->name = clock->name;
	}
	return NULL;
}

void wall_deinit(struct wall *wall)
{
	free(wall->stand_ins);
}

static struct error *pass_sample(void *context, uint32_t worker, const struct item *item,
				 const struct sample *sample)
{
	const struct wall *wall = context;
	struct item renamed = *item;

	renamed.event = &wall->stand_ins[item->event->index];
	/* What an idle CPU spends is no thread's time. */
	if (!renamed.event->name || sample->id.tid == 0)
		return NULL;
	return wall->next->sample(wall->next->context, worker, &renamed, sample);
}

static struct error *pass_record(void *context, uint32_t worker, const struct item *item,
				 const struct sideband *decoded)
{
	const struct consumer *next = ((const struct wall *)context)->next;

	return next->record(next->context, worker, item, decoded);
}

static struct error *pass_flush(void *context, uint32_t worker)
{
	const struct consumer *next = ((const struct wall *)context)->next;

	return next->flush(next->context, worker);
}

struct consumer wall_consumer(struct wall *wall, const struct consumer *next)
{
	struct consumer consumer = *next;

	wall->next = next;
	consumer.context = wall;
	consumer.sample = pass_sample;
	consumer.record = next->record ? pass_record : NULL;
	consumer.operations = NULL;
	consumer.trace = NULL;
	consumer.flush = next->flush ? pass_flush : NULL;
	return consumer;
}
