/*
 * observed NAME MILLISECONDS: does things that a careless tracer would disturb, until it has used
 * that much CPU time. It says "fine" if it noticed nothing, and otherwise fails. For x86-64.
 */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/rseq.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))
#define CHECK(condition) ((condition) ? (void)0 : fail(#condition))

static long budget_ms;
static volatile unsigned long sink;
static atomic_long handled;

static void fail(const char *condition)
{
	fprintf(stderr, "not so: %s (%s)\n", condition, strerror(errno));
	_exit(1);
}

static bool has_time(void)
{
	struct timespec used;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	return used.tv_sec * 1000 + used.tv_nsec / 1000000 < budget_ms;
}

static inline __attribute__((always_inline)) void count_up(int rounds)
{
	for (int i = 0; i < rounds; i++)
		sink += i;
}

static inline __attribute__((always_inline)) void spin(void)
{
	while (has_time())
		count_up(100000);
}

/* Three places for samples to fall, which differ so that the compiler does not merge them. */
static NOINLINE void in_thread(void)
{
	spin();
	sink += 1;
}

static NOINLINE void in_child(void)
{
	spin();
	sink += 2;
}

static NOINLINE void after_exec(void)
{
	spin();
	sink += 3;
}

static void handle(int number, void (*handler)(int, siginfo_t *, void *))
{
	sigaction(number, &(struct sigaction){ .sa_sigaction = handler, .sa_flags = SA_SIGINFO },
		  NULL);
}

static void *drain(void *fd)
{
	static char buffer[1 << 16];

	while (read(*(int *)fd, buffer, sizeof(buffer)) > 0)
		continue;
	return NULL;
}

/* Each of these calls fails or stops short if a signal is pending, even one without a handler. */
static void blocking(void)
{
	static char buffer[1 << 18];
	const int poller = epoll_create1(0), zeros = open("/dev/zero", O_RDONLY);
	struct epoll_event event;
	pthread_t reader;
	int ends[2];

	CHECK(pipe(ends) == 0 && pthread_create(&reader, NULL, drain, ends) == 0);
	for (int round = 0; has_time(); round++) {
		count_up(round % 7 * 20000);
		CHECK(write(ends[1], buffer, sizeof(buffer)) == sizeof(buffer));
		count_up(round % 5 * 20000);
		CHECK(read(zeros, buffer, sizeof(buffer)) == sizeof(buffer));
		count_up(round % 3 * 20000);
		CHECK(epoll_wait(poller, &event, 1, round % 4 == 0) == 0);
		CHECK(usleep(1) == 0);
	}
}

static void *nap(void *unused)
{
	const int poller = epoll_create1(0);
	struct epoll_event event;

	for (long round = 0; round < budget_ms / 5; round++) {
		count_up(300000);
		CHECK(epoll_wait(poller, &event, 1, 5 + (poller + round) % 12) == 0);
	}
	return unused;
}

/* Threads that fall asleep just after a tick, and wake about when the tracer gives up on them. */
static void naps(void)
{
	pthread_t threads[16];

	for (int i = 0; i < 16; i++)
		CHECK(pthread_create(&threads[i], NULL, nap, NULL) == 0);
	for (int i = 0; i < 16; i++)
		pthread_join(threads[i], NULL);
}

/* The kernel drops a signal that is ignored, unless its thread is traced. */
static void ignored_signals(void)
{
	const int poller = epoll_create1(0);
	const pid_t parent = getpid(), pest = fork();
	struct epoll_event event;

	while (!pest && kill(parent, SIGWINCH) == 0)
		usleep(200);
	if (!pest)
		_exit(0);
	for (int round = 0; has_time(); round++) {
		count_up(round % 7 * 100000);
		CHECK(epoll_wait(poller, &event, 1, 1) == 0);
	}
	kill(pest, SIGKILL);
}

