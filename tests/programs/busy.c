/*
 * busy [MILLISECONDS [fork|clock]] spends that much CPU time in work(): in a child that does not
 * exec, or asking for the time. With -DALONE it needs no library, and takes no arguments.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

__attribute__((noinline)) void work(int count)
{
	for (volatile int i = 0; i < count; i++)
		continue;
}

#ifdef ALONE
void _start(void)
{
	work(50000000);
	__asm__ volatile("syscall" : : "a"(60), "D"(0));
}
#else
static void ask_the_time(void)
{
	struct timespec now;

	for (int i = 0; i < 10; i++)
		clock_gettime(CLOCK_MONOTONIC, &now);
}

int main(int argc, char **argv)
{
	const clock_t end = (argc > 1 ? strtol(argv[1], NULL, 10) : 50) * CLOCKS_PER_SEC / 1000;
	const char *mode = argc > 2 ? argv[2] : "";

	if (strcmp(mode, "fork") == 0 && fork() != 0)
		return wait(NULL) < 0;
	while (clock() < end) {
		if (strcmp(mode, "clock") == 0)
			ask_the_time();
		else
			work(100000);
	}
	return 0;
}
#endif
