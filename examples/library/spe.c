/*
 * Prints the operations in a bare Arm SPE buffer.
 *
 *	cc spe.c -o spe $(pkg-config --cflags --libs brisk)
 *	./spe < buffer.spe
 */
#include <brisk/brisk.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *kind_name(uint32_t kind)
{
	switch (kind) {
	case BRISK_SPE_LOAD:
		return "load";
	case BRISK_SPE_STORE:
		return "store";
	case BRISK_SPE_BRANCH:
		return "branch";
	default:
		return "other";
	}
}

static int print_operations(const void *bytes, size_t size)
{
	struct brisk_spe *spe;
	struct brisk_error *error = brisk_spe_open(bytes, size, 0, &spe);

	if (error) {
		fprintf(stderr, "%s\n", brisk_error_message(error));
		brisk_error_destroy(error);
		return 1;
	}
	for (const struct brisk_spe_operation *operation; (operation = brisk_spe_next(spe));)
		printf("%#" PRIx64 " %s %#" PRIx64 ", %" PRIu32 " cycles\n", operation->pc,
		       kind_name(operation->kind),
		       operation->kind == BRISK_SPE_BRANCH ? operation->target : operation->address,
		       operation->latency);
	printf("%" PRIu64 " dropped\n", brisk_spe_dropped(spe));
	brisk_spe_close(spe);
	return 0;
}

int main(void)
{
	struct stat file;
	const void *bytes = MAP_FAILED;

	if (fstat(STDIN_FILENO, &file) == 0)
		bytes = mmap(NULL, (size_t)file.st_size, PROT_READ, MAP_PRIVATE, STDIN_FILENO, 0);
	if (bytes != MAP_FAILED)
		return print_operations(bytes, (size_t)file.st_size);
	perror("cannot map the standard input");
	return 1;
}