static void on_numbered(int number, siginfo_t *info, void *context)
{
	(void)number, (void)context;
	CHECK(info->si_code == SI_QUEUE && info->si_value.sival_int == handled++);
}

static void queued_signals(void)
{
	enum {
		COUNT = 500
	};
	const pid_t parent = getpid();

	handle(SIGRTMIN, on_numbered);
	if (!fork()) {
		for (int i = 0; i < COUNT; i++, usleep(100))
			CHECK(sigqueue(parent, SIGRTMIN, (union sigval){ i }) == 0);
		_exit(0);
	}
	while (waitpid(-1, NULL, WNOHANG) == 0 || has_time())
		count_up(100000);
	CHECK(handled == COUNT);
}

static sigjmp_buf recovery;

static void on_trap(int number, siginfo_t *info, void *context)
{
	(void)info, (void)context;
	handled++;
	if (number == SIGSEGV)
		siglongjmp(recovery, 1);
}

static void own_traps(void)
{
	volatile char *forbidden = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	handle(SIGTRAP, on_trap);
	handle(SIGSEGV, on_trap);
	while (has_time()) {
		handled = 0;
		count_up(3000);
		__asm__ volatile("int3");
		count_up(5);
		if (!sigsetjmp(recovery, true))
			*forbidden = 1;
		CHECK(handled == 2);
	}
}

static void trap_flag(void)
{
	while (has_time())
		for (int i = 0; i < 10000; i++) {
			count_up(10);
			CHECK(!(__builtin_ia32_readeflags_u64() & 0x100));
		}
}

/* A forced SIGTRAP would unblock itself, and reset its action. */
static void trap_settings(void)
{
	struct sigaction action;
	sigset_t all, now;

	handle(SIGTRAP, on_trap);
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	in_thread();
	CHECK(sigpending(&now) == 0 && sigisemptyset(&now));
	CHECK(sigprocmask(SIG_UNBLOCK, &all, &now) == 0 && sigismember(&now, SIGTRAP));
	CHECK(sigaction(SIGTRAP, NULL, &action) == 0 && action.sa_sigaction == on_trap);
	signal(SIGTRAP, SIG_IGN);
	budget_ms *= 2;
	in_thread();
	CHECK(signal(SIGTRAP, SIG_DFL) == SIG_IGN);
}

/* The parent hears of its own stops, and of no others; and stopped means stopped. */
static void job_control(void)
{
	atomic_long *progress =
		mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	const pid_t child = fork();
	int status;

	if (!child)
		for (;;)
			++*progress;
	for (long round = 0; round < budget_ms / 2; round++) {
		for (const long before = *progress; *progress < before + round % 4 * 50000;)
			usleep(100);
		CHECK(waitpid(child, &status, WUNTRACED | WNOHANG) == 0);
		kill(child, SIGSTOP);
		CHECK(waitpid(child, &status, WUNTRACED) == child && WIFSTOPPED(status));

		const long stopped_at = *progress;

		usleep(500);
		CHECK(*progress == stopped_at);
		kill(child, SIGCONT);
	}
	kill(child, SIGKILL);
	CHECK(waitpid(child, &status, 0) == child && WTERMSIG(status) == SIGKILL);
}

static void *exec_from_thread(void *budget)
{
	in_thread();
	execl("/proc/self/exe", "observed", "after_exec", budget, NULL);
	fail("execl");
	return NULL;
}

static void expect_exit(pid_t child, int code)
{
	int status;

	CHECK(waitpid(child, &status, 0) == child && WIFEXITED(status) &&
	      WEXITSTATUS(status) == code);
}

static void family(void)
{
	char budget[32];
	pthread_t thread;
	pid_t child = fork();

	if (!child)
		in_child(), _exit(3);
	expect_exit(child, 3);
	child = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
	if (!child)
		in_child(), _exit(4); /* NOLINT(clang-analyzer-unix.Vfork) */
	expect_exit(child, 4);
	snprintf(budget, sizeof(budget), "%ld", 2 * budget_ms);
	pthread_create(&thread, NULL, exec_from_thread, budget);
	for (;;)
		count_up(1000);
}

