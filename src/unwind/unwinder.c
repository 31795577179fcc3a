#include "unwind/unwinder.h"

#include "records/stack_copy.h"
#include "unwind/chain_end.h"
#include "unwind/walk.h"

void unwinder_init(struct unwinder *unwinder, const struct machine *machine)
{
	*unwinder = (struct unwinder){ .book.machine = machine,
				       .book.convention = convention_for(machine->features->arch),
				       .lbr_depth = features_branch_depth(machine->features) };
}

void unwinder_deinit(struct unwinder *unwinder)
{
	rulebook_deinit(&unwinder->book);
	vector_deinit(&unwinder->chain);
	stack_tally_deinit(&unwinder->tally);
}

/* The index of PERF_CONTEXT_USER, or the chain's length. */
static size_t find_user_part(struct words chain)
{
	size_t i = 0;

	while (i < chain.count && words_at(chain, i) != PERF_CONTEXT_USER)
		i++;
	return i;
}

static void append(struct unwinder *unwinder, struct words chain, size_t first, size_t end)
{
	for (size_t i = first; i < end; i++)
		unwinder->chain.items[unwinder->chain.count++] = words_at(chain, i);
}

static struct words finished_chain(const struct unwinder *unwinder)
{
	return (struct words){ (const uint8_t *)unwinder->chain.items, unwinder->chain.count,
			       false };
}

/* Starts a chain with the sample's kernel frames, and makes room for `depth` of user space. */
static struct error *begin_user_part(struct unwinder *unwinder, struct words chain, size_t depth)
{
	const size_t kernel_part = find_user_part(chain);

	unwinder->chain.count = 0;
	TRY(vector_reserve(&unwinder->chain, kernel_part + 1 + depth));
	append(unwinder, chain, 0, kernel_part);
	return vector_push(&unwinder->chain, PERF_CONTEXT_USER);
}

/* What cannot be unwound should at least not have an empty stack. */
static struct error *keep_leaf(struct unwinder *unwinder, const struct record *record,
			       struct sample *sample)
{
	sample->stack_end = STACK_UNKNOWN_ARCH;
	if (sample->callchain.count || record_cpumode(record) != PERF_RECORD_MISC_USER)
		return NULL;
	TRY(begin_user_part(unwinder, sample->callchain, 1));
	TRY(vector_push(&unwinder->chain, sample->ip));
	sample->callchain = finished_chain(unwinder);
	return NULL;
}

static struct error *unwind_copy(struct unwinder *unwinder, const struct record *record,
				 uint32_t space, struct sample *sample)
{
	const struct registers *registers = &sample->details->user_registers;
	const struct convention *convention = unwinder->book.convention;
	struct walk_input input = { space, .stack = sample->details->user_stack };
	size_t depth;

	if (registers->abi == PERF_SAMPLE_REGS_ABI_NONE)
		return NULL; /* a kernel thread */
	if (!convention || record->swapped || registers->abi != PERF_SAMPLE_REGS_ABI_64 ||
	    !frame_from_sample(&input.leaf, convention, registers))
		return keep_leaf(unwinder, record, sample);
	input.when_exhausted = stack_copy_exhaustion(record, sample->details);
	TRY(begin_user_part(unwinder, sample->callchain, walk_most_frames(&input)));
	sample->stack_end = walk_stack(&unwinder->book, &input,
				       unwinder->chain.items + unwinder->chain.count, &depth);
	unwinder->chain.count += depth;
	sample->callchain = finished_chain(unwinder);
	return NULL;
}

/*
 * A function that calls no other keeps its return address in the link register, so frame pointers
 * skip its caller. On Arm, perf records that register with every chain to make up for it.
 */
static struct error *restore_leafs_caller(struct unwinder *unwinder, uint32_t space,
					  struct sample *sample)
{
	struct rulebook *book = &unwinder->book;
	const struct convention *convention = book->convention;
	const struct words chain = sample->callchain;
	const size_t callers = find_user_part(chain) + 2;
	struct frame_registers leaf;

	if (!convention || convention_pushes_returns(convention) || callers > chain.count)
		return NULL;
	frame_from_sample(&leaf, convention, &sample->details->user_registers);

	const union rule rule = rulebook_rule(book, space, words_at(chain, callers - 1));

	if (!frame_knows(&leaf, convention->return_column) ||
	    rule.kind != RULE_FROM_STACK_POINTER || rule.return_slot)
		return NULL;
	unwinder->chain.count = 0;
	TRY(vector_reserve(&unwinder->chain, chain.count + 1));
	append(unwinder, chain, 0, callers);
	unwinder->chain.items[unwinder->chain.count++] =
		rulebook_strip(book, space, leaf.values[convention->return_column]);
	append(unwinder, chain, callers, chain.count);
	sample->callchain = finished_chain(unwinder);
	return NULL;
}

/* The PMU has kept the calls that have not returned, as many as it has slots for. */
static struct error *take_lbr_calls(struct unwinder *unwinder, struct sample *sample)
{
	const struct branch_stack *calls = &sample->details->branches;
	const struct words chain = sample->callchain, older = sample->details->older_calls;
	const size_t leaf = find_user_part(chain) + 1;

	if (leaf > chain.count || !calls->count)
		return NULL;
	TRY(begin_user_part(unwinder, chain, 1 + calls->count + older.count));
	TRY(vector_push(&unwinder->chain,
			leaf < chain.count ? words_at(chain, leaf) : branch_stack_at(calls, 0).to));
	for (size_t i = 0; i < calls->count; i++)
		TRY(vector_push(&unwinder->chain, branch_stack_at(calls, i).from));
	append(unwinder, older, 0, older.count);

	sample->callchain = finished_chain(unwinder);
	if (calls->count == unwinder->lbr_depth && !older.count)
		sample->stack_end = STACK_LBR_FULL;
	return NULL;
}

struct error *unwinder_complete(struct unwinder *unwinder, const struct record *record,
				const struct attr *attr, struct moment moment,
				struct sample *sample)
{
	struct rulebook *book = &unwinder->book;
	const uint32_t space =
		locator_scene(&book->locator, book->machine, &sample->id, moment)->user_space;
	uint64_t outermost = 0;

	sample->stack_end = STACK_WHOLE;
	if (attr_yields_places(attr)) {
		if (attr_copies_stacks(attr))
			TRY(unwind_copy(unwinder, record, space, sample));
		else
			sample->stack_end = misc_stack_end(record->misc);
		if (sample->callchain.count)
			outermost = words_at(sample->callchain, sample->callchain.count - 1);
	} else if (attr_has_lbr_call_stacks(attr)) {
		TRY(take_lbr_calls(unwinder, sample));
	} else if (!attr->exclude_callchain_user) {
		sample->stack_end =
			chain_end_judge(book, space, attr, sample->callchain, &outermost);
		if (unlikely(sample->details->user_registers.abi == PERF_SAMPLE_REGS_ABI_64))
			TRY(restore_leafs_caller(unwinder, space, sample));
	}
	return stack_tally_count(&unwinder->tally, sample->stack_end,
				 sample->stack_end == STACK_WHOLE
					 ? NULL
					 : machine_locate(book->machine, space, outermost).object);
}
