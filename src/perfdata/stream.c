#include "perfdata/stream.h"

#include <errno.h>

#define WINDOW_SIZE (256 * KIB)

/* The buffer grows only as bytes arrive, so a false size in the input costs nothing. */
static struct error *make_room(struct stream *stream)
{
	if (stream->start) {
		memmove(stream->buffer, stream_window(stream), stream_available(stream));
		stream->filled -= stream->start;
		stream->start = 0;
	}
	if (stream->filled < stream->capacity)
		return NULL;
	return vector_grow(&stream->buffer, &stream->capacity, stream->filled, WINDOW_SIZE, 1);
}

struct error *stream_fill(struct stream *stream, size_t size)
{
	while (stream_available(stream) < size) {
		const uint64_t position = stream->offset + stream_available(stream);

		if (position >= stream->end)
			break;
		TRY(make_room(stream));

		uint8_t *room = stream->buffer + stream->filled;
		const size_t wanted =
			MIN(stream->capacity - stream->filled, stream->end - position);
		const ssize_t got = stream->is_seekable
					    ? pread(stream->fd, room, wanted, (off_t)position)
					    : read(stream->fd, room, wanted);

		if (got == 0 && stream->is_seekable)
			return error_create("%s shrank while it was being read", stream->path);
		if (got == 0)
			stream->end = position;
		else if (got > 0)
			stream->filled += (size_t)got;
		else if (errno != EINTR)
			return error_from_errno(errno, "cannot read %s", stream->path);
	}
	return NULL;
}

struct error *stream_skip(struct stream *stream, uint64_t size, bool *whole)
{
	if (stream->is_seekable && size > stream_available(stream)) {
		*whole = size <= stream->end - stream->offset;
		stream_select(stream, *whole ? stream->offset + size : stream->end, stream->end);
		return NULL;
	}
	while (size) {
		TRY(stream_fill(stream, 1));

		const size_t step = MIN(size, stream_available(stream));

		if (!step)
			break;
		stream_consume(stream, step);
		size -= step;
	}
	*whole = size == 0;
	return NULL;
}

void stream_select(struct stream *stream, uint64_t offset, uint64_t end)
{
	stream->offset = offset;
	stream->end = end;
	stream->start = stream->filled = 0;
}

void stream_finish(struct stream *stream)
{
	free(TAKE(stream->buffer));
	stream->start = stream->filled = stream->capacity = 0;
}

void stream_deinit(struct stream *stream)
{
	stream_finish(stream);
	close_indirect(&stream->fd);
}
