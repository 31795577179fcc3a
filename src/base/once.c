#include "base/once.h"

#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>

bool once_claim_or_wait(struct once *once)
{
	uint32_t seen = ONCE_NOT_BEGUN;

	if (atomic_compare_exchange_strong(&once->state, &seen, ONCE_RUNNING))
		return true;
	seen = ONCE_RUNNING;
	atomic_compare_exchange_strong(&once->state, &seen, ONCE_AWAITED);
	while (atomic_load(&once->state) != ONCE_DONE)
		syscall(SYS_futex, &once->state, FUTEX_WAIT_PRIVATE, ONCE_AWAITED, NULL);
	return false;
}

void once_end(struct once *once)
{
	if (atomic_exchange(&once->state, ONCE_DONE) == ONCE_AWAITED)
		syscall(SYS_futex, &once->state, FUTEX_WAKE_PRIVATE, INT_MAX);
}
