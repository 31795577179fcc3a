/* Where the live kernel's records go: into a file, or straight into an analysis. */
#pragma once

#include "base/text.h"

struct sink {
	/* Gets whole records, which it may change but cannot keep. */
	struct error *(*take)(void *context, uint8_t *records, size_t size);
	void *context;
};

/* Hands over records that were made up in a buffer, and empties it. */
static inline FALLIBLE sink_take_text(const struct sink *sink, struct text *records)
{
	const size_t size = records->length;

	TRY(text_status(records));
	records->length = 0;
	return size ? sink->take(sink->context, (uint8_t *)records->chars, size) : NULL;
}
