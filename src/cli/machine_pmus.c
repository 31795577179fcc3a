#include "cli/machine_pmus.h"

#include "capture/kernel.h"
#include "cli/terminal.h"

static const char *variable(const char *name)
{
	const char *value = getenv(name);

	return value && *value ? value : NULL;
}

struct error *machine_pmus_create(const char *vendor_folder, struct pmus **pmus)
{
	const struct pmus_options options = {
		.sysfs = variable("SYSFS_PATH"),
		.tracefs = variable("TRACEFS_PATH"),
		.cpu_id = variable("PERF_CPUID"),
		.vendor_folder = vendor_folder ? vendor_folder : variable("BRISK_VENDOR_EVENTS"),
		.can_open = kernel_can_count,
		.notices = &terminal_notices,
	};

	return pmus_create(&options, pmus);
}
