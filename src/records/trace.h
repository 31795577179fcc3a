/*
 * What a PMU writes into its AUX ring is a *trace*: bytes in the hardware's own format, which a
 * recording holds in pieces, each after a RECORD_AUXTRACE. The other records here tell a reader
 * whose the pieces are, and how the hardware's clock relates to that of the records.
 */
#pragma once

#include "base/text.h"
#include "records/sample.h"

/* Whose ring it is. Either `cpu` or `tid` may be NO_ID. */
struct trace_owner {
	uint32_t ring, cpu, tid;
};

struct trace_piece {
	struct trace_owner owner;
	uint64_t offset;       /* in all that the ring has ever held */
	struct bytes parts[2]; /* before and after the ring wraps around */
};

/* Appends the record, and the piece padded with zeros to whole words. */
void trace_piece_encode(struct text *out, const struct trace_piece *piece);

/* An entry of RECORD_ID_INDEX: where the descriptor with an id writes. */
struct id_place {
	uint64_t id, ring;
	int64_t cpu, tid; /* or -1 */
};

/* Appends as many records as it takes. */
void id_index_encode(struct text *out, const struct id_place *places, size_t count);

/* Appends a RECORD_TIME_CONV from a ring's first page. False if the kernel gives no conversion. */
bool time_conversion_encode(struct text *out, const struct perf_event_mmap_page *control);
