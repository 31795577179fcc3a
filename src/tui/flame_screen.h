/* A flame graph in cells, hanging from the top: a line for each depth, and the costliest first. */
#pragma once

#include "tui/session.h"

/* Until the user goes back. It shows the samples whose own rows are within the zoom. */
FALLIBLE flame_screen_run(struct session *session);
