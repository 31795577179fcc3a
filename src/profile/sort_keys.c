#include "profile/sort_keys.h"

#include <inttypes.h>

#include "base/amounts.h"
#include "profile/detail_labels.h"

#define ADD_VALUE(out, value) text_add_bytes((out), &(value), sizeof(value))

/* For the keys that are one number of the context. */
#define DEFINE_NUMBER_KEY(field)                                               \
	static void identify_##field(struct text *out, struct subject subject) \
	{                                                                      \
		ADD_VALUE(out, subject.context->field);                        \
	}                                                                      \
	static int compare_##field(struct subject a, struct subject b)         \
	{                                                                      \
		return COMPARE(a.context->field, b.context->field);            \
	}
DEFINE_NUMBER_KEY(pid)
DEFINE_NUMBER_KEY(tid)
DEFINE_NUMBER_KEY(cpu)
DEFINE_NUMBER_KEY(state)
DEFINE_NUMBER_KEY(time)

static void add_terminated(struct text *out, const char *name)
{
	text_add_bytes(out, name, strlen(name) + 1);
}

static void identify_comm(struct text *out, struct subject subject)
{
	add_terminated(out, subject.context->comm);
}

static int compare_comm(struct subject a, struct subject b)
{
	return a.context->comm == b.context->comm ? 0 : strcmp(a.context->comm, b.context->comm);
}

static void label_comm(struct text *out, struct subject subject,
		       UNUSED const struct label_style *style)
{
	text_add_name(out, subject.context->comm, 0);
}

static void label_task(struct text *out, uint32_t id, const struct label_style *style)
{
	char unnamed[UNNAMED_COMM_SIZE];

	text_printf(out, "%7d:", (int)id);
	text_add_name(out, comm_or_tid(machine_last_comm(style->machine, id), id, unnamed), 0);
}

static void label_tid(struct text *out, struct subject subject, const struct label_style *style)
{
	label_task(out, subject.context->tid, style);
}

static void label_pid(struct text *out, struct subject subject, const struct label_style *style)
{
	label_task(out, subject.context->pid, style);
}

static void label_cpu(struct text *out, struct subject subject,
		      UNUSED const struct label_style *style)
{
	text_printf(out, "%.3d", (int)subject.context->cpu);
}

static void label_state(struct text *out, struct subject subject,
			UNUSED const struct label_style *style)
{
	text_add(out, state_name(subject.context->state));
}

static void label_time(struct text *out, struct subject subject, const struct label_style *style)
{
	text_add_seconds(out, subject.context->time, 0, style->nanoseconds);
}

static const char *dso_name(struct subject subject)
{
	return module_name(subject.frame->at.object);
}

static void identify_dso(struct text *out, struct subject subject)
{
	add_terminated(out, dso_name(subject));
}

static int compare_dso(struct subject a, struct subject b)
{
	return a.frame->at.object == b.frame->at.object ? 0 : strcmp(dso_name(a), dso_name(b));
}

static void label_dso(struct text *out, struct subject subject,
		      UNUSED const struct label_style *style)
{
	text_add_name(out, dso_name(subject), 0);
}

static void identify_symbol(struct text *out, struct subject subject)
{
	frame_identify(out, subject.frame, BY_FUNCTION);
}

static int compare_symbol(struct subject a, struct subject b)
{
	return frame_compare(a.frame, b.frame, BY_FUNCTION);
}

static void label_symbol(struct text *out, struct subject subject,
			 UNUSED const struct label_style *style)
{
	const struct frame *frame = subject.frame;
	const char *name = frame_name(frame);

	text_printf(out, "[%c] ", frame_level(frame));
	if (name)
		text_add_name(out, name, 0);
	else
		text_printf(out, "%#.16" PRIx64, frame->at.offset);
	text_add(out, frame->inlined_name ? " (inlined)" : "");
}

static void identify_symoff(struct text *out, struct subject subject)
{
	identify_symbol(out, subject);
	ADD_VALUE(out, subject.frame->at.offset);
}

static int compare_symoff(struct subject a, struct subject b)
{
	const int by_symbol = compare_symbol(a, b);

	return by_symbol ? by_symbol : COMPARE(a.frame->at.offset, b.frame->at.offset);
}

static void label_symoff(struct text *out, struct subject subject, const struct label_style *style)
{
	label_symbol(out, subject, style);
	if (subject.frame->match.symbol)
		text_printf(out, "+0x%" PRIx64, subject.frame->match.offset);
}

