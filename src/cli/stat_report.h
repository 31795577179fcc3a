/* What can be done with a recording of `stat record`. */
#pragma once

#include "cli/input.h"
#include "cli/stat_display.h"

/* `stat report`. The settings are those that came before the word. */
FALLIBLE stat_report(struct invocation *call, const struct display_settings *earlier);

/* For `script`. */
FALLIBLE stat_print_sites(struct input *input);
