/* Source files, read once and cut into lines. For one thread at a time. Zeroed means empty. */
#pragma once

#include <time.h>

#include "base/keys.h"
#include "base/text.h"

struct source_text {
	char *path;	       /* where it was found */
	struct error *trouble; /* why it could not be read, or null */
	struct timespec modified;
	struct text contents;	 /* with a NUL for each line's end */
	VECTOR(uint32_t) starts; /* of its lines */
};

struct source_texts {
	/* Optional: a file is first looked for under `prefix`, less `strip` of its folders. */
	const char *prefix;
	uint32_t strip;
	struct keys paths;
	VECTOR(struct source_text *) all;
};

/* A file that cannot be read is no error: it has no lines, and a trouble. */
FALLIBLE source_texts_get(struct source_texts *texts, const char *path,
			  const struct source_text **text);
void source_texts_deinit(struct source_texts *texts);

/* As it is in the file, whatever its encoding. Lines count from 1; null if there is no such. */
static inline const char *source_text_line(const struct source_text *text, uint32_t number)
{
	return number && number <= text->starts.count
		       ? text->contents.chars + text->starts.items[number - 1]
		       : NULL;
}
