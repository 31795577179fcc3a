#include "profile/profile.h"

#include "profile/collector.h"

struct error *profile_create(const struct profile_query *query, const struct machine *machine,
			     size_t events, uint32_t workers, struct profile **result)
{
	AUTO(profile) *profile = malloc(sizeof(*profile));

	TRY(allocated(profile));
	*profile = (struct profile){ .machine = machine, .query = *query, .events = events };
	TRY(allocated(profile->totals = calloc(events, sizeof(struct cost))));
	TRY(allocated(profile->stacks = calloc(events, sizeof(*profile->stacks))));
	TRY(allocated(profile->hops = calloc(events, sizeof(*profile->hops))));
	TRY(allocated(profile->collectors = threads_allocate(workers, sizeof(struct collector))));
	for (; profile->workers < workers; profile->workers++)
		TRY(allocated(profile->collectors[profile->workers].totals = threads_allocate(
				      1, align_up(events * sizeof(struct cost), CACHE_LINE_SIZE))));
	*result = TAKE(profile);
	return NULL;
}

void profile_destroy(struct profile *profile)
{
	if (!profile)
		return;
	for (uint32_t i = 0; i < profile->workers; i++)
		collector_deinit(&profile->collectors[i]);
	free(profile->collectors);
	free(profile->totals);
	vector_deinit(&profile->contexts);
	vector_deinit(&profile->frames);
	free(profile->expansions);
	for (size_t event = 0; profile->stacks && event < profile->events; event++)
		vector_deinit(&profile->stacks[event]);
	free(profile->stacks);
	for (size_t event = 0; profile->hops && event < profile->events; event++)
		vector_deinit(&profile->hops[event]);
	free(profile->hops);
	arena_deinit(&profile->details);
	strings_deinit(&profile->stand_in_comms);
	free(profile);
}

static struct error *collect(void *context, uint32_t worker, const struct item *item,
			     const struct sample *sample)
{
	struct profile *profile = context;

	return collector_add(&profile->collectors[worker], profile, item, sample);
}

static struct error *collect_block(void *context, uint32_t worker, const struct traced_block *block)
{
	struct profile *profile = context;

	return collect_operations(&profile->collectors[worker], profile, block);
}

struct consumer profile_consumer(struct profile *profile)
{
	const bool is_plain = !(profile->query.needs & ~(uint32_t)OPERATION_NEEDS);

	return (struct consumer){ .context = profile,
				  .wants_stacks = profile->query.needs & NEEDS_CALLCHAIN,
				  .sample = collect,
				  .operations = is_plain ? collect_block : NULL };
}

/* A thread that was sampled before its name was recorded goes by that name. */
static struct error *name_thread(struct profile *profile, struct context *context)
{
	char unnamed[UNNAMED_COMM_SIZE];

	if (context->comm || !(profile->query.needs & NEEDS_COMM))
		return NULL;
	context->comm = machine_first_comm(profile->machine, context->tid);
	if (context->comm)
		return NULL;
	comm_or_tid(NULL, context->tid, unnamed);
	return strings_intern(&profile->stand_in_comms, unnamed, strlen(unnamed), &context->comm);
}

static struct error *merge_frames(struct profile *profile, const struct collector *collector,
				  struct keys *all, uint32_t *numbers)
{
	for (size_t i = 0; i < collector->frames.count; i++) {
		const struct frame *frame = &collector->frames.items[i];
		const struct {
			struct location at;
			uint32_t cpumode, is_return;
			struct step step;
		} key = { frame->at, frame->cpumode, frame->is_return, frame->step };
		const size_t size = sizeof(key) - (frame->step.role ? 0 : sizeof(key.step));

		TRY(keys_intern(all, &key, size, &numbers[i]));
		if (numbers[i] == profile->frames.count)
			TRY(vector_push(&profile->frames, *frame));
	}
	return NULL;
}

static struct error *add_context(struct profile *profile, const struct collector *collector,
				 size_t number)
{
	TRY(vector_push(&profile->contexts,
			*(struct context *)keys_at(&collector->contexts, number)));
	return name_thread(profile, vector_last(&profile->contexts));
}

static uint32_t renumber(const uint32_t *numbers, uint32_t frame)
{
	return frame == NO_FRAME ? NO_FRAME : numbers[frame];
}

