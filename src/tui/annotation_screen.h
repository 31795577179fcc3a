/* A function's instructions and source lines, from which calls and jumps can be followed. */
#pragma once

#include "tui/session.h"

/*
 * Until the user goes back. For an inlined frame, shows the function that holds it. If there is no
 * code to show, that is said on the screen and is no error.
 */
FALLIBLE annotation_screen_run(struct session *session, const struct frame *function);
