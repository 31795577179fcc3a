#include "profile/sort_keys.h"

#include <inttypes.h>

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
	return strcmp(a.context->comm, b.context->comm);
}

static void label_comm(struct text *out, struct subject subject, const struct label_style *style)
{
	(void)style;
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

static void label_cpu(struct text *out, struct subject subject, const struct label_style *style)
{
	(void)style;
	text_printf(out, "%.3d", (int)subject.context->cpu);
}

static void label_time(struct text *out, struct subject subject, const struct label_style *style)
{
	const uint64_t time = subject.context->time;

	text_printf(out, "%" PRIu64 ".%0*" PRIu64, time / NS_PER_S, style->nanoseconds ? 9 : 6,
		    time % NS_PER_S / (style->nanoseconds ? 1 : NS_PER_US));
}

static const char *dso_name(struct subject subject)
{
	return subject.frame->at.object ? object_short_name(subject.frame->at.object) : "[unknown]";
}

static void identify_dso(struct text *out, struct subject subject)
{
	add_terminated(out, dso_name(subject));
}

static int compare_dso(struct subject a, struct subject b)
{
	return strcmp(dso_name(a), dso_name(b));
}

static void label_dso(struct text *out, struct subject subject, const struct label_style *style)
{
	(void)style;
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

static void label_symbol(struct text *out, struct subject subject, const struct label_style *style)
{
	static const char levels[] = "Hk.HguHH"; /* by cpumode */
	const struct frame *frame = subject.frame;
	const char *name = frame_name(frame);

	(void)style;
	text_printf(out, "[%c] ", levels[frame->cpumode]);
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

static void label_srcfile(struct text *out, struct subject subject, const struct label_style *style)
{
	(void)style;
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

static void label_srcline(struct text *out, struct subject subject, const struct label_style *style)
{
	(void)style;
	frame_add_line(out, subject.frame);
}

/* perf's "pid" is the thread, and its "tgid" the process. */
const struct sort_key sort_keys[KEY_COUNT] = {
	[KEY_COMM] = { "comm", "Command", NEEDS_COMM, false, identify_comm, compare_comm,
		       label_comm },
	[KEY_PID] = { "pid", "    Pid:Command", NEEDS_TID, false, identify_tid, compare_tid,
		      label_tid },
	[KEY_TID] = { "tid", "    Tid:Command", NEEDS_TID, false, identify_tid, compare_tid,
		      label_tid },
	[KEY_TGID] = { "tgid", "   Tgid:Command", NEEDS_PID, false, identify_pid, compare_pid,
		       label_pid },
	[KEY_CPU] = { "cpu", "CPU", NEEDS_CPU, false, identify_cpu, compare_cpu, label_cpu },
	[KEY_TIME] = { "time", "Time", NEEDS_TIME, false, identify_time, compare_time, label_time },
	[KEY_DSO] = { "dso", "Shared Object", 0, true, identify_dso, compare_dso, label_dso },
	[KEY_SYMBOL] = { "symbol", "Symbol", 0, true, identify_symbol, compare_symbol,
			 label_symbol },
	[KEY_SYMOFF] = { "symoff", "Symbol Offset", 0, true, identify_symoff, compare_symoff,
			 label_symoff },
	[KEY_SRCLINE] = { "srcline", "Source:Line", NEEDS_LINES, true, identify_srcline,
			  compare_srcline, label_srcline },
	[KEY_SRCFILE] = { "srcfile", "Source File", NEEDS_LINES, true, identify_srcfile,
			  compare_srcfile, label_srcfile },
};
