#include "records/events.h"

#include "base/hash.h"

struct error *events_add(struct events *events, const struct attr *attr, struct event **event)
{
	const uint32_t index = (uint32_t)events->count;

	if (index == MAX_EVENTS)
		return error_create("there are more events than the limit of %d", MAX_EVENTS);
	TRY(allocated(*event = arena_alloc(&events->arena, sizeof(**event))));
	**event = (struct event){ .attr = *attr, .index = index, .scale = 1, .leader = index };
	return vector_push(events, *event);
}

struct error *events_add_id(struct events *events, struct event *event, uint64_t id)
{
	TRY(vector_push(&event->ids, id));
	if (events_find_id(events, id))
		return NULL;
	TRY(vector_push(&events->ids, (struct event_id){ id, event->index }));
	return index_add(&events->by_id, hash_word(id), events->ids.count - 1);
}

struct event *events_find_id(const struct events *events, uint64_t id)
{
	struct probe probe = index_probe(&events->by_id, hash_word(id));

	for (uint32_t i; probe_next(&probe, &i);)
		if (events->ids.items[i].id == id)
			return events->items[events->ids.items[i].event];
	return NULL;
}

void events_deinit(struct events *events)
{
	vector_for_each(event, events)
		vector_deinit(&(*event)->ids);
	vector_deinit(events);
	vector_deinit(&events->ids);
	index_deinit(&events->by_id);
	arena_deinit(&events->arena);
}
