/*
 * A window that slides over a file or a pipe. Files are read and not mapped: one small buffer
 * stays in the cache, memory does not grow with the file, and a file that shrinks is no signal.
 */
#pragma once

#include "records/source.h"

struct stream {
	const char *path;
	int fd;
	bool is_seekable;
	uint64_t offset; /* of the window's first byte */
	uint64_t end;	 /* nothing is read from here on */
	uint8_t *buffer;
	size_t start, filled, capacity; /* the window is buffer[start..filled) */
};

static inline const uint8_t *stream_window(const struct stream *stream)
{
	return stream->buffer + stream->start;
}

static inline size_t stream_available(const struct stream *stream)
{
	return stream->filled - stream->start;
}

static inline struct origin stream_origin(const struct stream *stream)
{
	return (struct origin){ stream->path, stream->offset, stream->is_seekable ? stream->fd : -1,
				false };
}

/* Widens the window to `size` bytes or more, unless the input ends first. It may move. */
FALLIBLE stream_fill(struct stream *stream, size_t size);
/* `whole` tells whether there were that many bytes. */
FALLIBLE stream_skip(struct stream *stream, uint64_t size, bool *whole);
/* Only for a file. */
void stream_select(struct stream *stream, uint64_t offset, uint64_t end);
/* Frees the buffer, but keeps the file open for those who hold an origin in it. */
void stream_finish(struct stream *stream);
void stream_deinit(struct stream *stream);

/* For bytes that have been checked to be in the window. */
static inline void stream_consume(struct stream *stream, size_t size)
{
	stream->start += size;
	stream->offset += size;
}
