/*
 * The binary log in which a JIT tells which code it put where, and when.
 *
 * A dump is an object like any file: a function's offset is where its bytes lie in the dump. So
 * loading or moving a function is mapping that part of the dump to an address.
 */
#pragma once

#include "base/slice.h"
#include "object/symbol_table.h"

struct code_placement {
	uint64_t time; /* by the runtime's clock */
	uint64_t address, size, offset;
};

/* Zeroed means empty. */
struct code_log {
	VECTOR_MEMBERS(struct code_placement);
	uint64_t opened;   /* when the dump was begun, or as near to that as it tells */
	bool counts_ticks; /* its clock is the CPU's counter, and not CLOCK_MONOTONIC */
};

/* A runtime announces its dump by mapping a file named jit-PID.dump. */
bool is_jitdump_path(struct slice path);

/* Reads up to the first record that is cut short or damaged. */
FALLIBLE jitdump_read(int fd, const char *path, struct symbol_table *table, struct code_log *log);
/* The architecture of the code, as an ELF header would give it. */
FALLIBLE jitdump_read_machine(int fd, const char *path, uint16_t *machine);
/* Whether the function's bytes follow its name, as they should. `name` is as the dump has it. */
bool jitdump_has_code(int fd, const struct symbol *symbol, const char *name);
