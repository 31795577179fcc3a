#include "machine/present.h"

#include "base/hash.h"

struct move {
	struct machine machine; /* the new one */
	struct space_copier copier;
};

static void move_deinit(struct move *move)
{
	machine_deinit(&move->machine);
	space_copier_deinit(&move->copier);
}

static struct error *copy_space(struct move *move, const struct space_history *history,
				struct space_history *copy)
{
	if (!history->count)
		return NULL;

	struct space_change last = *vector_last(history);

	last.since = 0;
	TRY(spaces_copy(&move->copier, &last.space));
	return vector_push(copy, last);
}

static struct error *copy_name(struct move *move, const struct task *task, struct task *copy)
{
	if (!task->names.count)
		return NULL;

	struct name_change last = *vector_last(&task->names);

	last.since = (struct moment){ 0 };
	if (last.comm)
		TRY(strings_intern(&move->machine.comms, last.comm, strlen(last.comm), &last.comm));
	return vector_push(&copy->names, last);
}

static struct error *copy_task(struct move *move, const struct task *task)
{
	struct machine *machine = &move->machine;

	TRY(vector_push(&machine->tasks, (struct task){ .id = task->id }));
	TRY(index_add(&machine->tasks_by_id, hash_word(task->id), machine->tasks.count - 1));

	struct task *copy = vector_last(&machine->tasks);

	TRY(copy_name(move, task, copy));
	TRY(copy_space(move, &task->user, &copy->user));
	return copy_space(move, &task->guest_kernel, &copy->guest_kernel);
}

struct error *machine_keep_present(struct machine *machine, struct task_test test)
{
	CLEANUP(move_deinit)
	struct move move = { .copier = { &machine->spaces, &move.machine.spaces } };
	const struct machine past = *machine;

	/* The first task, which is the idle one, is in every machine from the start. */
	TRY(machine_init(&move.machine, machine->objects, machine->features));
	for (size_t i = 1; i < machine->tasks.count; i++)
		if (test.keeps(test.context, machine->tasks.items[i].id))
			TRY(copy_task(&move, &machine->tasks.items[i]));
	TRY(copy_space(&move, &machine->kernel, &move.machine.kernel));
	move.machine.kernel_object = machine->kernel_object;
	move.machine.time = machine->time;
	move.machine.changes = machine->changes + 1;
	*machine = move.machine;
	move.machine = past;
	return NULL;
}

void machine_mark_objects(const struct machine *machine, bool *marks)
{
	vector_for_each(mapping, &machine->spaces.mappings)
		if (mapping->object)
			marks[object_index(mapping->object)] = true;
	if (machine->kernel_object)
		marks[object_index(machine->kernel_object)] = true;
}

struct error *machine_follow_again(struct machine *machine, struct object *dump)
{
	const uint32_t pid = object_owner(dump);
	const struct moment now = { machine->time, UINT64_MAX };
	uint64_t next;

	if (machine_scene(machine, pid, pid, now).user_space == EMPTY_SPACE)
		return NULL;
	spaces_seal(&machine->spaces);
	machine->jit.dumps.count = 0;
	TRY(jit_follow(machine, &(struct sideband){ .mmap.pid = pid }, dump));
	return machine_advance(machine, UINT64_MAX, &next);
}
