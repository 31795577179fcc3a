/* A data source in perf's words. */
#pragma once

#include "base/text.h"
#include "records/data_source.h"

/* "|OP LOAD|LVL L1 hit|SNP None|TLB L1 or L2 hit|LCK No|BLK  N/A" */
void data_source_add_text(struct text *out, uint64_t word);

/* "4K", or "N/A" for 0. */
void page_size_add_text(struct text *out, uint64_t size);

/* The parts of a data source. */
void data_source_add_level(struct text *out, const struct data_source *source);
void data_source_add_snoop(struct text *out, const struct data_source *source);
void data_source_add_tlb(struct text *out, const struct data_source *source);
void data_source_add_lock(struct text *out, const struct data_source *source);
void data_source_add_blocked(struct text *out, const struct data_source *source);
