#include "records/record.h"

static const char *const type_names[RECORD_TYPE_COUNT] = {
	[RECORD_MMAP] = "MMAP",
	[RECORD_LOST] = "LOST",
	[RECORD_COMM] = "COMM",
	[RECORD_EXIT] = "EXIT",
	[RECORD_THROTTLE] = "THROTTLE",
	[RECORD_UNTHROTTLE] = "UNTHROTTLE",
	[RECORD_FORK] = "FORK",
	[RECORD_READ] = "READ",
	[RECORD_SAMPLE] = "SAMPLE",
	[RECORD_MMAP2] = "MMAP2",
	[RECORD_AUX] = "AUX",
	[RECORD_ITRACE_START] = "ITRACE_START",
	[RECORD_LOST_SAMPLES] = "LOST_SAMPLES",
	[RECORD_SWITCH] = "SWITCH",
	[RECORD_SWITCH_CPU_WIDE] = "SWITCH_CPU_WIDE",
	[RECORD_NAMESPACES] = "NAMESPACES",
	[RECORD_KSYMBOL] = "KSYMBOL",
	[RECORD_BPF_EVENT] = "BPF_EVENT",
	[RECORD_CGROUP] = "CGROUP",
	[RECORD_TEXT_POKE] = "TEXT_POKE",
	[RECORD_AUX_OUTPUT_HW_ID] = "AUX_OUTPUT_HW_ID",
	[RECORD_CALLCHAIN_DEFERRED] = "CALLCHAIN_DEFERRED",
	[RECORD_ATTR] = "ATTR",
	[RECORD_EVENT_TYPE] = "EVENT_TYPE",
	[RECORD_TRACING_DATA] = "TRACING_DATA",
	[RECORD_BUILD_ID] = "BUILD_ID",
	[RECORD_FINISHED_ROUND] = "FINISHED_ROUND",
	[RECORD_ID_INDEX] = "ID_INDEX",
	[RECORD_AUXTRACE_INFO] = "AUXTRACE_INFO",
	[RECORD_AUXTRACE] = "AUXTRACE",
	[RECORD_AUXTRACE_ERROR] = "AUXTRACE_ERROR",
	[RECORD_THREAD_MAP] = "THREAD_MAP",
	[RECORD_CPU_MAP] = "CPU_MAP",
	[RECORD_STAT_CONFIG] = "STAT_CONFIG",
	[RECORD_STAT] = "STAT",
	[RECORD_STAT_ROUND] = "STAT_ROUND",
	[RECORD_EVENT_UPDATE] = "EVENT_UPDATE",
	[RECORD_TIME_CONV] = "TIME_CONV",
	[RECORD_FEATURE] = "FEATURE",
	[RECORD_COMPRESSED] = "COMPRESSED",
	[RECORD_FINISHED_INIT] = "FINISHED_INIT",
	[RECORD_COMPRESSED2] = "COMPRESSED2",
	[RECORD_BPF_METADATA] = "BPF_METADATA",
	[RECORD_SCHEDSTAT_CPU] = "SCHEDSTAT_CPU",
	[RECORD_SCHEDSTAT_DOMAIN] = "SCHEDSTAT_DOMAIN",
};

#define AFTER_TRAILER_ID (PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

const char *record_type_name(uint32_t type)
{
	return type < RECORD_TYPE_COUNT ? type_names[type] : NULL;
}

struct error *record_check_size(uint16_t size)
{
	if (size >= RECORD_HEADER_SIZE)
		return NULL;
	return error_create("a record claims %u bytes, fewer than its own header", size);
}

/* The bytes taken by those of the one-word `fields` that the event has. */
static inline size_t size_of_fields(const struct attr *attr, uint64_t fields)
{
	size_t size = 0;

	for (fields &= attr->sample_type; fields; fields &= fields - 1)
		size += sizeof(uint64_t);
	return size;
}

/* The trailer's word that has those of `later_fields` after it. */
static uint64_t trailer_word(const struct record *record, const struct attr *attr,
			     uint64_t later_fields)
{
	struct cursor body = record_body(record);

	cursor_bytes(&body, body.left - size_of_fields(attr, later_fields) - sizeof(uint64_t));
	return attr->sample_id_all ? cursor_u64(&body) : 0;
}

uint64_t record_trailer_id(const struct record *record, const struct attr *attr)
{
	if (attr->sample_type & PERF_SAMPLE_IDENTIFIER)
		return trailer_word(record, attr, 0);
	return attr->sample_type & PERF_SAMPLE_ID ? trailer_word(record, attr, AFTER_TRAILER_ID)
						  : 0;
}

uint64_t record_trailer_time(const struct record *record, const struct attr *attr)
{
	if (!(attr->sample_type & PERF_SAMPLE_TIME))
		return 0;
	return trailer_word(record, attr, PERF_SAMPLE_ID | AFTER_TRAILER_ID);
}

size_t record_trailer_size(const struct attr *attr)
{
	const uint64_t fields =
		PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | AFTER_TRAILER_ID;

	return attr->sample_id_all ? size_of_fields(attr, fields) : 0;
}

struct cursor record_split_trailer(const struct record *record, const struct attr *attr,
				   struct sample_id *id)
{
	const uint64_t fields = attr->sample_id_all ? attr->sample_type : 0;
	struct cursor trailer = record_body(record);
	const struct cursor body = cursor_take(&trailer, trailer.left - record_trailer_size(attr));

	*id = (struct sample_id){ .pid = NO_ID, .tid = NO_ID, .cpu = NO_ID };
	if (fields & PERF_SAMPLE_TID) {
		id->pid = cursor_u32(&trailer);
		id->tid = cursor_u32(&trailer);
	}
	if (fields & PERF_SAMPLE_TIME)
		id->time = cursor_u64(&trailer);
	if (fields & PERF_SAMPLE_ID)
		id->id = cursor_u64(&trailer);
	if (fields & PERF_SAMPLE_STREAM_ID)
		id->stream_id = cursor_u64(&trailer);
	if (fields & PERF_SAMPLE_CPU) {
		id->cpu = cursor_u32(&trailer);
		cursor_u32(&trailer);
	}
	if (fields & PERF_SAMPLE_IDENTIFIER)
		id->id = cursor_u64(&trailer);
	return body;
}
