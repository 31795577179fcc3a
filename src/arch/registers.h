/* The names of the registers that samples carry, by the recording's architecture. */
#pragma once

#include "base/compiler.h"

struct register_names {
	const char *const *names; /* by their bit in the attr's mask */
	size_t count;
};

/* `arch` is as uname has it, or null. An unknown one has no names. */
struct register_names register_names_for(const char *arch);
