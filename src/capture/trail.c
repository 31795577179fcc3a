#include "capture/trail.h"

#include "capture/tracee_memory.h"

enum {
	/* These bound the time for which a thread is held, where wanted branches are rare. */
	MOST_STOPS = 512,
	MOST_STEPS = 2048,

	LEG_CODE_SIZE = 16 * KIB,
	FETCH_SIZE = 256,
	PRIVILEGE_USER = 1,
};

static const struct {
	enum branch_type type;
	uint64_t filters; /* that select it, besides "any" */
} kinds[] = {
	[X86_JUMP] = { BRANCH_UNCONDITIONAL, 0 },
	[X86_CALL] = { BRANCH_CALL, PERF_SAMPLE_BRANCH_ANY_CALL | PERF_SAMPLE_BRANCH_CALL },
	[X86_CONDITIONAL] = { BRANCH_CONDITIONAL, PERF_SAMPLE_BRANCH_COND },
	[X86_INDIRECT_JUMP] = { BRANCH_INDIRECT, PERF_SAMPLE_BRANCH_IND_JUMP },
	[X86_INDIRECT_CALL] = { BRANCH_INDIRECT_CALL,
				PERF_SAMPLE_BRANCH_ANY_CALL | PERF_SAMPLE_BRANCH_IND_CALL },
	[X86_RETURN] = { BRANCH_RETURN, PERF_SAMPLE_BRANCH_ANY_RETURN },
};

struct hop {
	enum x86_flow flow;
	uint64_t from, to;
};

/* What the thread is expected to do between two stops. */
struct leg {
	uint64_t start, end;
	bool may_stay; /* a step can end where it began */
	struct hop hops[TRAIL_DEPTH];
	size_t hop_count;

	/* The memory that this was read from: the runs of code between the hops, and a pointer. */
	struct iovec sources[TRAIL_DEPTH + 2];
	size_t source_count;
	uint8_t bytes[LEG_CODE_SIZE];
	size_t size;
};

struct follower {
	struct trail *trail;
	struct tracee *tracee;
	const struct zydis *zydis;
	uint64_t filter;

	/* Code that was read during this stop. */
	uint64_t window_start;
	size_t window_size;
	uint8_t window[FETCH_SIZE];
};

static struct x86_instruction decode_at(struct follower *follower, uint64_t address)
{
	const struct tracee *tracee = follower->tracee;
	uint64_t offset = address - follower->window_start;

	if (offset >= follower->window_size ||
	    follower->window_size - offset < X86_LONGEST_INSTRUCTION) {
		follower->window_start = address;
		follower->window_size = tracee_read(tracee, address, follower->window, FETCH_SIZE);
		offset = 0;
	}
	return x86_decode(follower->zydis, x86_word_size(&tracee->registers),
			  follower->window + offset, follower->window_size - offset, address);
}

static void add_source(struct leg *leg, uint64_t address, const void *bytes, size_t size)
{
	struct iovec *last = leg->source_count ? &leg->sources[leg->source_count - 1] : NULL;

	if (last && (uintptr_t)last->iov_base + last->iov_len == address)
		last->iov_len += size;
	else
		leg->sources[leg->source_count++] = tracee_piece(address, size);
	memcpy(leg->bytes + leg->size, bytes, size);
	leg->size += size;
}

/* For the instruction that was decoded last. */
static void pass(const struct follower *follower, struct leg *leg,
		 const struct x86_instruction *instruction, bool is_taken, uint64_t next)
{
	const uint64_t address = instruction->address;

	add_source(leg, address, follower->window + (address - follower->window_start),
		   instruction->next - address);
	if (is_taken)
		leg->hops[leg->hop_count++] = (struct hop){ instruction->flow, address, next };
	leg->end = next;
}

/* A breakpoint fires on the first visit, so a circle of jumps is cut where it was entered. */
static bool cut_circle(struct leg *leg)
{
	if (leg->end == leg->start)
		return true;
	for (size_t i = 0; i < leg->hop_count; i++) {
		if (leg->hops[i].from == leg->end) {
			leg->hop_count = i;
			return true;
		}
	}
	return false;
}

