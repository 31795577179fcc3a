#include "object/debuginfod.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <pthread.h>
#include <stdio.h>

#define LIBRARY "libdebuginfod.so.1"

/* A library is loaded once for the whole process, and stays. */
static struct {
	pthread_once_t loading;
	__typeof__(debuginfod_begin) *begin;
	__typeof__(debuginfod_end) *end;
	__typeof__(debuginfod_find_debuginfo) *find_debug_file, *find_program;
	char failure[256];
} library = { .loading = PTHREAD_ONCE_INIT };

static void load(void)
{
	void *handle = dlopen(LIBRARY, RTLD_LAZY);

	if (!handle || !(library.begin = dlsym(handle, "debuginfod_begin")) ||
	    !(library.end = dlsym(handle, "debuginfod_end")) ||
	    !(library.find_debug_file = dlsym(handle, "debuginfod_find_debuginfo")) ||
	    !(library.find_program = dlsym(handle, "debuginfod_find_executable")))
		snprintf(library.failure, sizeof(library.failure), "%s", dlerror());
}

struct elf_file *debuginfod_open(const struct build_id *id, enum served_file kind)
{
	const char *urls = getenv("DEBUGINFOD_URLS");
	AUTO_FREE char *path = NULL;
	struct elf_file *file = NULL;

	if (!id->size || !urls || !slice_trim(slice_of(urls)).length)
		return NULL;
	pthread_once(&library.loading, load);

	debuginfod_client *client = *library.failure ? NULL : library.begin();

	if (!client)
		return NULL;

	AUTO_CLOSE const int fd =
		(kind == SERVED_PROGRAM ? library.find_program : library.find_debug_file)(
			client, id->bytes, id->size, &path);

	library.end(client);
	if (fd >= 0)
		error_destroy(elf_file_open(path, &file));
	return file;
}

const char *debuginfod_failure(void)
{
	return *library.failure ? library.failure : NULL;
}
