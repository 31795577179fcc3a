/*
 * Waits in known places, and prints for how many nanoseconds by its own clock.
 *
 * Usage: waiter naps      two threads nap 40 times, each time on another CPU
 *        waiter listens   says "ready", and blocks until its input ends
 *        waiter yields    two threads take turns on one CPU without ever sleeping
 */
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

static cpu_set_t allowed;
static _Atomic long napped;

static long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000 + time.tv_nsec;
}

static void move_to_cpu(int turn)
{
	cpu_set_t one;

	CPU_ZERO(&one);
	turn %= CPU_COUNT(&allowed);
	for (int cpu = 0; turn >= 0; cpu++)
		if (CPU_ISSET(cpu, &allowed) && turn-- == 0)
			CPU_SET(cpu, &one);
	sched_setaffinity(0, sizeof(one), &one);
}

static NOINLINE void nap(void)
{
	const long start = now();

	usleep(2000);
	napped += now() - start;
}

static NOINLINE void *take_naps(void *unused)
{
	for (int i = 0; i < 40; i++) {
		move_to_cpu(i);
		nap();
	}
	return unused;
}

static NOINLINE void *take_turns(void *unused)
{
	for (int i = 0; i < 200; i++)
		sched_yield();
	return unused;
}

static NOINLINE void listen_to_input(void)
{
	puts("ready");
	fflush(stdout);
	while (getchar() != EOF)
		continue;
}

int main(int argc, char **argv)
{
	void *(*job)(void *) = argc > 1 && !strcmp(argv[1], "naps") ? take_naps : take_turns;
	pthread_t other;

	if (argc > 1 && !strcmp(argv[1], "listens")) {
		listen_to_input();
		return 0;
	}
	sched_getaffinity(0, sizeof(allowed), &allowed);
	move_to_cpu(0);
	pthread_create(&other, NULL, job, NULL);
	job(NULL);
	pthread_join(other, NULL);
	printf("%ld\n", napped);
	return 0;
}
