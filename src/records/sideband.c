#include "records/sideband.h"

#include <sys/mman.h>

/*
 * A name runs to its NUL, even into what should be the trailer: recorders have made up
 * records with the trailer of another event, or with none.
 */
static struct slice decode_name(const struct record *record, struct cursor *body)
{
	const size_t room = body->overrun ? 0 : (size_t)(record->bytes + record->size - body->next);
	struct cursor rest = cursor_over(body->next, room, false);

	return cursor_text(&rest, room);
}

static void decode_file_identity(const struct record *record, struct cursor *body,
				 struct mmap_record *mmap)
{
	if (record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		const uint8_t size = cursor_u8(body);

		cursor_bytes(body, 3);

		const uint8_t *bytes = cursor_bytes(body, BUILD_ID_MAX_SIZE);

		mmap->build_id = build_id_from_bytes(bytes, bytes ? size : 0);
		return;
	}
	mmap->major = cursor_u32(body);
	mmap->minor = cursor_u32(body);
	mmap->inode = cursor_u64(body);
	mmap->inode_generation = cursor_u64(body);
}

static void decode_mmap(const struct record *record, struct cursor *body, struct mmap_record *mmap)
{
	mmap->pid = cursor_u32(body);
	mmap->tid = cursor_u32(body);
	mmap->start = cursor_u64(body);
	mmap->length = cursor_u64(body);
	mmap->page_offset = cursor_u64(body);
	if (record->type == RECORD_MMAP2) {
		decode_file_identity(record, body, mmap);
		mmap->protection = cursor_u32(body);
		mmap->flags = cursor_u32(body);
	} else {
		mmap->protection =
			record->misc & PERF_RECORD_MISC_MMAP_DATA ? PROT_READ : PROT_EXEC;
	}
	mmap->path = decode_name(record, body);
}

static void decode_task(struct cursor *body, struct task_record *task)
{
	task->pid = cursor_u32(body);
	task->parent_pid = cursor_u32(body);
	task->tid = cursor_u32(body);
	task->parent_tid = cursor_u32(body);
	task->time = cursor_u64(body);
}

/* The records that describe threads and their address spaces. */
static void decode_process_record(const struct record *record, struct cursor *body,
				  struct sideband *out)
{
	switch (record->type) {
	case RECORD_MMAP:
	case RECORD_MMAP2:
		decode_mmap(record, body, &out->mmap);
		break;
	case RECORD_COMM:
	case RECORD_ITRACE_START:
		out->comm.pid = cursor_u32(body);
		out->comm.tid = cursor_u32(body);
		if (record->type == RECORD_COMM)
			out->comm.name = decode_name(record, body);
		break;
	case RECORD_FORK:
	case RECORD_EXIT:
		decode_task(body, &out->task);
		break;
	case RECORD_SWITCH_CPU_WIDE:
		out->other_thread.pid = cursor_u32(body);
		out->other_thread.tid = cursor_u32(body);
		break;
	case RECORD_NAMESPACES:
		out->namespaces.pid = cursor_u32(body);
		out->namespaces.tid = cursor_u32(body);
		out->namespaces.links =
			cursor_words(body, 2 * cursor_count(body, cursor_u64(body), 16));
		break;
	case RECORD_CGROUP:
		out->cgroup.id = cursor_u64(body);
		out->cgroup.path = decode_name(record, body);
		break;
	case RECORD_CALLCHAIN_DEFERRED:
		out->deferred.cookie = cursor_u64(body);
		out->deferred.callchain = cursor_words(body, cursor_u64(body));
		break;
	}
}

/* The records that describe an event's counts and buffers. */
static void decode_event_record(const struct record *record, const struct attr *attr,
				struct cursor *body, struct sideband *out)
{
	switch (record->type) {
	case RECORD_LOST:
		out->lost.id = cursor_u64(body);
		out->lost.count = cursor_u64(body);
		break;
	case RECORD_LOST_SAMPLES:
		out->lost.count = cursor_u64(body);
		break;
	case RECORD_THROTTLE:
	case RECORD_UNTHROTTLE:
		out->throttle.time = cursor_u64(body);
		out->throttle.id = cursor_u64(body);
		out->throttle.stream_id = cursor_u64(body);
		break;
	case RECORD_READ:
		out->read.pid = cursor_u32(body);
		out->read.tid = cursor_u32(body);
		out->read.values = counter_values_decode(body, attr->read_format);
		break;
	case RECORD_AUX:
		out->aux.offset = cursor_u64(body);
		out->aux.size = cursor_u64(body);
		out->aux.flags = cursor_u64(body);
		break;
	case RECORD_AUX_OUTPUT_HW_ID:
		out->hardware_id = cursor_u64(body);
		break;
	}
}

/* The records that describe the kernel's own code. */
static void decode_kernel_record(const struct record *record, struct cursor *body,
				 struct sideband *out)
{
	switch (record->type) {
	case RECORD_KSYMBOL:
		out->ksymbol.address = cursor_u64(body);
		out->ksymbol.length = cursor_u32(body);
		out->ksymbol.type = cursor_u16(body);
		out->ksymbol.flags = cursor_u16(body);
		out->ksymbol.name = decode_name(record, body);
		break;
	case RECORD_BPF_EVENT:
		out->bpf.type = cursor_u16(body);
		out->bpf.flags = cursor_u16(body);
		out->bpf.id = cursor_u32(body);
		break;
	case RECORD_TEXT_POKE:
		out->text_poke.address = cursor_u64(body);
		out->text_poke.old_length = cursor_u16(body);
		out->text_poke.new_length = cursor_u16(body);
		break;
	}
}

bool sideband_decode(const struct record *record, const struct attr *attr,
		     struct sideband *sideband)
{
	memset(sideband, 0, sizeof(*sideband));
	sideband->type = record->type;
	sideband->misc = record->misc;

	struct cursor body = record_split_trailer(record, attr, &sideband->id);

	decode_process_record(record, &body, sideband);
	decode_event_record(record, attr, &body, sideband);
	decode_kernel_record(record, &body, sideband);
	return !body.overrun;
}
