#include "records/encode.h"

enum {
	WORD = sizeof(uint64_t),
	MMAP2_IDENTITY_OFFSET = RECORD_HEADER_SIZE + 4 * WORD,
	MMAP2_IDENTITY_SIZE = 3 * WORD,
};

size_t record_begin(struct text *out, uint32_t type, uint16_t misc)
{
	const struct perf_event_header header = { .type = type, .misc = misc };
	const size_t start = out->length;

	text_add_bytes(out, &header, sizeof(header));
	return start;
}

static void pad_from(struct text *out, size_t start)
{
	text_repeat(out, '\0', (start - out->length) % WORD);
}

bool record_end(struct text *out, size_t start)
{
	pad_from(out, start);

	const uint16_t size = (uint16_t)(out->length - start);

	if (out->length - start > RECORD_MAX_SIZE) {
		out->length = start;
		return false;
	}
	if (!out->failed)
		memcpy(out->chars + start + offsetof(struct perf_event_header, size), &size,
		       sizeof(size));
	return true;
}

static void encode_name(struct text *out, struct slice name)
{
	const size_t start = out->length;

	text_add_bytes(out, name.chars, name.length);
	text_add_char(out, '\0');
	pad_from(out, start);
}

static void encode_pair(struct text *out, uint32_t first, uint32_t second)
{
	encode_u32(out, first);
	encode_u32(out, second);
}

static void encode_mmap(struct text *out, uint32_t type, const struct mmap_record *mmap)
{
	encode_pair(out, mmap->pid, mmap->tid);
	encode_u64(out, mmap->start);
	encode_u64(out, mmap->length);
	encode_u64(out, mmap->page_offset);
	if (type == RECORD_MMAP2) {
		encode_pair(out, mmap->major, mmap->minor);
		encode_u64(out, mmap->inode);
		encode_u64(out, mmap->inode_generation);
		encode_pair(out, mmap->protection, mmap->flags);
	}
	encode_name(out, mmap->path);
}

static void encode_trailer(struct text *out, const struct sample_id *id, const struct attr *attr)
{
	const uint64_t fields = attr->sample_id_all ? attr->sample_type : 0;

	if (fields & PERF_SAMPLE_TID)
		encode_pair(out, id->pid, id->tid);
	if (fields & PERF_SAMPLE_TIME)
		encode_u64(out, id->time);
	if (fields & PERF_SAMPLE_ID)
		encode_u64(out, id->id);
	if (fields & PERF_SAMPLE_STREAM_ID)
		encode_u64(out, id->stream_id);
	if (fields & PERF_SAMPLE_CPU)
		encode_pair(out, id->cpu, 0);
	if (fields & PERF_SAMPLE_IDENTIFIER)
		encode_u64(out, id->id);
}

void sideband_encode(struct text *out, const struct sideband *sideband, const struct attr *attr)
{
	const size_t start = record_begin(out, sideband->type, sideband->misc);

	switch (sideband->type) {
	case RECORD_MMAP:
	case RECORD_MMAP2:
		encode_mmap(out, sideband->type, &sideband->mmap);
		break;
	case RECORD_COMM:
		encode_pair(out, sideband->comm.pid, sideband->comm.tid);
		encode_name(out, sideband->comm.name);
		break;
	case RECORD_FORK:
	case RECORD_EXIT:
		encode_pair(out, sideband->task.pid, sideband->task.parent_pid);
		encode_pair(out, sideband->task.tid, sideband->task.parent_tid);
		encode_u64(out, sideband->task.time);
		break;
	case RECORD_LOST_SAMPLES:
		encode_u64(out, sideband->lost.count);
		break;
	}
	encode_trailer(out, &sideband->id, attr);
	if (record_end(out, start) && !out->failed && sideband->type == RECORD_MMAP2 &&
	    sideband->mmap.build_id.size)
		mmap2_set_build_id((uint8_t *)out->chars + start, &sideband->mmap.build_id);
}

void mmap2_set_build_id(uint8_t *record, const struct build_id *id)
{
	const uint16_t misc = record_at(record, false).misc | PERF_RECORD_MISC_MMAP_BUILD_ID;
	uint8_t identity[MMAP2_IDENTITY_SIZE] = { id->size };

	memcpy(identity + sizeof(identity) - sizeof(id->bytes), id->bytes, sizeof(id->bytes));
	memcpy(record + MMAP2_IDENTITY_OFFSET, identity, sizeof(identity));
	memcpy(record + offsetof(struct perf_event_header, misc), &misc, sizeof(misc));
}

void file_identity_encode(struct text *out, uint32_t type, const struct file_identity *file)
{
	const size_t start = record_begin(out, type, file->cpumode | MISC_BUILD_ID_SIZE);

	encode_u32(out, (uint32_t)file->pid);
	text_add_bytes(out, file->build_id.bytes, sizeof(file->build_id.bytes));
	encode_u32(out, file->build_id.size);
	text_add_bytes(out, file->path, strlen(file->path) + 1);
	record_end(out, start);
}

uint32_t events_attr_size(const struct events *events)
{
	uint32_t size = PERF_ATTR_SIZE_VER0;

	vector_for_each(event, events)
		size = MAX(size, attr_smallest_size(&(*event)->attr));
	return size;
}

void attr_encode(struct text *out, const struct attr *attr, uint32_t size)
{
	struct attr sized = *attr;

	sized.size = size;
	text_add_bytes(out, &sized, size);
}
