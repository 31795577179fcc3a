#include "cli/machine_pmus.h"

#include "capture/kernel.h"
#include "cli/terminal.h"

static const char *variable(const char *name)
{
	const char *value = getenv(name);

	return value && *value ? value : NULL;
}

/* Asks for no more than any user may have: the own thread, in user space. */
static bool can_open(void *context, const struct attr *attr)
{
	const struct placement myself = { .cpu = ANY_CPU, .group_fd = -1 };
	struct attr trial = *attr;

	(void)context;
	trial.disabled = trial.exclude_kernel = trial.exclude_hv = true;
	trial.exclude_guest = true; /* Apple's PMU insists */
	return kernel_try(&running_kernel, &trial, myself) == 0;
}

struct error *machine_pmus_create(const char *vendor_folder, struct pmus **pmus)
{
	const struct pmus_options options = {
		.sysfs = variable("SYSFS_PATH"),
		.tracefs = variable("TRACEFS_PATH"),
		.cpu_id = variable("PERF_CPUID"),
		.vendor_folder = vendor_folder ? vendor_folder : variable("BRISK_VENDOR_EVENTS"),
		.can_open = can_open,
		.notices = &terminal_notices,
	};

	return pmus_create(&options, pmus);
}