static const char *file_name(struct subject subject)
{
	return subject.frame->file ? subject.frame->file : "";
}

static void identify_srcfile(struct text *out, struct subject subject)
{
	add_terminated(out, file_name(subject));
}

static int compare_srcfile(struct subject a, struct subject b)
{
	return strcmp(file_name(a), file_name(b));
}

static void label_srcfile(struct text *out, struct subject subject,
			  UNUSED const struct label_style *style)
{
	text_add_name(out, file_name(subject), 0);
}

/* Code without a line has a row for each instruction. */
static void identify_srcline(struct text *out, struct subject subject)
{
	identify_srcfile(out, subject);
	if (file_name(subject)[0])
		ADD_VALUE(out, subject.frame->line);
	else
		identify_symoff(out, subject);
}

static int compare_srcline(struct subject a, struct subject b)
{
	const int by_file = compare_srcfile(a, b);

	if (by_file)
		return by_file;
	return file_name(a)[0] ? COMPARE(a.frame->line, b.frame->line) : compare_symoff(a, b);
}

static void label_srcline(struct text *out, struct subject subject,
			  UNUSED const struct label_style *style)
{
	frame_add_line(out, subject.frame);
}

static void label_address(struct text *out, struct subject subject, const struct label_style *style)
{
	(subject.frame->match.offset ? label_symoff : label_symbol)(out, subject, style);
}

static struct subject place_of(struct subject subject)
{
	return (struct subject){ .frame = subject.context->detail->place };
}

/* A key of code, turned to the source of a branch or to the data of an access. */
#define DEFINE_PLACE_KEY(key, label_code)                                           \
	static void identify_placed_##key(struct text *out, struct subject subject) \
	{                                                                           \
		identify_##key(out, place_of(subject));                             \
	}                                                                           \
	static int compare_placed_##key(struct subject a, struct subject b)         \
	{                                                                           \
		return compare_##key(place_of(a), place_of(b));                     \
	}                                                                           \
	static void label_placed_##key(struct text *out, struct subject subject,    \
				       const struct label_style *style)             \
	{                                                                           \
		label_code(out, place_of(subject), style);                          \
	}
DEFINE_PLACE_KEY(dso, label_dso)
DEFINE_PLACE_KEY(symbol, label_symbol)
DEFINE_PLACE_KEY(symoff, label_address)
DEFINE_PLACE_KEY(srcline, label_srcline)

