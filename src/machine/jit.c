#include "machine/jit.h"

#include "machine/machine.h"
#include "object/jitdump.h"

/* What to add to the dump's times to get the recording's. */
struct clock_shift {
	uint64_t nanoseconds; /* wraps around */
	bool is_known;
};

/* Without `record -k mono`, the announcement is the one event that both clocks have timed. */
static struct clock_shift compare_clocks(const struct features *features,
					 const struct code_log *log, uint64_t announced)
{
	if (log->counts_ticks)
		return (struct clock_shift){ 0, false };
	if (features_have(features, FEATURE_CLOCK_DATA) &&
	    features->clock.clockid == CLOCK_MONOTONIC)
		return (struct clock_shift){ 0, true };
	return (struct clock_shift){ announced ? announced - log->opened : 0, announced != 0 };
}

static FALLIBLE postpone(struct machine *machine, uint32_t pid, struct mapping mapping,
			 uint64_t time)
{
	struct jit_change *change = arena_alloc(&machine->jit.arena, sizeof(*change));

	TRY(allocated(change));
	*change = (struct jit_change){ pid, mapping };
	return heap_push(&machine->jit.changes,
			 (struct heap_entry){ time, machine->jit.queued++, change });
}

static bool is_vacant(const struct spaces *spaces, uint32_t space, const struct mapping *mapping)
{
	const struct extent there = spaces_find(spaces, space, mapping->start);

	return !there.mapping && there.end >= mapping->end;
}

/* The first code at an address is there from the start, so no error of the clocks can hide it. */
struct error *jit_follow(struct machine *machine, const struct sideband *record,
			 struct object *dump)
{
	if (id_set_contains(&machine->jit.dumps, object_index(dump)))
		return NULL;
	TRY(id_set_add(&machine->jit.dumps, object_index(dump)));

	const struct code_log *log = object_code_log(dump);
	const struct clock_shift shift = compare_clocks(machine->features, log, record->id.time);
	CLEANUP(spaces_deinit) struct spaces used = { 0 };
	uint32_t ever_used = EMPTY_SPACE;
	uint64_t time = machine->time;

	vector_for_each(code, log) {
		const struct mapping mapping = { code->address, code->address + code->size,
						 code->address - code->offset, .object = dump };
		const bool is_first = is_vacant(&used, ever_used, &mapping);

		if (!log->counts_ticks && (int64_t)(code->time + shift.nanoseconds) > (int64_t)time)
			time = code->time + shift.nanoseconds;
		if (!is_first && !shift.is_known)
			object_doubt_code_times(dump);
		TRY(spaces_map(&used, &ever_used, mapping));
		TRY(postpone(machine, record->mmap.pid, mapping, is_first ? machine->time : time));
	}
	return NULL;
}

void jit_replay_deinit(struct jit_replay *jit)
{
	id_set_deinit(&jit->dumps);
	vector_deinit(&jit->changes);
	arena_deinit(&jit->arena);
}
