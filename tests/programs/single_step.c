/* single_step START COUNT PROGRAM: prints the addresses of an x86 program's instructions. */
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

static void await_trap(pid_t child)
{
	int status = 0;

	if (waitpid(child, &status, 0) != child || !WIFSTOPPED(status) ||
	    WSTOPSIG(status) != SIGTRAP)
		exit(1);
}

static void run_to(pid_t child, unsigned long address)
{
	ptrace(PTRACE_POKEUSER, child, offsetof(struct user, u_debugreg[0]), address);
	ptrace(PTRACE_POKEUSER, child, offsetof(struct user, u_debugreg[7]), 1L);
	ptrace(PTRACE_CONT, child, NULL, NULL);
	await_trap(child);
	ptrace(PTRACE_POKEUSER, child, offsetof(struct user, u_debugreg[7]), 0L);
}

int main(int argc, char **argv)
{
	if (argc < 4)
		return 2;

	const pid_t child = fork();

	if (!child) {
		ptrace(PTRACE_TRACEME, 0, NULL, NULL);
		execv(argv[3], argv + 3);
		_exit(127);
	}
	await_trap(child);
	run_to(child, strtoul(argv[1], NULL, 0));
	for (long left = atol(argv[2]); left; left--) {
		struct user_regs_struct registers;

		ptrace(PTRACE_GETREGS, child, NULL, &registers);
		printf("%llx\n", registers.rip);
		ptrace(PTRACE_SINGLESTEP, child, NULL, NULL);
		await_trap(child);
	}
	return kill(child, SIGKILL);
}
