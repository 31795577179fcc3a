#include "views/sideband_text.h"

#include <inttypes.h>
#include <sys/mman.h>

static void add_name(struct text *out, struct slice name)
{
	const size_t start = out->length;

	text_add_bytes(out, name.chars, name.length);
	text_defuse_from(out, start);
}

static void add_mmap(struct text *out, const struct sideband *record)
{
	const struct mmap_record *mmap = &record->mmap;
	char id[BUILD_ID_TEXT_SIZE];

	text_printf(out, " %d/%d: [%#" PRIx64 "(%#" PRIx64 ") @ %#" PRIx64, (int)mmap->pid,
		    (int)mmap->tid, mmap->start, mmap->length, mmap->page_offset);
	if (record->type == RECORD_MMAP) {
		text_printf(out, "]: %c ", mmap->protection & PROT_EXEC ? 'x' : 'r');
		add_name(out, mmap->path);
		return;
	}
	if (record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID)
		text_printf(out, " <%s>", build_id_format(&mmap->build_id, id));
	else
		text_printf(out, " %02x:%02x %" PRIu64 " %" PRIu64, mmap->major, mmap->minor,
			    mmap->inode, mmap->inode_generation);
	text_printf(out, "]: %c%c%c%c ", mmap->protection & PROT_READ ? 'r' : '-',
		    mmap->protection & PROT_WRITE ? 'w' : '-',
		    mmap->protection & PROT_EXEC ? 'x' : '-', mmap->flags & MAP_SHARED ? 's' : 'p');
	add_name(out, mmap->path);
}

static void add_comm(struct text *out, const struct sideband *record)
{
	text_add(out, record->misc & PERF_RECORD_MISC_COMM_EXEC ? " exec: " : ": ");
	add_name(out, record->comm.name);
	text_printf(out, ":%d/%d", (int)record->comm.pid, (int)record->comm.tid);
}

static void add_task(struct text *out, const struct sideband *record)
{
	const struct task_record *task = &record->task;

	text_printf(out, "(%d:%d):(%d:%d)", (int)task->pid, (int)task->tid, (int)task->parent_pid,
		    (int)task->parent_tid);
}

static void add_switch(struct text *out, const struct sideband *record)
{
	const bool is_out = record->misc & PERF_RECORD_MISC_SWITCH_OUT;
	const bool preempted = record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;

	text_printf(out, " %-11s", !is_out ? "IN" : preempted ? "OUT preempt" : "OUT");
	if (record->type == RECORD_SWITCH_CPU_WIDE)
		text_printf(out, "  %s pid/tid: %5d/%-5d", is_out ? "next" : "prev",
			    (int)record->other_thread.pid, (int)record->other_thread.tid);
}

static void add_lost(struct text *out, const struct sideband *record)
{
	text_printf(out, " lost %" PRIu64, record->lost.count);
}

static void add_lost_samples(struct text *out, const struct sideband *record)
{
	text_printf(out, ": id:%" PRIu64 ": lost samples :%" PRIu64, record->id.id,
		    record->lost.count);
}

static void add_throttle(struct text *out, const struct sideband *record)
{
	text_printf(out, ": id:%" PRIu64 " stream:%" PRIu64, record->throttle.id,
		    record->throttle.stream_id);
}

static void add_read(struct text *out, const struct sideband *record)
{
	text_printf(out, ": %d %d", (int)record->read.pid, (int)record->read.tid);
	for (size_t i = 0; i < record->read.values.count; i++)
		text_printf(out, " %" PRIu64, counter_values_at(&record->read.values, i).value);
}

static void add_aux(struct text *out, const struct sideband *record)
{
	const uint64_t flags = record->aux.flags;

	text_printf(out, " offset: %#" PRIx64 " size: %#" PRIx64 " flags: %#" PRIx64 " [%s%s%s%s]",
		    record->aux.offset, record->aux.size, flags,
		    flags & PERF_AUX_FLAG_TRUNCATED ? "T" : "",
		    flags & PERF_AUX_FLAG_OVERWRITE ? "O" : "",
		    flags & PERF_AUX_FLAG_PARTIAL ? "P" : "",
		    flags & PERF_AUX_FLAG_COLLISION ? "C" : "");
}

