#include "spe/synthesis.h"

#define CALLS (uint32_t)(BIT(BRANCH_CALL) | BIT(BRANCH_CONDITIONAL_CALL))
#define RETURNS (uint32_t)(BIT(BRANCH_RETURN) | BIT(BRANCH_CONDITIONAL_RETURN))
#define LETTERS_HINT "the letters are " SPE_LETTERS

static const struct {
	const char *name;
	char letter;
} events_made[SPE_EVENT_COUNT] = {
	[SPE_EVENT_L1_MISS] = { "l1d-miss", 'f' },
	[SPE_EVENT_L1_ACCESS] = { "l1d-access", 'f' },
	[SPE_EVENT_LLC_MISS] = { "llc-miss", 'm' },
	[SPE_EVENT_LLC_ACCESS] = { "llc-access", 'm' },
	[SPE_EVENT_TLB_MISS] = { "tlb-miss", 't' },
	[SPE_EVENT_TLB_ACCESS] = { "tlb-access", 't' },
	[SPE_EVENT_BRANCH] = { "branch", 'b' },
	[SPE_EVENT_REMOTE_ACCESS] = { "remote-access", 'a' },
	[SPE_EVENT_MEMORY] = { "memory", 'M' },
	[SPE_EVENT_INSTRUCTIONS] = { "instructions", 'i' },
};

/* Leaves the number as it is if no digit follows. */
static struct error *take_number(struct slice *rest, uint64_t *number)
{
	const struct slice digits = { rest->chars, strspn(rest->chars, "0123456789") };

	*rest = (struct slice){ rest->chars + digits.length, rest->length - digits.length };
	return digits.length ? slice_to_u64(digits, 10, number) : NULL;
}

static struct error *take_period(struct slice *rest, uint64_t *period)
{
	const size_t length = rest->length;

	TRY(take_number(rest, period));
	if (rest->length < length && !slice_skip(rest, "i"))
		return error_set_hint(
			error_create("the period of Arm SPE counts operations, not time"),
			"end it with i, as in --itrace=i10i");
	*period = MAX(*period, 1);
	return NULL;
}

static struct error *take_letter(struct slice *rest, struct spe_request *request)
{
	const char letter = rest->chars[0];
	uint64_t entries = SPE_MOST_BRANCHES;
	uint32_t events = 0;

	*rest = (struct slice){ rest->chars + 1, rest->length - 1 };
	if (letter == 'l') {
		TRY(take_number(rest, &entries));
		request->branch_entries = (uint32_t)MIN(entries, SPE_MOST_BRANCHES);
		return entries ? NULL : error_create("l0 asks for no branch entries");
	}
	if (strchr("bcr", letter)) {
		request->branch_types |= letter == 'b'	 ? UINT32_MAX
					 : letter == 'c' ? CALLS
							 : RETURNS;
		events = BIT(SPE_EVENT_BRANCH);
	}
	for (uint32_t event = 0; event < SPE_EVENT_COUNT; event++)
		events |= (uint32_t)(events_made[event].letter == letter) << event;
	request->events |= events;
	if (!events && letter != ',' && letter != ' ')
		return error_set_hint(error_create("'%c' means nothing for Arm SPE", letter),
				      LETTERS_HINT);
	return letter == 'i' ? take_period(rest, &request->period) : NULL;
}

struct error *spe_request_parse(const char *letters, struct spe_request *request)
{
	*request = (struct spe_request){ .period = 1 };
	for (struct slice rest = slice_of(letters[0] ? letters : "fmtbaMi"); rest.length;)
		TRY(take_letter(&rest, request));
	if (!request->events)
		return error_set_hint(error_create("'%s' asks for no event", letters),
				      LETTERS_HINT);
	return NULL;
}

/* On a machine with several kinds of CPU, each has a PMU of its own. */
static bool is_spe_pmu(const struct spe_metadata *metadata, uint32_t type)
{
	vector_for_each(cpu, &metadata->cpus)
		if (cpu->pmu_type == type)
			return true;
	return metadata->pmu_type == type;
}

struct error *spe_synthesis_add_events(struct spe_synthesis *synthesis, struct events *events)
{
	const struct spe_request *request = &synthesis->request;
	struct attr attr = {
		.type = PERF_TYPE_HARDWARE,
		.size = sizeof(attr),
		.sample_period = request->period,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_PERIOD |
			       PERF_SAMPLE_ADDR | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC |
			       (events->sample_types & (PERF_SAMPLE_TIME | PERF_SAMPLE_CPU)),
	};

	vector_for_each(event, events) {
		(*event)->writes_trace = is_spe_pmu(&synthesis->metadata, (*event)->attr.type);
		if ((*event)->writes_trace)
			attr.sample_type |= (*event)->attr.sample_type & PERF_SAMPLE_PHYS_ADDR;
	}
	if (request->branch_entries) {
		attr.sample_type |= PERF_SAMPLE_BRANCH_STACK;
		attr.branch_sample_type = PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_TYPE_SAVE;
	}
	for (enum spe_event kind = 0; kind < SPE_EVENT_COUNT; kind++) {
		struct event *event;

		if (!(request->events & BIT(kind)))
			continue;
		attr.config = PERF_COUNT_HW_MAX + kind; /* so that none passes for another event */
		TRY(events_add(events, &attr, &event));
		event->name = events_made[kind].name;
		synthesis->events[kind] = event;
	}
	return NULL;
}

static void push_branch(struct branch_stack *stack, uint64_t *words, struct branch branch)
{
	words += stack->count++ * WORDS_PER_BRANCH;
	words[0] = branch.from;
	words[1] = branch.to;
	words[2] = branch_encode_flags(&branch);
	stack->entries.count += WORDS_PER_BRANCH;
}

struct branch_stack spe_branch_stack(const struct spe_request *request,
				     const struct spe_operation *operation,
				     uint64_t words[SPE_MOST_BRANCHES * WORDS_PER_BRANCH])
{
	struct branch_stack stack = { NO_HARDWARE_INDEX, .entries.bytes = (const uint8_t *)words };

	if (operation->class == SPE_CLASS_BRANCH)
		push_branch(&stack, words, spe_branch(operation));
	if (operation->previous_target && stack.count < request->branch_entries)
		push_branch(&stack, words, branch_make(0, operation->previous_target));
	return stack;
}
