#include "capture/kernel.h"

#include <errno.h>
#include <limits.h>
#include <linux/capability.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "base/file.h"

/* The inode of /proc/self/ns/user outside any container, which the kernel keeps fixed. */
#define INITIAL_USER_NAMESPACE 0xeffffffdU

static int open_event(void *context, const struct attr *attr, struct placement place)
{
	const unsigned long flags =
		PERF_FLAG_FD_CLOEXEC | (place.in_cgroup ? PERF_FLAG_PID_CGROUP : 0);
	struct attr copy = *attr; /* the kernel writes to the size if it dislikes it */
	const long fd =
		syscall(SYS_perf_event_open, &copy, place.thread, place.cpu, place.group_fd, flags);

	(void)context;
	return fd < 0 ? -errno : (int)fd;
}

static ssize_t read_event(void *context, int fd, void *buffer, size_t size)
{
	const ssize_t count = read(fd, buffer, size);

	(void)context;
	return count < 0 ? -errno : count;
}

static int control_event(void *context, int fd, unsigned long request, uintptr_t argument)
{
	(void)context;
	return ioctl(fd, request, argument) < 0 ? -errno : 0;
}

static bool read_setting(void *context, const char *name, int64_t *value)
{
	char path[PATH_MAX];
	AUTO_TEXT contents = { 0 };

	(void)context;
	snprintf(path, sizeof(path), "/proc/sys/kernel/%s", name);

	AUTO(error) *error = file_load(path, KIB, &contents);

	if (!error)
		*value = strtoll(text_string(&contents), NULL, 10);
	return !error;
}

static bool is_privileged(void *context)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = { 0 };
	struct stat namespace;

	(void)context;
	if (stat("/proc/self/ns/user", &namespace) == 0 &&
	    namespace.st_ino != INITIAL_USER_NAMESPACE)
		return false;
	return syscall(SYS_capget, &header, sets) == 0 &&
	       ((sets[CAP_TO_INDEX(CAP_PERFMON)].effective & CAP_TO_MASK(CAP_PERFMON)) ||
		(sets[CAP_TO_INDEX(CAP_SYS_ADMIN)].effective & CAP_TO_MASK(CAP_SYS_ADMIN)));
}

const struct kernel running_kernel = {
	.open = open_event,
	.read = read_event,
	.ioctl = control_event,
	.setting = read_setting,
	.is_privileged = is_privileged,
};

int kernel_try(const struct kernel *kernel, const struct attr *attr, struct placement place)
{
	struct attr sized = *attr;

	sized.size = attr_smallest_size(attr);

	AUTO_CLOSE const int fd = kernel->open(kernel->context, &sized, place);

	return fd < 0 ? -fd : 0;
}

/* Asks for no more than any user may have: the own thread, in user space. */
bool kernel_can_count(void *context, const struct attr *attr)
{
	const struct placement myself = { .cpu = ANY_CPU, .group_fd = -1 };
	struct attr trial = *attr;

	(void)context;
	trial.disabled = trial.exclude_kernel = trial.exclude_hv = true;
	trial.exclude_guest = true; /* Apple's PMU insists */
	return kernel_try(&running_kernel, &trial, myself) == 0;
}
