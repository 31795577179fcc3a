/* What the commands that show one recording's profile share. */
#pragma once

#include "cli/input.h"
#include "profile/profile.h"

/* Part of a command's table, for an enum grouping: --group. */
extern const struct option_spec grouping_options[];

/* Fails, and says why, if the merged profile has no sample. */
FALLIBLE input_check_for_samples(struct input *input, const struct profile *profile);
/* For a command that filters by the sampled address: the error of a filter that left nothing. */
FALLIBLE input_nothing_matches(const struct input *input);
/* Reads the whole recording, and names the frames. Fails if no sample is in the window. */
FALLIBLE input_read_profile(struct input *input, const struct profile_query *query,
			    struct profile **profile);
