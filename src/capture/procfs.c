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

bool procfs_thread_status(uint32_t tid, struct thread_status *status)
{
	char path[PATH_SIZE], head[STATUS_SIZE];

	snprintf(path, sizeof(path), "/proc/%" PRIu32 "/task/%" PRIu32 "/status", tid, tid);

	AUTO_CLOSE const int fd = open(path, O_RDONLY | O_CLOEXEC);
	const ssize_t size = fd < 0 ? 0 : read(fd, head, sizeof(head) - 1);

	if (size <= 0)
		return false;
	head[size] = '\0';
	unescape_name(field(head, "Name:\t"), status->name);
	status->is_zombie = *field(head, "\nState:\t") == 'Z';
	status->pid = (uint32_t)strtoul(field(head, "\nTgid:"), NULL, 10);
	status->parent_pid = (uint32_t)strtoul(field(head, "\nPPid:"), NULL, 10);
	status->user = (uint32_t)strtoul(field(head, "\nUid:"), NULL, 10);
	status->is_runnable = *field(head, "\nState:\t") == 'R';
	status->tracer = (uint32_t)strtoul(field(head, "\nTracerPid:"), NULL, 10);
	status->pending_signals = strtoull(field(head, "\nSigPnd:"), NULL, 16);
	status->ignored_signals = strtoull(field(head, "\nSigIgn:"), NULL, 16);
	return true;
}
