#include "capture/cgroup.h"

#include <errno.h>
#include <fcntl.h>
#include <mntent.h>
#include <stdio.h>

struct error *cgroup_find_root(struct text *root)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	const size_t start = root->length;

	if (!mounts)
		return error_from_errno(errno, "cannot read /proc/self/mounts");
	for (const struct mntent *mount; (mount = getmntent(mounts));) {
		/* Where both are mounted, the controller belongs to version 1. */
		if ((strcmp(mount->mnt_type, "cgroup") == 0 && hasmntopt(mount, "perf_event")) ||
		    (strcmp(mount->mnt_type, "cgroup2") == 0 && root->length == start)) {
			root->length = start;
			text_add(root, mount->mnt_dir);
		}
	}
	endmntent(mounts);
	TRY(text_status(root));
	if (root->length == start)
		return error_set_hint(error_create("no cgroup file system is mounted"),
				      "mount one with 'sudo mount -t cgroup2 none /sys/fs/cgroup'");
	return NULL;
}

struct error *cgroup_open(const char *name, int *fd)
{
	AUTO_TEXT path = { 0 };

	TRY(cgroup_find_root(&path));
	text_printf(&path, "/%s", name + strspn(name, "/"));
	TRY(text_status(&path));
	*fd = open(text_string(&path), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (*fd < 0)
		return error_from_errno(errno, "cannot open the cgroup %s", text_string(&path));
	return NULL;
}
