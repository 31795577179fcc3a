#include "capture/call_graph.h"

#include <inttypes.h>

#include "base/suggest.h"
#include "capture/host_registers.h"

enum {
	DEFAULT_STACK_SIZE = 8192,
	MAX_STACK_SIZE = RECORD_MAX_SIZE / 8 * 8,
};

static const char *const mode_names[] = {
	[CALL_GRAPH_NONE] = "no",	[CALL_GRAPH_FP] = "fp",	  [CALL_GRAPH_DWARF] = "dwarf",
	[CALL_GRAPH_UNWIND] = "unwind", [CALL_GRAPH_LBR] = "lbr",
};

struct error *call_graph_set_stack_size(struct call_graph *graph, uint64_t size)
{
	if (!size || size > MAX_STACK_SIZE)
		return error_create("a stack copy takes from 1 to %d bytes, not %" PRIu64,
				    MAX_STACK_SIZE, size);
	graph->stack_size = (uint32_t)align_up(size, sizeof(uint64_t));
	return NULL;
}

struct error *call_graph_set_depth(struct call_graph *graph, uint64_t depth)
{
	if (depth > UINT16_MAX)
		return error_create("a depth of %" PRIu64 " is above the limit of %d", depth,
				    UINT16_MAX);
	graph->max_depth = (uint16_t)depth;
	return NULL;
}

static struct error *parse_mode(struct slice word, enum call_graph_mode *mode)
{
	struct suggestion suggestion = { .typed = word };

	for (*mode = 0; *mode < COUNT_OF(mode_names); (*mode)++) {
		if (slice_equals_any_case(word, mode_names[*mode]))
			return NULL;
		suggestion_consider(&suggestion, mode_names[*mode]);
	}
	return suggestion_attach(
		&suggestion, "",
		error_create("'%.*s' is none of fp, dwarf, unwind and lbr", SLICE_ARGS(word)));
}

static bool copies_stacks(const struct call_graph *graph)
{
	return graph->mode == CALL_GRAPH_DWARF || graph->mode == CALL_GRAPH_UNWIND;
}

static struct error *parse_detail(struct call_graph *graph, struct slice word)
{
	uint64_t number = 0;

	if (graph->mode == CALL_GRAPH_FP && slice_equals_any_case(word, "defer")) {
		graph->deferred = true;
		return NULL;
	}
	if (graph->mode != CALL_GRAPH_FP && !copies_stacks(graph))
		return error_create("nothing may follow '%s'", mode_names[graph->mode]);
	TRY(slice_to_u64(word, 0, &number));
	return graph->mode == CALL_GRAPH_FP ? call_graph_set_depth(graph, number)
					    : call_graph_set_stack_size(graph, number);
}

struct error *call_graph_parse(struct call_graph *graph, const char *text)
{
	struct slice rest = slice_of(text), word = { 0 };

	*graph = (struct call_graph){ .stack_size = DEFAULT_STACK_SIZE };
	slice_split(&rest, ",", &word);
	TRY(parse_mode(slice_trim(word), &graph->mode));
	if (graph->mode == CALL_GRAPH_UNWIND)
		graph->stack_size = MAX_STACK_SIZE;
	while (slice_split(&rest, ",", &word))
		TRY(parse_detail(graph, slice_trim(word)));
	return NULL;
}

static struct error *ask_for_stack_copies(const struct call_graph *graph, struct attr *attr)
{
	uint64_t registers = 0;

	TRY(host_registers_parse("", &registers));
	attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	attr->sample_regs_user |= registers;
	attr->sample_stack_user = graph->stack_size;
	attr->exclude_callchain_user = true;
	return NULL;
}

static struct error *ask_for_branch_calls(struct attr *attr)
{
	if (attr->branch_sample_type)
		return error_create(
			"the branch records cannot hold both calls for --call-graph lbr "
			"and branches for -b or -j");
	attr->sample_type |= PERF_SAMPLE_BRANCH_STACK;
	attr->branch_sample_type = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_CALL_STACK |
				   PERF_SAMPLE_BRANCH_NO_FLAGS | PERF_SAMPLE_BRANCH_NO_CYCLES |
				   PERF_SAMPLE_BRANCH_HW_INDEX;
	return NULL;
}

struct error *call_graph_apply(const struct call_graph *graph, struct attr *attr)
{
	if (graph->mode == CALL_GRAPH_NONE)
		return NULL;
	attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	attr->sample_max_stack = graph->max_depth;
	attr->defer_callchain = graph->deferred;
	if (copies_stacks(graph))
		return ask_for_stack_copies(graph, attr);
	return graph->mode == CALL_GRAPH_LBR ? ask_for_branch_calls(attr) : NULL;
}
