/*
 * Which thread a number stood for over time: the number of a CPU, which one thread runs on after
 * another, or a tid, which is reused. It is filled in any order, sorted once, and then only read.
 */
#pragma once

#include "base/vector.h"

struct thread_id {
	uint32_t pid, tid;
};

struct thread_log_entry {
	uint64_t since;
	uint32_t key;
	uint32_t order; /* of adding, to break ties */
	struct thread_id thread;
};

/* Zeroed means empty. */
struct thread_log {
	VECTOR_MEMBERS(struct thread_log_entry);
};

/* An answer, and the times for which it holds. Zeroed holds for none. */
struct thread_span {
	uint64_t since, length;
	uint32_t key;
	bool is_known;
	struct thread_id thread;
};

FALLIBLE thread_log_add(struct thread_log *log, uint32_t key, uint64_t since,
			struct thread_id thread);
void thread_log_sort(struct thread_log *log);
struct thread_span thread_log_search(const struct thread_log *log, uint32_t key, uint64_t time);

/* Searches only if `span` does not hold. Null if the log has nothing for the key by that time. */
static inline const struct thread_id *thread_log_find(const struct thread_log *log, uint32_t key,
						      uint64_t time, struct thread_span *span)
{
	if (unlikely(span->key != key || time - span->since >= span->length))
		*span = thread_log_search(log, key, time);
	return span->is_known ? &span->thread : NULL;
}
