/*
 * Does things a known number of times, or for a known CPU time.
 *
 * Usage: known_counts writes|calls|faults COUNT
 *        known_counts spin|threads MILLISECONDS
 *        known_counts address
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static volatile long watched = 1;

static __attribute__((noinline)) void burn(long milliseconds)
{
	for (struct timespec used = { 0 };
	     used.tv_sec * 1000 + used.tv_nsec / 1000000 < milliseconds;) {
		for (volatile int i = 0; i < 200000; i++)
			continue;
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	}
}

static void *work(void *milliseconds)
{
	prctl(PR_SET_NAME, "worker");
	puts("ready");
	fflush(stdout);
	getchar();
	burn(*(long *)milliseconds);
	return NULL;
}

int main(int argc, char **argv)
{
	static long count;
	const char *job = argc > 1 ? argv[1] : "";

	count = argc > 2 ? atol(argv[2]) : 0;
	if (!strcmp(job, "address")) {
		printf("%p\n", (void *)&watched);
	} else if (!strcmp(job, "writes")) {
		for (long i = 0; i < count; i++)
			watched = i;
	} else if (!strcmp(job, "calls")) {
		for (long i = 0; i < count; i++)
			syscall(SYS_getpgid, i);
	} else if (!strcmp(job, "faults")) {
		volatile char *page = mmap(NULL, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		for (long i = 0; i < count; i++) {
			*page = 1;
			madvise((void *)page, 1, MADV_DONTNEED);
		}
	} else if (!strcmp(job, "spin")) {
		burn(count);
	} else if (!strcmp(job, "threads")) {
		/* The worker waits for a line of input, and outlives the main thread. */
		pthread_t thread;

		pthread_create(&thread, NULL, work, &count);
		pthread_exit(NULL);
	} else {
		return 2;
	}
	return 0;
}
