/*
 * Work that the first thread to need it does, while the others wait. Zeroed means not yet done.
 *
 *	if (once_begin(&once)) {
 *		...
 *		once_end(&once);
 *	}
 */
#pragma once

#include <stdatomic.h>

#include "base/compiler.h"

enum once_state {
	ONCE_NOT_BEGUN,
	ONCE_RUNNING,
	ONCE_AWAITED,
	ONCE_DONE,
};

/* One word, so that every small part of a big structure can have its own. */
struct once {
	_Atomic uint32_t state;
};

bool once_claim_or_wait(struct once *once);

static inline bool once_begin(struct once *once)
{
	return unlikely(atomic_load_explicit(&once->state, memory_order_acquire) != ONCE_DONE) &&
	       once_claim_or_wait(once);
}

void once_end(struct once *once);
