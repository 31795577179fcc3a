/*
 * Threads that are asleep when sampling starts left their CPUs unseen. /proc still tells their
 * program counter and stack pointer, which is enough to make up a sample for each.
 */
#pragma once

#include "capture/target.h"
#include "capture/waits.h"

/* A scope of whole CPUs has none: a machine's idle daemons would drown all else. */
FALLIBLE sleepers_find(const struct scope *scope, struct waits *waits);