static void *map_code(const void *code, size_t size, int protection)
{
	void *place = mmap((void *)0x10000000, size, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);

	memcpy(place, code, size);
	mprotect(place, size, protection);
	return place;
}

/* The jump leads to 0x18 and 0x19 in turn, but never where it did a moment before it runs. */
static void rewritten_code(void)
{
	static const unsigned char code[] = {
		0xff, 0x05, 0x08, 0,	0,    0,	  /* 0x00: incl 0x0e */
		0x80, 0x35, 0x06, 0,	0,    0,    0x01, /* 0x06: xorb $1, 0x13 */
		0xb8, 0,    0,	  0,	0,		  /* 0x0d: mov $calls, %eax */
		0xeb, 0x04, 0xcc, 0xcc, 0xcc, 0xcc,	  /* 0x12: jmp 0x18, or 0x19 */
		0xc3, 0xc3,				  /* 0x18: ret; ret */
	};
	int (*run)(void) = map_code(code, sizeof(code), PROT_READ | PROT_WRITE | PROT_EXEC);

	for (int calls = 0; has_time();)
		for (int i = 0; i < 1000; i++) {
			CHECK(run() == ++calls);
			count_up(4);
			CHECK(run() == ++calls);
		}
}

static void unreadable_code(void)
{
	static const unsigned char code[] = { 0xff, 0xcf, 0x75, 0xfc, 0xc3 }; /* dec; jnz; ret */
	void (*run)(int) = map_code(code, sizeof(code), PROT_EXEC);

	while (has_time())
		for (int i = 0; i < 1000; i++)
			run(20), count_up(20);
}

/* A stop inside the sequence makes the kernel send the thread to `aborted`, with no branch. */
NOINLINE void restartable(struct rseq *area)
{
	__asm__ volatile(".pushsection .data\n .balign 32\n"
			 "1: .long 0, 0\n .quad sequence, committed - sequence, aborted\n"
			 ".popsection\n"
			 "mov $3, %%ecx\n"
			 "retry: lea 1b(%%rip), %%rax\n mov %%rax, %0\n"
			 "sequence: dec %%ecx\n jg sequence\n"
			 "committed: jmp 2f\n"
			 ".long %c1\n"
			 "aborted: jmp retry\n"
			 "2:"
			 : "=m"(area->rseq_cs)
			 : "i"(RSEQ_SIG)
			 : "rax", "rcx", "cc");
}

static void sequences(void)
{
	CHECK(__rseq_size);
	while (has_time())
		for (int i = 0; i < 1000; i++) {
			restartable((void *)((char *)__builtin_thread_pointer() + __rseq_offset));
			count_up(10);
		}
}

static void vdso(void)
{
	struct timespec now;

	while (has_time())
		for (int i = 0; i < 10000; i++)
			CHECK(clock_gettime(CLOCK_MONOTONIC_COARSE, &now) == 0);
}

int main(int argc, char **argv)
{
#define NAMED(function)             \
	{                           \
#function, function \
	}
	static const struct {
		const char *name;
		void (*run)(void);
	} cases[] = {
		NAMED(blocking),       NAMED(ignored_signals),
		NAMED(queued_signals), NAMED(own_traps),
		NAMED(trap_flag),      NAMED(trap_settings),
		NAMED(job_control),    NAMED(family),
		NAMED(after_exec),     NAMED(naps),
		NAMED(rewritten_code), NAMED(unreadable_code),
		NAMED(sequences),      NAMED(vdso),
	};

	for (size_t i = 0; argc == 3 && i < sizeof(cases) / sizeof(*cases); i++) {
		if (strcmp(argv[1], cases[i].name) == 0) {
			budget_ms = atol(argv[2]);
			cases[i].run();
			return puts("fine") < 0;
		}
	}
	return 2;
}
