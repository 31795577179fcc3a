#include "base/truncation.h"

#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

/* The access is tried again when this returns. */
static void replace_page(int number, siginfo_t *info, void *context)
{
	const size_t size = (size_t)getpagesize();
	char *page = (char *)info->si_addr - (uintptr_t)info->si_addr % size;

	(void)context;
	if (info->si_code == BUS_ADRERR &&
	    mmap(page, size, PROT_READ, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == page)
		return;
	signal(number, SIG_DFL);
	raise(number);
}

void survive_truncated_files(void)
{
	sigaction(SIGBUS,
		  &(struct sigaction){ .sa_sigaction = replace_page, .sa_flags = SA_SIGINFO },
		  NULL);
}