static struct error *merge_contexts(struct profile *profile, const struct collector *collector,
				    const uint32_t *numbers)
{
	const size_t detailed = keys_count(&collector->detailed_contexts);

	for (size_t i = 0; !detailed && i < keys_count(&collector->contexts); i++)
		TRY(add_context(profile, collector, i));
	for (size_t i = 0; i < detailed; i++) {
		const struct detailed_context *key = keys_at(&collector->detailed_contexts, i);
		struct detail *detail = arena_zeroed(&profile->details, 1, sizeof(*detail));

		TRY(allocated(detail));
		*detail = key->detail;
		detail->place_number = renumber(numbers, detail->place_number);
		TRY(add_context(profile, collector, key->context));
		vector_last(&profile->contexts)->detail = detail;
	}
	return NULL;
}

static struct error *merge_hops(struct profile *profile, struct collector *collector,
				const uint32_t *numbers)
{
	sums_for_each(sum, &collector->hops) {
		struct hop hop = { .start = renumber(numbers, sum->words[HOP_START]),
				   .from = numbers[sum->words[HOP_FROM]],
				   .to = renumber(numbers, sum->words[HOP_TO]),
				   .count = sum->cost.samples,
				   .cycles = sum->cost.period };

		memcpy(&hop.flags, &sum->words[HOP_FLAGS], sizeof(hop.flags));
		TRY(vector_push(&profile->hops[sum->words[HOP_EVENT]], hop));
	}
	sums_deinit(&collector->hops);
	return NULL;
}

static void merge_census(struct branch_census *sum, const struct branch_census *more)
{
	sum->total += more->total;
	for (size_t i = 0; i < COUNT_OF(sum->by_type); i++)
		sum->by_type[i] += more->by_type[i];
	for (size_t i = 0; i < COUNT_OF(sum->by_new_type); i++)
		sum->by_new_type[i] += more->by_new_type[i];
	sum->forward += more->forward;
	sum->backward += more->backward;
	sum->cross_4k += more->cross_4k;
	sum->cross_2m += more->cross_2m;
}

/* The stacks stay where they are, and get the profile's numbers for their frames. */
static struct error *merge_collector(struct profile *profile, struct collector *collector,
				     struct keys *all_frames)
{
	AUTO_FREE uint32_t *numbers = calloc(collector->frames.count + 1, sizeof(*numbers));
	const uint32_t first_context = (uint32_t)profile->contexts.count;

	TRY(allocated(numbers));
	locator_forget(&collector->locator);
	TRY(collector_add_deferred(collector, &profile->query));
	TRY(collector_stack_branch_rows(collector));
	sums_close(&collector->stacks);
	merge_census(&profile->census, &collector->census);
	for (size_t event = 0; event < profile->events; event++)
		cost_add(&profile->totals[event], collector->totals[event]);
	TRY(merge_frames(profile, collector, all_frames, numbers));
	TRY(merge_contexts(profile, collector, numbers));
	TRY(merge_hops(profile, collector, numbers));
	sums_for_each(stack, &collector->stacks) {
		stack->words[STACK_CONTEXT] += first_context;
		for (uint32_t word = STACK_LEAF; word < stack->length; word++)
			stack->words[word] = numbers[stack->words[word]];

		const uint32_t event = profile->contexts.items[stack->words[STACK_CONTEXT]].event;

		TRY(vector_push(&profile->stacks[event], stack));
	}
	return NULL;
}

static struct error *stack_operations(void *collectors, UNUSED uint32_t thread, size_t worker)
{
	return collector_stack_operations((struct collector *)collectors + worker);
}

struct error *profile_merge(struct profile *profile)
{
	CLEANUP(keys_deinit) struct keys all_frames = { 0 };
	uint32_t tracers = 0;

	for (uint32_t i = 0; i < profile->workers; i++)
		tracers += profile->collectors[i].operations != NULL;
	if (tracers)
		TRY(threads_for_each(tracers, profile->workers, stack_operations,
				     profile->collectors));
	for (uint32_t i = 0; i < profile->workers; i++)
		TRY(merge_collector(profile, &profile->collectors[i], &all_frames));
	return NULL;
}
