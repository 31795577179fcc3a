/* A running process as the owner of files: it may see other folders, and have another pid. */
#pragma once

#include <time.h>

#include "base/compiler.h"

/* When the process began, by the wall clock; 0 if there is none with that pid. */
time_t process_start_time(uint32_t pid);
/* The pid by which it knows itself, in its own pid namespace; 0 if it is gone. */
uint32_t process_own_pid(uint32_t pid);
/* Its /tmp, which stays usable when its mount namespace ends; negative if it is out of reach. */
int process_open_tmp(uint32_t pid);

/* Opens perf-PID.map in a folder if it is a regular file, and no link; negative if not. */
int perf_map_open(int folder, uint32_t pid);
/* Whether a file is the user's own, or root's. */
bool owner_is_trusted(uid_t owner);
