/* One record's bytes, and the fields that all of the kernel's records can carry. */
#pragma once

#include "base/cursor.h"
#include "records/events.h"

/* Stands in for a pid, tid or cpu that was not recorded. */
#define NO_ID UINT32_MAX

struct record {
	const uint8_t *bytes; /* from the header on; not aligned */
	uint32_t type;
	uint16_t misc;
	uint16_t size; /* with the header */
	bool swapped;
};

/* Who, when and where: part of a sample, and the trailer of the other records. */
struct sample_id {
	uint32_t pid, tid;
	uint64_t time; /* 0 if not recorded */
	uint64_t id, stream_id;
	uint32_t cpu;
};

/* The caller has checked that a header is there. Its size is still to be checked. */
static inline struct record record_at(const uint8_t *bytes, bool swapped)
{
	return (struct record){ bytes, load_u32(bytes, swapped), load_u16(bytes + 4, swapped),
				load_u16(bytes + 6, swapped), swapped };
}

/* Fails for a size that would keep a reader from moving on. */
FALLIBLE record_check_size(uint16_t size);

static inline struct cursor record_body(const struct record *record)
{
	return cursor_over(record->bytes + RECORD_HEADER_SIZE,
			   (size_t)record->size - RECORD_HEADER_SIZE, record->swapped);
}

static inline uint16_t record_cpumode(const struct record *record)
{
	return record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
}

/* "MMAP2" for RECORD_MMAP2; null for an unknown type. */
const char *record_type_name(uint32_t type);

/* The fields of the trailer, without decoding the rest; 0 if it has none. */
uint64_t record_trailer_id(const struct record *record, const struct attr *attr);
uint64_t record_trailer_time(const struct record *record, const struct attr *attr);

/* The word at an offset from a struct sample_layout; 0 if the sample lacks it or is too short. */
static inline uint64_t sample_word(const struct record *record, uint8_t offset)
{
	return offset && offset + sizeof(uint64_t) <= record->size
		       ? load_u64(record->bytes + offset, record->swapped)
		       : 0;
}

/* The event that a kernel record belongs to; null if its id is unknown. Needs one event. */
static inline const struct event *record_event(const struct record *record,
					       const struct events *events)
{
	const struct event *first = events->items[0];

	if (events->count == 1)
		return first;

	/* All events keep the id in the same place, or nobody could find it. */
	const uint64_t id = record->type == RECORD_SAMPLE ? sample_word(record, first->layout.id)
							  : record_trailer_id(record, &first->attr);

	/* Records that the recorder made up have the id 0. */
	return id ? events_find_id(events, id) : first;
}

/* When a kernel record was made; 0 if it does not say. */
static inline uint64_t record_time(const struct record *record, const struct event *event)
{
	return likely(record->type == RECORD_SAMPLE) ? sample_word(record, event->layout.time)
						     : record_trailer_time(record, &event->attr);
}

/* The size of the trailer of a kernel record other than a sample. */
size_t record_trailer_size(const struct attr *attr);

/* Reads that trailer, and returns the body without it. */
struct cursor record_split_trailer(const struct record *record, const struct attr *attr,
				   struct sample_id *id);
