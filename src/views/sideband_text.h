/* What follows "PERF_RECORD_MMAP2" and its kin in `script` and in a dump. */
#pragma once

#include "base/text.h"
#include "records/sideband.h"

/* Ends with a newline. */
void sideband_add_text(struct text *out, const struct sideband *record);
