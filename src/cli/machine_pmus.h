/* The PMUs of this machine, as every command that takes -e or -M sees them. */
#pragma once

#include "pmu/registry.h"

/* For the option table of such a command. The field is a const char *. */
#define OPTION_VENDOR_EVENTS(field)                                    \
	OPTION(0, "vendor-events", "FOLDER", option_set_string, field, \
	       "read Intel's or Arm's event files (or set BRISK_VENDOR_EVENTS)")

/*
 * Honours SYSFS_PATH, TRACEFS_PATH and PERF_CPUID as perf does, and BRISK_VENDOR_EVENTS if the
 * folder is null.
 */
FALLIBLE machine_pmus_create(const char *vendor_folder, struct pmus **pmus);
