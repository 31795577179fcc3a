/*
 * Stacks that are hard to unwind, on x86-64. Each case ends in a tenth of a second of burn().
 *
 * Usage: odd_stacks fault | alternate | null | context | jit | bare | libraries FIRST SECOND
 */
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

static volatile unsigned long sink;

NOINLINE void burn(void)
{
	for (const clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 10;)
		for (int i = 0; i < 500000; i++)
			sink++;
}

#ifdef LIBRARY
/* Builds differ in the size of this frame, and in nothing else. */
void LIBRARY(void)
{
	volatile char frame[FRAME];

	frame[0] = 1;
	burn();
	sink += frame[0];
}
#else
void before(void), faults_at_once(void), bare(void (*callee)(void));

/* The byte before the fault has another name and another frame. bare() offers nothing to go by. */
__asm__(".macro function name\n .type \\name, @function\n \\name:\n .endm\n .text\n"
	"function before\n .cfi_startproc\n push %rax\n .cfi_def_cfa_offset 16\n nop\n"
	" .cfi_endproc\n .size before, . - before\n"
	"function faults_at_once\n .cfi_startproc\n ud2\n .cfi_endproc\n .size faults_at_once, 2\n"
	"function bare\n push %rbp\n mov $1, %ebp\n call *%rdi\n pop %rbp\n ret\n"
	" .size bare, . - bare\n");

static void on_signal(int number)
{
	burn();
	_exit(number != SIGILL && number != SIGSEGV);
}

static NOINLINE void fault(int flags)
{
	const stack_t alternate = { .ss_sp = malloc(1 << 20), .ss_size = 1 << 20 };

	sigaltstack(&alternate, NULL);
	sigaction(SIGILL, &(struct sigaction){ .sa_handler = on_signal, .sa_flags = flags }, NULL);
	faults_at_once();
	sink++;
}

static NOINLINE void call_null(void)
{
	static void (*volatile nothing)(void);

	sigaction(SIGSEGV, &(struct sigaction){ .sa_handler = on_signal }, NULL);
	nothing(); /* NOLINT(clang-analyzer-core.CallAndMessage) */
	sink++;
}

static void coroutine(void)
{
	burn();
	sink++;
}

static void switch_context(void)
{
	static char stack[1 << 16];
	static ucontext_t ours, theirs;

	getcontext(&theirs);
	theirs.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
	theirs.uc_link = &ours;
	makecontext(&theirs, coroutine, 0);
	swapcontext(&ours, &theirs);
}

static NOINLINE void jit(void)
{
	/* push %rbp; mov %rsp, %rbp; sub $32, %rsp; call *%rdi; leave; ret */
	static const char code[] = "\x55\x48\x89\xe5\x48\x83\xec\x20\xff\xd7\xc9\xc3";
	void *page = mmap(NULL, sizeof(code), PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	((void (*)(void (*)(void)))memcpy(page, code, sizeof(code)))(burn);
	sink++;
}

static NOINLINE void visit(const char *path, const char *name)
{
	void *library = dlopen(path, RTLD_NOW);
	void (*function)(void) = (void (*)(void))dlsym(library, name);

	printf("%p\n", (void *)function);
	function();
	dlclose(library);
}

int main(int argc, char **argv)
{
	if (argc == 4) {
		visit(argv[2], "first");
		visit(argv[3], "other");
	} else if (!strcmp(argv[1], "null")) {
		call_null();
	} else if (!strcmp(argv[1], "context")) {
		switch_context();
	} else if (!strcmp(argv[1], "jit")) {
		jit();
	} else if (!strcmp(argv[1], "bare")) {
		bare(burn);
	} else {
		fault(strcmp(argv[1], "alternate") == 0 ? SA_ONSTACK : 0);
	}
	return sink == 1;
}
#endif