static void look_ahead(struct follower *follower, struct leg *leg)
{
	const size_t room = TRAIL_DEPTH - follower->trail->count;

	while (!cut_circle(leg) && leg->size + X86_LONGEST_INSTRUCTION <= LEG_CODE_SIZE) {
		const struct x86_instruction next = decode_at(follower, leg->end);
		const bool is_taken = next.flow != X86_STRAIGHT;

		if (next.flow > X86_CALL || (is_taken && leg->hop_count == room))
			return;
		pass(follower, leg, &next, is_taken, next.target);
	}
}

/* Code that lies before a circle, or is very long, can lead to the end before its last hop does. */
static bool reaches_end_early(const struct leg *leg)
{
	for (size_t i = 0; i < leg->hop_count; i++) {
		const uint64_t run_start = i ? leg->hops[i - 1].to : leg->start + 1;

		if (run_start <= leg->end && leg->end <= leg->hops[i].from)
			return true;
	}
	return false;
}

static bool plan(struct follower *follower, struct leg *leg)
{
	const struct tracee *tracee = follower->tracee;
	const struct x86_instruction first = decode_at(follower, tracee->registers.ip);

	if (first.flow == X86_OPAQUE || tracee_is_in_restartable_sequence(tracee))
		return false;

	const struct x86_outcome outcome = x86_resolve(&first, &tracee->registers);
	uint64_t next = outcome.address;

	if (outcome.is_in_memory && !tracee_read_word(tracee, outcome.address, &next))
		return false;
	leg->start = first.address;
	leg->may_stay = first.repeats;
	leg->hop_count = leg->source_count = leg->size = 0;
	pass(follower, leg, &first, outcome.is_taken, next);
	/* Another thread may change such a pointer, so it is checked before this one could. */
	if (outcome.is_in_memory && first.flow != X86_RETURN)
		add_source(leg, outcome.address, &next, x86_word_size(&tracee->registers));
	else if (!tracee->needs_steps)
		look_ahead(follower, leg);
	return !reaches_end_early(leg);
}

static bool travel(struct tracee *tracee, const struct leg *leg)
{
	uint8_t bytes[LEG_CODE_SIZE];

	if (tracee->needs_steps)
		return tracee_step(tracee) &&
		       (tracee->registers.ip == leg->end ||
			(leg->may_stay && tracee->registers.ip == leg->start));
	return tracee_run_to(tracee, leg->end) &&
	       tracee_gather(tracee, leg->sources, leg->source_count, bytes, leg->size) ==
		       leg->size &&
	       memcmp(bytes, leg->bytes, leg->size) == 0;
}

static void keep(const struct follower *follower, const struct leg *leg)
{
	struct trail *trail = follower->trail;

	trail->registers = follower->tracee->registers;
	for (const struct hop *hop = leg->hops; hop < leg->hops + leg->hop_count; hop++) {
		struct branch branch = branch_make(hop->from, hop->to);

		branch.type = (uint8_t)kinds[hop->flow].type;
		branch.privilege =
			follower->filter & PERF_SAMPLE_BRANCH_PRIV_SAVE ? PRIVILEGE_USER : 0;
		if (follower->filter & (PERF_SAMPLE_BRANCH_ANY | kinds[hop->flow].filters))
			trail->branches[trail->count++] = branch;
	}
}

static bool has_no_frame(struct follower *follower)
{
	const struct trail *trail = follower->trail;
	const struct branch *last = trail->count ? &trail->branches[trail->count - 1] : NULL;

	if (last && last->to == trail->registers.ip &&
	    (last->type == BRANCH_CALL || last->type == BRANCH_INDIRECT_CALL))
		return true;
	return decode_at(follower, trail->registers.ip).flow == X86_RETURN;
}

void trail_follow(struct trail *trail, struct tracee *tracee, const struct zydis *zydis,
		  uint64_t filter)
{
	struct follower follower = { trail, tracee, zydis, filter, .window_size = 0 };
	struct leg leg;

	*trail = (struct trail){ .registers = tracee->registers };
	for (int stops = tracee->needs_steps ? MOST_STEPS : MOST_STOPS;
	     stops && trail->count < TRAIL_DEPTH && plan(&follower, &leg); stops--) {
		if (!travel(tracee, &leg))
			return;
		keep(&follower, &leg);
		follower.window_size = 0;
	}
	trail->is_thread_at_end = true;
	trail->has_no_frame = has_no_frame(&follower);
}
