/* For the commands that only pick between a `record` and a `report` of their own. */
#pragma once

#include "cli/command.h"

/*
 * The list ends with a null pointer, and its names are like "mem record". The one that is picked
 * gets the options on both sides of its name, so the command's own table must set nothing.
 */
FALLIBLE subcommand_run(struct invocation *call, const struct command *const *subcommands);
