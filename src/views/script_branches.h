/* script's brstack, brstacksym and brstackoff. */
#pragma once

#include "views/script_code.h"

#define BRANCH_FIELDS (BIT(FIELD_BRSTACK) | BIT(FIELD_BRSTACKSYM) | BIT(FIELD_BRSTACKOFF))

/* Adds the stack in each of the forms that `fields` has. */
FALLIBLE script_add_branches(struct code_printer *printer, struct text *out, uint64_t fields,
			     const struct branch_stack *stack, const struct scene *scene);
