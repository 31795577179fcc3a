/*
 * A JIT in miniature. It prints its pid, and runs one piece of code under several names.
 *
 * jit map:  "first" at one address and "second" at another, listed in a perf map
 * jit dump: "first", then "second" in its place, then "first" moved elsewhere, in a jitdump file
 * jit none: tells nobody
 *
 * Each of the three runs is as long as the others, and sets the thread's name to what is right.
 */
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

enum {
	CODE_SIZE = 128,
	PAGE = 4096,
	CODE_LOAD = 0,
	CODE_MOVE = 1
};

static int output = -1;

__attribute__((noinline, no_stack_protector)) static void pattern(void)
{
	for (volatile int i = 0; i < 100000; i++)
		continue;
}

static uint64_t now(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static void run(char *code, const char *name)
{
	const uint64_t end = now(CLOCK_THREAD_CPUTIME_ID) + 40000000;

	memcpy(code, (const void *)pattern, CODE_SIZE);
	__builtin___clear_cache(code, code + CODE_SIZE);
	prctl(PR_SET_NAME, name);
	/* As real JITs do, which makes the kernel report the memory anew. */
	mprotect(code - (uintptr_t)code % PAGE, PAGE, PROT_READ | PROT_EXEC);
	while (now(CLOCK_THREAD_CPUTIME_ID) < end)
		((void (*)(void))code)();
	mprotect(code - (uintptr_t)code % PAGE, PAGE, PROT_READ | PROT_WRITE);
}

static void put(const void *bytes, size_t size)
{
	if (write(output, bytes, size) != (ssize_t)size)
		_exit(1);
}

static void put_prefix(uint32_t type, size_t size)
{
	put((uint32_t[]){ type, (uint32_t)(24 + size) }, 8);
	put((uint64_t[]){ now(CLOCK_MONOTONIC) }, 8);
	put((pid_t[]){ getpid(), getpid() }, 8);
}

static void load(char *code, const char *name, uint64_t number)
{
	const uint64_t fields[] = { (uintptr_t)code, (uintptr_t)code, CODE_SIZE, number };

	put_prefix(CODE_LOAD, sizeof(fields) + strlen(name) + 1 + CODE_SIZE);
	put(fields, sizeof(fields));
	put(name, strlen(name) + 1);
	put((const void *)pattern, CODE_SIZE);
}

static void move(char *from, char *to, uint64_t number)
{
	const uint64_t fields[] = { (uintptr_t)to, (uintptr_t)from, (uintptr_t)to, CODE_SIZE,
				    number };

	put_prefix(CODE_MOVE, sizeof(fields));
	put(fields, sizeof(fields));
}

static void with_dump(char *here, char *there)
{
	char path[64];

	snprintf(path, sizeof(path), "jit-%d.dump", getpid());
	output = open(path, O_RDWR | O_CREAT | O_TRUNC, 0644);
	if (mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, output, 0) == MAP_FAILED)
		_exit(1);
	put((uint32_t[]){ 0x4a695444, 1, 40, 62, 0, (uint32_t)getpid() }, 24);
	put((uint64_t[]){ now(CLOCK_MONOTONIC), 0 }, 16);
	load(here, "first", 1);
	run(here, "first");
	move(here, there, 1);
	load(here, "second", 2);
	run(here, "second");
	run(there, "first");
}

int main(int argc, char **argv)
{
	char *here = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char *there = here + CODE_SIZE, path[64];

	dprintf(STDOUT_FILENO, "%d\n", getpid());
	if (argc > 1 && strcmp(argv[1], "dump") == 0) {
		with_dump(here, there);
		return 0;
	}
	if (argc > 1 && strcmp(argv[1], "map") == 0) {
		snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
		output = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0644);
		dprintf(output, "%p %x first\n%p %x second\n", here, CODE_SIZE, there, CODE_SIZE);
	}
	run(here, "first");
	run(there, "second");
	run(here, "first");
	return 0;
}
