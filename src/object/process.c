#include "object/process.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/file.h"

enum {
	PATH_SIZE = 64,
	START_TIME_FIELD = 22,
};

/* Empty if the process is gone. */
static const char *read_about(uint32_t pid, const char *file, struct text *text)
{
	char path[PATH_SIZE];

	snprintf(path, sizeof(path), "/proc/%" PRIu32 "/%s", pid, file);
	error_destroy(file_load(path, MIB, text));
	return text_string(text);
}

time_t process_start_time(uint32_t pid)
{
	AUTO_TEXT text = { 0 };
	/* The second field is a name in parentheses, which may hold anything. */
	const char *field = strrchr(read_about(pid, "stat", &text), ')');
	struct timespec uptime;

	for (int number = 2; field && number < START_TIME_FIELD; number++)
		field = strchr(field + 1, ' ');
	if (!field)
		return 0;
	clock_gettime(CLOCK_BOOTTIME, &uptime);
	return time(NULL) - uptime.tv_sec + strtol(field, NULL, 10) / sysconf(_SC_CLK_TCK);
}

/* "NSpid:\t4711\t1", from the outermost namespace to its own. */
uint32_t process_own_pid(uint32_t pid)
{
	AUTO_TEXT text = { 0 };
	const char *line = strstr(read_about(pid, "status", &text), "\nNSpid:");

	if (!line)
		return text.length ? pid : 0;

	const char *last = memrchr(line, '\t', strcspn(line + 1, "\n") + 1);

	return last ? (uint32_t)strtoul(last, NULL, 10) : pid;
}

int process_open_tmp(uint32_t pid)
{
	char path[PATH_SIZE];

	snprintf(path, sizeof(path), "/proc/%" PRIu32 "/root/tmp", pid);
	return open(path, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

int perf_map_open(int folder, uint32_t pid)
{
	char name[PATH_SIZE];
	struct stat status;

	snprintf(name, sizeof(name), "perf-%" PRIu32 ".map", pid);
	if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISREG(status.st_mode))
		return -1;
	return openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
}

bool owner_is_trusted(uid_t owner)
{
	return owner == 0 || owner == geteuid();
}
