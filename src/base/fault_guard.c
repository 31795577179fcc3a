#include "base/fault_guard.h"

#include <setjmp.h>

static const int faults[] = { SIGSEGV, SIGFPE };
static _Thread_local sigjmp_buf *way_out;

static void on_fault(int number)
{
	if (way_out)
		siglongjmp(*way_out, 1);
	signal(number, SIG_DFL);
	raise(number);
}

void fault_guard_init(struct fault_guard *guard)
{
	/* With the signal left unblocked, a call needs no system call to save the mask. */
	const struct sigaction action = { .sa_handler = on_fault, .sa_flags = SA_NODEFER };

	for (size_t i = 0; i < COUNT_OF(faults); i++)
		sigaction(faults[i], &action, &guard->replaced[i]);
}

void fault_guard_deinit(const struct fault_guard *guard)
{
	for (size_t i = 0; i < COUNT_OF(faults); i++)
		sigaction(faults[i], &guard->replaced[i], NULL);
}

bool fault_guard_call(void (*function)(void *context), void *context)
{
	sigjmp_buf here;

	if (sigsetjmp(here, false)) {
		way_out = NULL;
		return false;
	}
	way_out = &here;
	function(context);
	way_out = NULL;
	return true;
}
