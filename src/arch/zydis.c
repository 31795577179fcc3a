#include "arch/zydis.h"

#include <dlfcn.h>
#include <stdio.h>

#include "base/once.h"

#define MAJOR ZYDIS_VERSION_MAJOR(ZYDIS_VERSION)
#define MINOR ZYDIS_VERSION_MINOR(ZYDIS_VERSION)

_Static_assert(MAJOR == 4, "brisk needs Zydis 4");

static struct {
	struct once loading;
	struct zydis functions;
	char failure[256];
} library;

/* The layout of its structures changes with the minor version, and so does its file name. */
static void load(void)
{
	char name[32];

	snprintf(name, sizeof(name), "libZydis.so.%d.%d", MAJOR, MINOR);

	void *handle = dlopen(name, RTLD_LAZY);
	bool complete = handle != NULL;

#define LOOK_UP(name) \
	complete = complete && (library.functions.name = dlsym(handle, "Zydis" #name));
	FOR_EACH_ZYDIS_FUNCTION(LOOK_UP)
#undef LOOK_UP
	if (!complete)
		snprintf(library.failure, sizeof(library.failure), "%s", dlerror());
}

struct error *zydis_load(const struct zydis **zydis)
{
	if (once_begin(&library.loading)) {
		load();
		once_end(&library.loading);
	}
	*zydis = &library.functions;
	if (!*library.failure)
		return NULL;
	return error_set_hint(error_create("decoding x86 code needs Zydis: %s", library.failure),
			      "install it: on Debian and Ubuntu the package is libzydis%d.%d",
			      MAJOR, MINOR);
}
