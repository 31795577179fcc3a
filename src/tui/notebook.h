/* Keeps notices for the browser to show, since standard error cannot be used under it. */
#pragma once

#include <pthread.h>

#include "base/text.h"

struct notebook {
	struct notices notices;	    /* to write into it, from any thread */
	const struct notices *echo; /* gets them too */
	_Atomic bool is_quiet;	    /* but not while this is set */

	pthread_mutex_t lock; /* guards the rest */
	struct text lines;    /* each with an empty one after it */
	size_t count;
};

/* It must not move afterwards. */
void notebook_init(struct notebook *notebook, const struct notices *echo);
void notebook_deinit(struct notebook *notebook);

/* Appends the lines to `out`, which may be null, and returns how many they are. */
size_t notebook_read(struct notebook *notebook, struct text *out);
/* Adds the message and the hint, without an echo. */
void notebook_add_error(struct notebook *notebook, const struct error *error);
