/*
 * Files by build id from the servers in DEBUGINFOD_URLS. libdebuginfod brings in curl and a TLS
 * library, which would slow every start, so it is loaded only when the variable names a server.
 */
#pragma once

#include "object/elf_file.h"

enum served_file {
	SERVED_DEBUG_FILE,
	SERVED_PROGRAM,
};

/* Null if the file cannot be had. What a server sends is yet to be checked against the id. */
struct elf_file *debuginfod_open(const struct build_id *id, enum served_file kind);
/* Why the library could not be loaded, if it was needed; or null. */
const char *debuginfod_failure(void);
