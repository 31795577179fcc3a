/*
 * Whether a recording's branch stacks were traced in software. Those are sampled by time, and know
 * nothing of cycles or predictions. The mark is a capability of the PMU "software", whose clock
 * takes the samples, so every reader of the header shows it.
 */
#pragma once

#include "records/features.h"

FALLIBLE features_mark_software_branches(struct features *features);
bool features_have_software_branches(const struct features *features);
