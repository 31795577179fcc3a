/* "Did you mean": finds the known name that is nearest to a mistyped one. */
#pragma once

#include "base/slice.h"

struct suggestion {
	struct slice typed;
	const char *best; /* null while nothing is near enough */
	size_t distance;
};

/* The candidate must outlive the suggestion. Of equally near ones, the first wins. */
void suggestion_consider(struct suggestion *suggestion, const char *candidate);
/* Gives the error the hint "did you mean 'PREFIXbest'?", if there is a best. */
FALLIBLE suggestion_attach(const struct suggestion *suggestion, const char *prefix,
			   struct error *error);
