#include "capture/procfs.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

enum {
	PATH_SIZE = 64,
	STATUS_SIZE = 16 * KIB, /* the signals come after a list of all groups */
	CPU_FIELD = 39,		/* of stat, in which the name is the second */
};

static struct error *add_numbered_entries(DIR *folder, struct id_set *ids)
{
	struct error *error = NULL;

	for (const struct dirent *entry; !error && (entry = readdir(folder));)
		if (isdigit((unsigned char)entry->d_name[0]))
			error = id_set_add(ids, (uint32_t)strtoul(entry->d_name, NULL, 10));
	closedir(folder);
	return error;
}

struct error *procfs_list_processes(struct id_set *pids)
{
	DIR *folder = opendir("/proc");

	return folder ? add_numbered_entries(folder, pids)
		      : error_from_errno(errno, "cannot list /proc");
}

struct error *procfs_list_threads(uint32_t pid, struct id_set *tids)
{
	char path[PATH_SIZE];

	snprintf(path, sizeof(path), "/proc/%" PRIu32 "/task", pid);

	DIR *folder = opendir(path);

	if (folder)
		return add_numbered_entries(folder, tids);
	if (errno == ENOENT || errno == ESRCH || errno == EACCES || errno == EPERM)
		return NULL;
	return error_from_errno(errno, "cannot list %s", path);
}

static const char *field(const char *status, const char *label)
{
	const char *found = strstr(status, label);

	return found ? found + strlen(label) : "";
}

/* The kernel writes a newline in a name as \n, and a backslash as two. */
static void unescape_name(const char *escaped, char name[THREAD_NAME_SIZE])
{
	size_t length = 0;

	for (; *escaped && *escaped != '\n' && length < THREAD_NAME_SIZE - 1; escaped++) {
		const bool is_escape = escaped[0] == '\\' && escaped[1];

		escaped += is_escape;
		name[length++] = (char)(is_escape && *escaped == 'n' ? '\n' : *escaped);
	}
	name[length] = '\0';
}

static bool read_thread_file(uint32_t tid, const char *name, char head[STATUS_SIZE])
{
	char path[PATH_SIZE];

	snprintf(path, sizeof(path), "/proc/%" PRIu32 "/task/%" PRIu32 "/%s", tid, tid, name);

	AUTO_CLOSE const int fd = open(path, O_RDONLY | O_CLOEXEC);
	const ssize_t size = fd < 0 ? 0 : read(fd, head, STATUS_SIZE - 1);

	head[MAX(size, 0)] = '\0';
	return size > 0;
}

bool procfs_thread_status(uint32_t tid, struct thread_status *status)
{
	char head[STATUS_SIZE];

	if (!read_thread_file(tid, "status", head))
		return false;
	unescape_name(field(head, "Name:\t"), status->name);
	status->is_zombie = *field(head, "\nState:\t") == 'Z';
	status->pid = (uint32_t)strtoul(field(head, "\nTgid:"), NULL, 10);
	status->parent_pid = (uint32_t)strtoul(field(head, "\nPPid:"), NULL, 10);
	status->user = (uint32_t)strtoul(field(head, "\nUid:"), NULL, 10);
	status->is_runnable = *field(head, "\nState:\t") == 'R';
	status->sleeps = strtoull(field(head, "\nvoluntary_ctxt_switches:"), NULL, 10);
	status->tracer = (uint32_t)strtoul(field(head, "\nTracerPid:"), NULL, 10);
	status->pending_signals = strtoull(field(head, "\nSigPnd:"), NULL, 16);
	status->ignored_signals = strtoull(field(head, "\nSigIgn:"), NULL, 16);
	return true;
}

/* Cuts the last of the line's hexadecimal numbers off. */
static uint64_t take_last_number(char *line)
{
	char *blank = strrchr(line, ' ');

	if (!blank)
		return 0;
	*blank = '\0';
	return strtoull(blank + 1, NULL, 16);
}

bool procfs_thread_position(uint32_t tid, struct thread_position *position)
{
	char line[STATUS_SIZE];
	const char *at = read_thread_file(tid, "stat", line) ? strrchr(line, ')') : NULL;

	for (int number = 2; at && number < CPU_FIELD; number++)
		at = strchr(at + 1, ' ');
	if (!at)
		return false;
	position->cpu = (uint32_t)strtoul(at, NULL, 10);
	if (read_thread_file(tid, "syscall", line) && starts_with(line, "running"))
		return false;
	position->program_counter = take_last_number(line);
	position->stack_pointer = take_last_number(line);
	return true;
}
