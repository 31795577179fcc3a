/* What the commands that open events have in common: -v and -D. */
#pragma once

#include "capture/counters.h"

FALLIBLE option_count_up(void *field, const char *value);     /* uint32_t */
FALLIBLE option_set_schedule(void *field, const char *value); /* struct schedule */

/* For -v, names each event as it is opened. For -vv, shows its attr too. */
struct attr_watcher watcher_for(uint32_t verbosity, struct pmus *pmus);
