#include "capture/signals.h"

#include <errno.h>
#include <sys/signalfd.h>

static bool is_ignored(int number)
{
	struct sigaction action;

	return sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

struct error *signals_catch(struct signals *signals)
{
	static const int always[] = { SIGINT, SIGTERM, SIGCHLD, SIGPIPE, SIGXFSZ };
	sigset_t mask;

	sigemptyset(&mask);
	for (size_t i = 0; i < COUNT_OF(always); i++)
		sigaddset(&mask, always[i]);
	if (!is_ignored(SIGHUP)) /* as it is under nohup */
		sigaddset(&mask, SIGHUP);
	signals->fd = signalfd(-1, &mask, SFD_CLOEXEC | SFD_NONBLOCK);
	if (signals->fd < 0)
		return error_from_errno(errno, "cannot catch signals");
	/* If our parent left it ignored, children would vanish with their exit status. */
	signal(SIGCHLD, SIG_DFL);
	pthread_sigmask(SIG_BLOCK, &mask, &signals->original_mask);
	signals->caught = true;
	return NULL;
}

int signals_take_but_typed(const struct signals *signals, bool *was_typed)
{
	int stop = 0;

	for (struct signalfd_siginfo info; read(signals->fd, &info, sizeof(info)) > 0;)
		if (info.ssi_signo == SIGINT && info.ssi_code == SI_KERNEL)
			*was_typed = true;
		else if (info.ssi_signo == SIGINT || info.ssi_signo == SIGTERM ||
			 info.ssi_signo == SIGHUP)
			stop = (int)info.ssi_signo;
	return stop;
}

int signals_take(const struct signals *signals)
{
	bool was_typed = false;
	const int stop = signals_take_but_typed(signals, &was_typed);

	return was_typed ? SIGINT : stop;
}

void signals_deinit(struct signals *signals)
{
	if (!signals->caught)
		return;
	signals_take(signals);
	close(signals->fd);
	pthread_sigmask(SIG_SETMASK, &signals->original_mask, NULL);
	signals->caught = false;
}
