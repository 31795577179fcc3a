/* DWARF's stack machine, which linkage tables, signal frames and realigned stacks need. */
#pragma once

#include "unwind/frame.h"

/* The stack starts with `first` on it, unless that is null. */
enum step cfi_expression_run(const struct cfi_rule *rule, const struct frame_registers *frame,
			     const struct stack_copy *copy, const uint64_t *first,
			     uint64_t *result);