static void add_itrace_start(struct text *out, const struct sideband *record)
{
	text_printf(out, " pid: %u tid: %u", record->comm.pid, record->comm.tid);
}

static void add_namespaces(struct text *out, const struct sideband *record)
{
	static const char *const names[] = { "net", "uts", "ipc", "pid", "user", "mnt", "cgroup" };
	const struct words links = record->namespaces.links;

	text_printf(out, " %d/%d - nr_namespaces: %zu\n\t\t[", (int)record->namespaces.pid,
		    (int)record->namespaces.tid, links.count / 2);
	for (size_t i = 0; i < links.count / 2; i++)
		text_printf(out, "%s%s%zu/%s: %" PRIu64 "/%#" PRIx64, i ? ", " : "",
			    i && i % 4 == 0 ? "\n\t\t " : "", i,
			    i < COUNT_OF(names) ? names[i] : "UNKNOWN", words_at(links, 2 * i),
			    words_at(links, 2 * i + 1));
	text_add_char(out, ']');
}

static void add_ksymbol(struct text *out, const struct sideband *record)
{
	const struct ksymbol_record *symbol = &record->ksymbol;

	text_printf(out, " addr %" PRIx64 " len %u type %u flags 0x%x name ", symbol->address,
		    symbol->length, symbol->type, symbol->flags);
	add_name(out, symbol->name);
}

static void add_bpf(struct text *out, const struct sideband *record)
{
	text_printf(out, " type %u, flags %u, id %u", record->bpf.type, record->bpf.flags,
		    record->bpf.id);
}

static void add_cgroup(struct text *out, const struct sideband *record)
{
	text_printf(out, " cgroup: %" PRIu64 " ", record->cgroup.id);
	add_name(out, record->cgroup.path);
}

static void add_text_poke(struct text *out, const struct sideband *record)
{
	text_printf(out, " %" PRIx64 " old len %u new len %u", record->text_poke.address,
		    record->text_poke.old_length, record->text_poke.new_length);
}

static void add_hardware_id(struct text *out, const struct sideband *record)
{
	text_printf(out, " hw_id: %#" PRIx64, record->hardware_id);
}

static void add_deferred(struct text *out, const struct sideband *record)
{
	text_printf(out, "(IP, 0x%x): %d/%d: %#" PRIx64, record->misc, (int)record->id.pid,
		    (int)record->id.tid, record->deferred.cookie);
}

static void (*const writers[RECORD_FIRST_USER_TYPE])(struct text *, const struct sideband *) = {
	[RECORD_MMAP] = add_mmap,
	[RECORD_LOST] = add_lost,
	[RECORD_COMM] = add_comm,
	[RECORD_EXIT] = add_task,
	[RECORD_THROTTLE] = add_throttle,
	[RECORD_UNTHROTTLE] = add_throttle,
	[RECORD_FORK] = add_task,
	[RECORD_READ] = add_read,
	[RECORD_MMAP2] = add_mmap,
	[RECORD_AUX] = add_aux,
	[RECORD_ITRACE_START] = add_itrace_start,
	[RECORD_LOST_SAMPLES] = add_lost_samples,
	[RECORD_SWITCH] = add_switch,
	[RECORD_SWITCH_CPU_WIDE] = add_switch,
	[RECORD_NAMESPACES] = add_namespaces,
	[RECORD_KSYMBOL] = add_ksymbol,
	[RECORD_BPF_EVENT] = add_bpf,
	[RECORD_CGROUP] = add_cgroup,
	[RECORD_TEXT_POKE] = add_text_poke,
	[RECORD_AUX_OUTPUT_HW_ID] = add_hardware_id,
	[RECORD_CALLCHAIN_DEFERRED] = add_deferred,
};

void sideband_add_text(struct text *out, const struct sideband *record)
{
	if (writers[record->type])
		writers[record->type](out, record);
	text_add_char(out, '\n');
}
