/* PERF_SAMPLE_DATA_SRC in words: "|OP LOAD|LVL L1 hit|SNP None|TLB L1 or L2 hit|LCK No|BLK  N/A".
 */
#pragma once

#include "base/text.h"

void data_source_add_text(struct text *out, uint64_t source);