/* The greatest value comes first. */
#define DEFINE_DETAIL_KEY(key)                                                  \
	static void identify_##key(struct text *out, struct subject subject)    \
	{                                                                       \
		const uint64_t value = value_of_##key(subject.context->detail); \
		ADD_VALUE(out, value);                                          \
	}                                                                       \
	static int compare_##key(struct subject a, struct subject b)            \
	{                                                                       \
		return COMPARE(value_of_##key(b.context->detail),               \
			       value_of_##key(a.context->detail));              \
	}
FOR_EACH_DETAIL_KEY(DEFINE_DETAIL_KEY)

/* A variable is the same wherever it was loaded. Other data goes by its address. */
static uint64_t nameless_address(struct subject subject)
{
	return place_of(subject).frame->match.symbol ? 0 : subject.context->detail->address;
}

static void identify_data(struct text *out, struct subject subject)
{
	const uint64_t address = nameless_address(subject);

	identify_placed_symoff(out, subject);
	ADD_VALUE(out, address);
}

static int compare_data(struct subject a, struct subject b)
{
	const int by_place = compare_placed_symoff(a, b);

	return by_place ? by_place : COMPARE(nameless_address(a), nameless_address(b));
}

/* One address is different memory in each process, unless it is the kernel's. */
struct data_line {
	uint64_t address, object;
	uint32_t owner, cpumode;
};

static struct data_line data_line_of(struct subject subject)
{
	const struct frame *place = place_of(subject).frame;

	return (struct data_line){
		subject.context->detail->address / DATA_LINE_SIZE, module_number(place->at.object),
		place->cpumode == PERF_RECORD_MISC_KERNEL ? 0 : subject.context->pid, place->cpumode
	};
}

static void identify_data_line(struct text *out, struct subject subject)
{
	const struct data_line line = data_line_of(subject);

	ADD_VALUE(out, line);
}

static int compare_data_line(struct subject a, struct subject b)
{
	const struct data_line line_a = data_line_of(a), line_b = data_line_of(b);

	return line_a.address != line_b.address ? COMPARE(line_a.address, line_b.address)
						: memcmp(&line_a, &line_b, sizeof(line_a));
}

/* For columns that only sum something up. */
static void identify_nothing(UNUSED struct text *out, UNUSED struct subject subject)
{
}

static int compare_nothing(UNUSED struct subject a, UNUSED struct subject b)
{
	return 0;
}

#define LIKE(key) identify_##key, compare_##key
#define OWN(key) LIKE(key), label_##key
#define BRANCH NEEDS_BRANCH_ROWS
#define HISTORY (NEEDS_HISTORY | NEEDS_CALLCHAIN)
#define OF_CODE true
#define OF_CONTEXT false
#define RAGGED true
#define PADDED false

/* perf's "pid" is the thread, and its "tgid" the process. */
const struct sort_key sort_keys[KEY_COUNT] = {
	[KEY_COMM] = { "comm", "Command", NEEDS_COMM, OF_CONTEXT, 0, PADDED, OWN(comm) },
	[KEY_PID] = { "pid", "    Pid:Command", NEEDS_TID, OF_CONTEXT, 0, PADDED, OWN(tid) },
	[KEY_TID] = { "tid", "    Tid:Command", NEEDS_TID, OF_CONTEXT, 0, PADDED, OWN(tid) },
	[KEY_TGID] = { "tgid", "   Tgid:Command", NEEDS_PID, OF_CONTEXT, 0, PADDED, OWN(pid) },
	[KEY_CPU] = { "cpu", "CPU", NEEDS_CPU, OF_CONTEXT, 0, PADDED, OWN(cpu) },
	[KEY_TIME] = { "time", "Time", NEEDS_TIME, OF_CONTEXT, 12, RAGGED, OWN(time) },
	[KEY_STATE] = { "state", "State", 0, OF_CONTEXT, 0, PADDED, OWN(state) },
	[KEY_DSO] = { "dso", "Shared Object", 0, OF_CODE, 0, PADDED, OWN(dso) },
	[KEY_SYMBOL] = { "symbol", "Symbol", 0, OF_CODE, 0, RAGGED, OWN(symbol) },
	[KEY_SYMOFF] = { "symoff", "Symbol Offset", 0, OF_CODE, 0, RAGGED, OWN(symoff) },
	[KEY_SRCLINE] = { "srcline", "Source:Line", NEEDS_LINES, OF_CODE, 0, RAGGED, OWN(srcline) },
	[KEY_SRCFILE] = { "srcfile", "Source File", NEEDS_LINES, OF_CODE, 0, RAGGED, OWN(srcfile) },

	[KEY_DSO_FROM] = { "dso_from", "Source Shared Object", BRANCH, OF_CONTEXT, 0, PADDED,
			   OWN(placed_dso) },
	[KEY_DSO_TO] = { "dso_to", "Target Shared Object", BRANCH, OF_CODE, 0, PADDED, OWN(dso) },
	[KEY_SYMBOL_FROM] = { "symbol_from", "Source Symbol", BRANCH, OF_CONTEXT, 0, RAGGED,
			      OWN(placed_symbol) },
	[KEY_SYMBOL_TO] = { "symbol_to", "Target Symbol", BRANCH, OF_CODE, 0, RAGGED, OWN(symbol) },
	[KEY_ADDR_FROM] = { "addr_from", "Source Address", BRANCH, OF_CONTEXT, 0, RAGGED,
			    OWN(placed_symoff) },
	[KEY_ADDR_TO] = { "addr_to", "Target Address", BRANCH, OF_CODE, 0, RAGGED, LIKE(symoff),
			  label_address },
	[KEY_SRCLINE_FROM] = { "srcline_from", "From Source:Line", BRANCH | NEEDS_LINES, OF_CONTEXT,
			       0, PADDED, OWN(placed_srcline) },
	[KEY_SRCLINE_TO] = { "srcline_to", "To Source:Line", BRANCH | NEEDS_LINES, OF_CODE, 0,
			     PADDED, OWN(srcline) },
	[KEY_MISPREDICT] = { "mispredict", "Branch Mispredicted", BRANCH | NEEDS_PREDICTION,
			     OF_CONTEXT, 0, PADDED, OWN(mispredict) },
	[KEY_IN_TX] = { "in_tx", "Branch in transaction", BRANCH | NEEDS_TRANSACTION, OF_CONTEXT, 0,
			PADDED, OWN(in_tx) },
	[KEY_ABORT] = { "abort", "Transaction abort", BRANCH | NEEDS_TRANSACTION, OF_CONTEXT, 0,
			PADDED, OWN(abort) },
	[KEY_CYCLES] = { "cycles", "Basic Block Cycles", BRANCH | NEEDS_CYCLES, OF_CONTEXT, 0,
			 PADDED, OWN(cycles) },
	[KEY_HISTORY_PREDICTED] = { "callchain_branch_predicted", "Predicted", HISTORY, OF_CONTEXT,
				    0, PADDED, LIKE(nothing), label_history_predicted },
	[KEY_HISTORY_ABORTS] = { "callchain_branch_abort", "Abort", HISTORY, OF_CONTEXT, 0, PADDED,
				 LIKE(nothing), label_history_aborts },
	[KEY_HISTORY_CYCLES] = { "callchain_branch_cycles", "Cycles", HISTORY, OF_CONTEXT, 0,
				 PADDED, LIKE(nothing), label_history_cycles },

	[KEY_WEIGHT] = { "weight", "Weight", NEEDS_WEIGHT, OF_CONTEXT, 12, PADDED,
			 LIKE(local_weight), label_weight },
	[KEY_LOCAL_WEIGHT] = { "local_weight", "Local Weight", NEEDS_WEIGHT, OF_CONTEXT, 0, PADDED,
			       OWN(local_weight) },
	[KEY_INS_LAT] = { "ins_lat", "INSTR Latency", NEEDS_LATENCIES, OF_CONTEXT, 0, PADDED,
			  LIKE(local_ins_lat), label_ins_lat },
	[KEY_LOCAL_INS_LAT] = { "local_ins_lat", "Local INSTR Latency", NEEDS_LATENCIES, OF_CONTEXT,
				0, PADDED, OWN(local_ins_lat) },
	[KEY_RETIRE_LAT] = { "retire_lat", "Retire Latency", NEEDS_LATENCIES, OF_CONTEXT, 0, PADDED,
			     LIKE(local_retire_lat), label_retire_lat },
	[KEY_LOCAL_RETIRE_LAT] = { "local_retire_lat", "Local Retire Latency", NEEDS_LATENCIES,
				   OF_CONTEXT, 0, PADDED, OWN(local_retire_lat) },
	[KEY_MEM] = { "mem", "Memory access", NEEDS_DATA_SOURCE, OF_CONTEXT, 39, PADDED, OWN(mem) },
	[KEY_SNOOP] = { "snoop", "Snoop", NEEDS_DATA_SOURCE, OF_CONTEXT, 12, PADDED, OWN(snoop) },
	[KEY_TLB] = { "tlb", "TLB access", NEEDS_DATA_SOURCE, OF_CONTEXT, 22, PADDED, OWN(tlb) },
	[KEY_LOCKED] = { "locked", "Locked", NEEDS_DATA_SOURCE, OF_CONTEXT, 0, PADDED,
			 OWN(locked) },
	[KEY_BLOCKED] = { "blocked", "Blocked", NEEDS_DATA_SOURCE, OF_CONTEXT, 10, RAGGED,
			  OWN(blocked) },
	[KEY_SYMBOL_DADDR] = { "symbol_daddr", "Data Symbol", NEEDS_DATA_ADDRESS, OF_CONTEXT, 0,
			       RAGGED, LIKE(data), label_data_symbol },
	[KEY_DSO_DADDR] = { "dso_daddr", "Data Object", NEEDS_DATA_OBJECT, OF_CONTEXT, 0, PADDED,
			    OWN(placed_dso) },
	[KEY_DCACHELINE] = { "dcacheline", "Data Cacheline", NEEDS_DATA_LINE | NEEDS_PID,
			     OF_CONTEXT, 0, RAGGED, OWN(data_line) },
	[KEY_PHYS_DADDR] = { "phys_daddr", "Data Physical Address", NEEDS_PHYSICAL_ADDRESS,
			     OF_CONTEXT, 0, PADDED, OWN(phys_daddr) },
	[KEY_DATA_PAGE_SIZE] = { "data_page_size", "Data Page Size", NEEDS_DATA_PAGE_SIZE,
				 OF_CONTEXT, 22, PADDED, OWN(data_page_size) },
};

bool sort_key_names_functions(const struct sort_key *key)
{
	return key->compare == compare_symbol || key->compare == compare_placed_symbol ||
	       key->compare == compare_symoff || key->compare == compare_placed_symoff;
}

const struct frame *sort_key_function(const struct sort_key *key, struct subject subject)
{
	if (!sort_key_names_functions(key))
		return NULL;
	return key->is_of_code ? subject.frame : place_of(subject).frame;
}
