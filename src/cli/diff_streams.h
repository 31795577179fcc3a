/* `diff --stream`, from the opened files on. */
#pragma once

#include "cli/side_input.h"

struct stream_settings {
	bool is_wanted, json;
	uint32_t top; /* 0 for the default */
};

/* There are two readers. */
FALLIBLE diff_streams(const struct stream_settings *settings, struct side_input *readers,
		      struct common_terms *terms, bool is_relative);
