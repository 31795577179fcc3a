/* Puts the terminal back when a signal ends the process, be it Ctrl-C, a `kill` or a crash. */
#pragma once

#include <termios.h>

#include "base/compiler.h"

/*
 * From now on a fatal signal first writes `farewell` to the terminal and gives it these modes, and
 * then takes its course. Signals that are ignored stay so.
 */
void rescue_arm(int fd, const struct termios *modes, const char *farewell);
void rescue_disarm(void);
