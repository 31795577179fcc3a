/* perf's pipe format, in which what a file has in its header comes as records before the rest. */
#pragma once

#include "base/text.h"
#include "records/features.h"

FALLIBLE pipe_add_prologue(struct text *out, const struct events *events,
			   const struct features *features);

/* Adds nothing if the section is too large for a record. */
void pipe_add_feature(struct text *out, enum feature feature, const struct features *features,
		      const struct events *events);
