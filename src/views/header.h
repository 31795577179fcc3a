/* A recording's header, as `--header` shows it. */
#pragma once

#include "perfdata/recording.h"
#include "pmu/registry.h"

/* `in_full` adds the topology and the caches, which are long on a large machine. */
FALLIBLE header_add_text(struct text *out, const struct recording *recording, struct pmus *pmus,
			 bool in_full);
