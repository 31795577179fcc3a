#include "pipeline/spill.h"

#include <errno.h>
#include <fcntl.h>

#include "base/file.h"

#define MOST_IN_MEMORY (128 * MIB)

static struct error *open_file(struct spill *spill)
{
	const char *chosen = getenv("TMPDIR"), *folder = chosen && chosen[0] ? chosen : "/var/tmp";

	spill->fd = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
	spill->has_file = spill->fd >= 0;
	return spill->has_file ? NULL
			       : error_from_errno(errno, "cannot create a file in %s", folder);
}

struct error *spill_write(struct spill *spill, const uint8_t *bytes, size_t size, int *fd,
			  uint64_t *offset)
{
	struct error *error = spill->has_file ? NULL : open_file(spill);

	*fd = spill->fd;
	*offset = spill->file_size;
	spill->file_size += size;
	return error_set_hint(error ? error
				    : file_write_at(*fd, bytes, size, *offset, "a temporary file"),
			      "the records need room to be sorted; TMPDIR names the folder");
}

struct error *spill_keep(struct spill *spill, struct run *run, const uint8_t *bytes)
{
	run->fd = run->origin.fd;
	run->offset = run->origin.offset;
	if (run->fd >= 0)
		return NULL;
	if (spill->in_memory > MOST_IN_MEMORY)
		return spill_write(spill, bytes, run->size, &run->fd, &run->offset);
	TRY(allocated(run->bytes = malloc(run->size)));
	memcpy(run->bytes, bytes, run->size);
	spill->in_memory += run->size;
	return NULL;
}

void spill_release(struct spill *spill, const struct run *run)
{
	if (run->fd < 0)
		spill->in_memory -= run->size;
}

void spill_deinit(struct spill *spill)
{
	if (spill->has_file)
		close(spill->fd);
}
