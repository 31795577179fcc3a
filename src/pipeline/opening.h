/* The steps from an opened recording to one that can be run, in the order in which they are due. */
#pragma once

#include "object/object.h"
#include "perfdata/recording.h"
#include "pmu/registry.h"
#include "spe/synthesis.h"

/* A recording names files for us to read, so it takes trust. The caller adds the hint. */
FALLIBLE recording_check_owner(const struct recording *recording, const char *path);
/* Makes up the names that it lacks, and tells the events that stand for waits by theirs. */
FALLIBLE recording_name_events(struct recording *recording, struct pmus *pmus);
/* If it has an SPE trace, fills in all of the synthesis but what is asked of it. */
FALLIBLE recording_find_spe(const struct recording *recording, struct spe_synthesis *spe,
			    bool *found);
/* Adds to the options what the recording says of its machine and of its age. */
FALLIBLE recording_create_objects(const struct recording *recording, struct object_options options,
				  struct objects **objects);
