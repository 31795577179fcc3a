#include "support/unit.h"

#include <limits.h>
#include <string.h>

void check_ok(struct error *error, const char *file, int line)
{
	if (!error)
		return;
	print_error("unexpected error: %s\n", error->message);
	_fail(file, line);
}

void check_fails(const char *part, struct error *error, const char *file, int line)
{
	if (!error || !strstr(error->message, part)) {
		print_error("expected an error with '%s', got: %s\n", part,
			    error ? error->message : "success");
		_fail(file, line);
	}
	error_destroy(error);
}

/* SplitMix64. */
uint64_t random_next(uint64_t *seed)
{
	uint64_t value = *seed += 0x9e3779b97f4a7c15;

	value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
	value = (value ^ value >> 27) * 0x94d049bb133111eb;
	return value ^ value >> 31;
}

uint64_t random_below(uint64_t *seed, uint64_t bound)
{
	return random_next(seed) % bound;
}

const char *own_path(void)
{
	static char path[PATH_MAX];

	assert_true(readlink("/proc/self/exe", path, sizeof(path) - 1) > 0);
	return path;
}
