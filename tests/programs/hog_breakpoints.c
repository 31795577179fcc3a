/* hog_breakpoints COUNT PROGRAM...: runs the program with that many debug registers in use. */
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	const struct perf_event_attr attr = { .type = PERF_TYPE_BREAKPOINT,
					      .size = sizeof(attr),
					      .bp_type = HW_BREAKPOINT_W,
					      .bp_addr = 4096,
					      .bp_len = HW_BREAKPOINT_LEN_1,
					      .inherit = 1,
					      .exclude_kernel = 1 };

	if (argc < 3)
		return 2;
	for (int left = atoi(argv[1]); left; left--)
		if (syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0) < 0)
			return perror("perf_event_open"), 1;
	execv(argv[2], argv + 2);
	return 127;
}
