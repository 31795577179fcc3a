/* What `script` prints of a recording of counts: each site's running total, unscaled. */
#pragma once

#include "records/counts.h"

FALLIBLE stat_add_sites(struct text *out, const struct counts *counts, bool with_heading);
