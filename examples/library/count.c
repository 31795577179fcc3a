/*
 * Counts events around a piece of its own code, which touches 1000 fresh pages.
 *
 *	cc count.c -o count $(pkg-config --cflags --libs brisk)
 *	./count page-faults,instructions
 */
#include <brisk/brisk.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
	PAGES = 1000,
};

static void touch_pages(void)
{
	const size_t page = (size_t)getpagesize(), size = PAGES * page;
	char *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (bytes == MAP_FAILED)
		return;
	madvise(bytes, size, MADV_NOHUGEPAGE);
	for (size_t i = 0; i < size; i += page)
		bytes[i] = 1;
	munmap(bytes, size);
}

static struct brisk_error *measure(struct brisk_counters *counters)
{
	struct brisk_error *error = brisk_counters_start(counters);

	if (error)
		return error;
	touch_pages();
	error = brisk_counters_stop(counters);
	return error ? error : brisk_counters_read(counters);
}

int main(int argc, char **argv)
{
	const struct brisk_count *count;
	struct brisk_counters *counters;
	struct brisk_error *error =
		brisk_counters_open(argc > 1 ? argv[1] : "page-faults", 0, NULL, &counters);

	if (!error)
		error = measure(counters);
	for (size_t i = 0; !error && (count = brisk_counters_at(counters, i)); i++) {
		if (count->is_supported)
			printf("%15" PRIu64 " %s\n", count->value, count->name);
		else
			printf("<not supported> %s\n", count->name);
	}
	brisk_counters_close(counters);
	if (!error)
		return 0;
	fprintf(stderr, "%s\n", brisk_error_message(error));
	brisk_error_destroy(error);
	return 1;
}
