#include "capture/workload.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

enum {
	STATUS_NOT_RUN = 127,
	STATUS_SIGNAL_BASE = 128,
};

/* The gate closes on exec, which tells the parent of success. A failure sends the errno. */
_Noreturn static void run_child(int gate, char *const *argv, const sigset_t *mask,
				bool divert_stdout)
{
	char go;

	prctl(PR_SET_NAME, WORKLOAD_NAME);
	if (divert_stdout)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	if (TEMP_FAILURE_RETRY(read(gate, &go, 1)) == 1) {
		sigprocmask(SIG_SETMASK, mask, NULL);
		execvp(argv[0], argv);

		const int code = errno;

		send(gate, &code, sizeof(code), MSG_NOSIGNAL);
	}
	_exit(STATUS_NOT_RUN);
}

struct error *workload_prepare(struct workload *workload, char *const *argv,
			       const struct signals *signals, bool divert_stdout)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
		return error_from_errno(errno, "cannot start %s", argv[0]);

	AUTO_CLOSE int ours = ends[0];
	AUTO_CLOSE const int theirs = ends[1];
	const pid_t pid = fork();

	if (pid < 0)
		return error_from_errno(errno, "cannot start %s", argv[0]);
	if (pid == 0) {
		close(ours);
		if (workload->admits_tracer) /* for Yama, which otherwise admits only ancestors */
			prctl(PR_SET_PTRACER, (unsigned long)getppid());
		run_child(theirs, argv, &signals->original_mask, divert_stdout);
	}
	*workload = (struct workload){
		.pid = pid, .program = argv[0], .gate = take_fd(&ours), .state = WORKLOAD_HELD
	};
	return NULL;
}

static void reap(struct workload *workload, int flags)
{
	if (TEMP_FAILURE_RETRY(
		    wait4(workload->pid, &workload->wait_status, flags, &workload->usage)) != 0)
		workload->state = WORKLOAD_ENDED;
}

static struct error *explain_exec_failure(const char *program, int code)
{
	struct error *error = error_from_errno(code, "cannot run %s", program);
	const bool is_here = access(program, F_OK) == 0;

	if (code == ENOENT && is_here && !strchr(program, '/'))
		return error_set_hint(error, "it is not on the PATH: did you mean './%s'?",
				      program);
	if (code == ENOENT && is_here)
		return error_set_hint(error, "the file exists, but its interpreter does not: check "
					     "its #! line, also for a carriage return");
	return error;
}

void workload_release(struct workload *workload)
{
	workload->state = WORKLOAD_RUNNING;
	/* This fails only if it was killed meanwhile, which its exit status will tell. */
	send(workload->gate, "", 1, MSG_NOSIGNAL);
}

struct error *workload_confirm(struct workload *workload)
{
	AUTO_CLOSE const int gate = take_fd(&workload->gate);
	int code = 0;

	if (gate < 0 || TEMP_FAILURE_RETRY(read(gate, &code, sizeof(code))) <= 0)
		return NULL;
	if (workload->state != WORKLOAD_ENDED)
		reap(workload, 0);
	return explain_exec_failure(workload->program, code);
}

struct error *workload_start(struct workload *workload)
{
	workload_release(workload);
	return workload_confirm(workload);
}

bool workload_has_ended(struct workload *workload)
{
	if (workload->state == WORKLOAD_RUNNING)
		reap(workload, WNOHANG);
	return workload->state == WORKLOAD_ENDED;
}

void workload_terminate(struct workload *workload, const struct signals *signals)
{
	if (workload->state != WORKLOAD_RUNNING || workload_has_ended(workload))
		return;
	kill(workload->pid, SIGTERM);
	kill(workload->pid, SIGCONT);
	while (!workload_has_ended(workload)) {
		poll(&(struct pollfd){ .fd = signals->fd, .events = POLLIN }, 1, -1);
		if (signals_take(signals))
			kill(workload->pid, SIGKILL);
	}
}

int workload_exit_status(const struct workload *workload)
{
	const int status = workload->wait_status;

	return WIFSIGNALED(status) ? STATUS_SIGNAL_BASE + WTERMSIG(status) : WEXITSTATUS(status);
}

void workload_deinit(struct workload *workload)
{
	if (workload->state != WORKLOAD_NONE && workload->gate >= 0)
		close(take_fd(&workload->gate));
	if (workload->state == WORKLOAD_HELD)
		reap(workload, 0);
}
