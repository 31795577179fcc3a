/* Turns the terms and modifiers of an event into the fields of its request. */
#pragma once

#include "pmu/request.h"

/* What the steps of one parse share. */
struct resolver {
	struct pmus *pmus;
	struct arena *arena; /* for strings that requests keep */
	const char *fault;   /* after an error: where in the text */
	bool is_probing;     /* an unknown name is no mistake, so look for no better one */
};

/* Returns the error, having noted where it is. */
static inline FALLIBLE blame(struct resolver *resolver, struct slice where, struct error *error)
{
	if (error)
		resolver->fault = where.chars;
	return error;
}

/*
 * The request must have its PMU and type. `event` is the one whose name stood before the terms,
 * or null. A config= term replaces an earlier one, and format terms are ORed into the result.
 */
FALLIBLE terms_apply(struct resolver *resolver, const struct named_event *event, struct slice terms,
		     struct request *request);

/* "r1a8" or "r0x1a8". Leaves `config` alone if the name is something else. */
bool raw_config_parse(struct slice name, uint64_t *config);

/* Those of a group are applied after those of its members, and add to them. */
FALLIBLE modifiers_apply(struct resolver *resolver, struct slice letters, struct request *request);
