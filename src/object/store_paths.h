/* How the files of the store get about in it without leaving it. */
#pragma once

#include <limits.h>

#include "base/slice.h"
#include "object/store.h"

#define STORE_LINKS ".build-id"
#define STORE_DRAFT_PREFIX ".draft-"
#define STORE_LINK_PREFIX "../../"

extern const char *const store_role_names[STORE_ROLES];

/* Where the link of an id is: ".build-id/xx" and "rest". */
struct store_link {
	char folder[sizeof(STORE_LINKS "/xx")];
	char name[BUILD_ID_TEXT_SIZE];
};

struct store_link store_link_of(const struct build_id *id);

/* Opens a folder below `top`, making it if asked to. Negative, with errno set, on failure. */
int store_walk(int top, struct slice path, bool create);
/* The path of the entry that an id's link leads to, from the top. False if there is none. */
bool store_read_link(int top, const struct build_id *id, char entry[PATH_MAX]);
/* The entry's folder; negative if there is none. */
int store_open_entry(int top, const struct build_id *id);
