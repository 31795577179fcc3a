/*
 * Single-steps through its own code, libc and the dynamic loader on x86-64. Before each instruction
 * it writes what a sample would hold to standard output: the registers by their bits in perf's
 * mask, the size of the stack, and the stack. Its mappings go to standard error.
 */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

static volatile int is_done;
static volatile size_t sink, three = 3;
static char *stack_end;

static void put(const void *bytes, size_t size)
{
	if (write(STDOUT_FILENO, bytes, size) != (ssize_t)size)
		_exit(1);
}

static void on_step(int number, siginfo_t *info, void *context)
{
	static const int order[] = { REG_RAX, REG_RBX, REG_RCX, REG_RDX, REG_RSI, REG_RDI,
				     REG_RBP, REG_RSP, REG_RIP, REG_R8,	 REG_R9,  REG_R10,
				     REG_R11, REG_R12, REG_R13, REG_R14, REG_R15 };
	greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs, words[18];
	const greg_t trap_flag = 0x100;

	(void)info;
	registers[REG_EFL] |= trap_flag;
	if (is_done)
		registers[REG_EFL] &= ~trap_flag;
	if (is_done || number != SIGTRAP)
		return;
	for (int i = 0; i < 17; i++)
		words[i] = registers[order[i]];
	words[17] = (greg_t)stack_end - registers[REG_RSP];
	put(words, sizeof(words));
	put(stack_end - words[17], words[17]);
}

static int compare(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

/* A frame of unknown size that is realigned too: gcc describes it with expressions. */
static NOINLINE void realigned(size_t count)
{
	_Alignas(64) volatile char aligned[64] = { 1 };
	const char *words[count];

	for (size_t i = 0; i < count; i++)
		words[i] = &"cab"[i];
	qsort(words, count, sizeof(*words), compare);
	sink += aligned[0] + words[0][0];
}

static NOINLINE void large(void)
{
	volatile char frame[2000];

	frame[three] = 1;
	realigned(three);
	sink += frame[three];
}

static NOINLINE size_t recurse(size_t depth)
{
	const size_t before = sink;

	if (depth)
		sink += recurse(depth - 1);
	else
		large();
	return before + depth;
}

int main(int argc, char **argv)
{
	const struct sigaction action = { .sa_sigaction = on_step, .sa_flags = SA_SIGINFO };
	FILE *maps = fopen("/proc/self/maps", "r");

	for (int c; maps && (c = getc(maps)) != EOF;)
		putc(c, stderr);
	stack_end = (char *)argv;
	sigaction(SIGUSR1, &action, NULL);
	sigaction(SIGTRAP, &action, NULL);
	put("", 0); /* binds it now */
	raise(SIGUSR1);
	sink += recurse(argc + 1);
	is_done = 1;
	return 0;
}
