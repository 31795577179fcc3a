/*
 * For AArch64, without libc. At each breakpoint it writes what a sample would hold to standard
 * output: x0 to x30, sp and pc, the size of the stack, and the stack.
 */
#ifdef __aarch64__
#define NOINLINE __attribute__((noinline))

enum {
	WRITE = 64,
	EXIT = 93,
	KILL = 129,
	SIGACTION = 134,
	GETPID = 172
};
enum {
	SIGTRAP = 5,
	SIGUSR1 = 10,
	SA_SIGINFO = 4,
	SA_RESTORER = 0x4000000
};
enum {
	CONTEXT_REGISTERS = 23,
	SP = 31,
	PC = 32
};

static volatile long sink;
static long stack_end;

void sigreturn(void);
void with_low_record(void (*callee)(void));
void without_cfi(void (*callee)(void));

/* with_low_record has the kind of frame that gcc makes; without_cfi, that of a JIT. */
__asm__(".macro function name\n .global \\name\n .type \\name, %function\n \\name:\n .endm\n"
	"function _start\n .cfi_startproc\n .cfi_undefined x30\n"
	" mov x29, #0\n mov x0, sp\n bl run\n nop\n .cfi_endproc\n .size _start, . - _start\n"
	"function with_low_record\n .cfi_startproc\n stp x29, x30, [sp, #-96]!\n"
	" .cfi_def_cfa_offset 96\n .cfi_offset x29, -96\n .cfi_offset x30, -88\n mov x29, sp\n"
	" bl without_cfi\n ldp x29, x30, [sp], #96\n ret\n .cfi_endproc\n"
	" .size with_low_record, . - with_low_record\n"
	"function without_cfi\n stp x29, x30, [sp, #-48]!\n mov x29, sp\n blr x0\n"
	" ldp x29, x30, [sp], #48\n ret\n .size without_cfi, . - without_cfi\n nop\n"
	"function sigreturn\n mov x8, #139\n svc #0\n .size sigreturn, . - sigreturn\n");

static inline __attribute__((always_inline)) long call(long number, long a, long b, long c, long d)
{
	register long x0 __asm__("x0") = a, x1 __asm__("x1") = b, x2 __asm__("x2") = c;
	register long x3 __asm__("x3") = d, x8 __asm__("x8") = number;

	__asm__ volatile("svc #0" : "+r"(x0) : "r"(x1), "r"(x2), "r"(x3), "r"(x8) : "memory");
	return x0;
}

static void on_breakpoint(int number, void *info, long *context)
{
	long *registers = context + CONTEXT_REGISTERS;
	const long size = stack_end - registers[SP];

	call(WRITE, 1, (long)registers, (PC + 1) * sizeof(long), 0);
	call(WRITE, 1, (long)&size, sizeof(size), 0);
	call(WRITE, 1, registers[SP], size, 0);
	registers[PC] += 4;
}

static NOINLINE void leaf(void)
{
	__asm__ volatile("nop\n brk #0");
}

static NOINLINE void large(void)
{
	volatile char frame[5000];

	frame[sink & 1] = 1;
	leaf();
	sink += frame[sink & 1];
}

static NOINLINE void recurse(int depth)
{
	if (depth)
		recurse(depth - 1);
	else
		large();
	sink++;
}

static void on_signal(void)
{
	leaf();
	sink++;
}

static NOINLINE void interrupted(void)
{
	call(KILL, call(GETPID, 0, 0, 0, 0), SIGUSR1, 0, 0);
}

static void handle(long number, long handler)
{
	const long action[] = { handler, SA_SIGINFO | SA_RESTORER, (long)sigreturn, 0 };

	call(SIGACTION, number, (long)action, 0, sizeof(long));
}

void run(long first_stack_pointer)
{
	stack_end = first_stack_pointer;
	handle(SIGTRAP, (long)on_breakpoint);
	handle(SIGUSR1, (long)on_signal);
	recurse(2);
	interrupted();
	with_low_record(leaf);
	call(EXIT, 0, 0, 0, 0);
}
#endif
