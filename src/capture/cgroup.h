/* The cgroup hierarchy that perf events use: version 1's perf_event controller, or version 2. */
#pragma once

#include "base/text.h"

/* Appends the folder at which it is mounted. */
FALLIBLE cgroup_find_root(struct text *root);
/* Opens the folder of a cgroup, named from that root. */
FALLIBLE cgroup_open(const char *name, int *fd);
