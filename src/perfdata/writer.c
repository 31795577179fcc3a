#include "perfdata/writer.h"

#include "base/file.h"
#include "perfdata/writer_file.h"
#include "perfdata/writer_pipe.h"
#include "perfdata/writer_zstd.h"
#include "records/encode.h"

enum {
	FULL_SIZE = 512 * KIB, /* stays in the cache between being copied and being written */
};

struct writer {
	const struct output *output;
	const struct events *events;
	struct features *features;
	struct growing_file file;      /* unless the output is a stream */
	struct compressor *compressor; /* may be null */
	struct text pending;
	bool round_has_records;
	struct writer_sizes sizes;
};

static void add_round_marker(struct writer *writer)
{
	record_end(&writer->pending, record_begin(&writer->pending, RECORD_FINISHED_ROUND, 0));
}

static struct error *begin_file(struct writer *writer)
{
	/* perf cannot unpack without this feature, so it must not vanish while the table moves. */
	if (writer->compressor)
		pipe_add_feature(&writer->pending, FEATURE_COMPRESSED, writer->features,
				 writer->events);
	add_round_marker(writer);
	TRY(text_status(&writer->pending));
	TRY(growing_file_begin(&writer->file, writer->events, writer->features, &writer->pending));
	writer->pending.length = 0;
	return NULL;
}

static struct error *send_pending(struct writer *writer)
{
	const size_t size = writer->pending.length;

	writer->pending.length = 0;
	return file_write(writer->output->fd, writer->pending.chars, size, writer->output->name);
}

struct error *writer_create(const struct output *output, const struct events *events,
			    struct features *features, uint32_t zstd_level, struct writer **writer)
{
	AUTO(writer) *made = calloc(1, sizeof(*made));

	TRY(allocated(made));
	*made = (struct writer){ output, events, features, .file.output = output };
	if (zstd_level) {
		TRY(compressor_create(zstd_level, &made->compressor));
		features->compression = (struct compression_info){
			.type = COMPRESSION_ZSTD,
			.level = zstd_level,
			.ring_size = COMPRESSION_UNPACKED_LIMIT,
		};
		features->present |= BIT(FEATURE_COMPRESSED);
	}
	if (output->is_stream) {
		TRY(pipe_add_prologue(&made->pending, events, features));
		TRY(send_pending(made));
	} else {
		TRY(begin_file(made));
	}
	*writer = TAKE(made);
	return NULL;
}

void writer_destroy(struct writer *writer)
{
	if (!writer)
		return;
	growing_file_deinit(&writer->file);
	compressor_destroy(writer->compressor);
	text_deinit(&writer->pending);
	free(writer);
}

static void count_added(struct writer *writer, size_t size)
{
	writer->round_has_records |= size != 0;
	writer->sizes.records += size;
}

struct error *writer_add_plain(struct writer *writer, const void *records, size_t size)
{
	count_added(writer, size);
	text_add_bytes(&writer->pending, records, size);
	return text_status(&writer->pending);
}

struct error *writer_add(struct writer *writer, const void *records, size_t size)
{
	if (!writer->compressor)
		return writer_add_plain(writer, records, size);
	count_added(writer, size);
	return compressor_pack(writer->compressor, records, size, &writer->pending);
}

struct error *writer_add_trace(struct writer *writer, const struct trace_piece *piece)
{
	struct text *pending = &writer->pending;
	const struct section data = writer->file.data;
	const size_t start = pending->length;

	trace_piece_encode(pending, piece);
	TRY(text_status(pending));
	count_added(writer, pending->length - start);
	if (writer->output->is_stream)
		return NULL;
	return vector_push(
		&writer->features->trace_index,
		(struct section){ data.offset + data.size + start,
				  record_at((uint8_t *)pending->chars + start, false).size });
}

struct error *writer_end_round(struct writer *writer)
{
	if (writer->round_has_records)
		add_round_marker(writer);
	writer->round_has_records = false;
	return text_status(&writer->pending);
}

struct error *writer_flush(struct writer *writer)
{
	const size_t size = writer->pending.length;

	if (!size)
		return NULL;
	TRY(writer->output->is_stream ? send_pending(writer)
				      : growing_file_append(&writer->file, &writer->pending));
	writer->sizes.stored += size;
	return NULL;
}

struct error *writer_finish(struct writer *writer)
{
	const struct writer_sizes *sizes = &writer->sizes;

	/* On its own, since there may be room for the records but not for the features. */
	TRY(writer_flush(writer));
	if (writer->output->is_stream)
		return NULL;
	if (writer->compressor && sizes->stored)
		writer->features->compression.ratio =
			(uint32_t)((sizes->records + sizes->stored / 2) / sizes->stored);
	return growing_file_finish(&writer->file, writer->events, writer->features);
}

bool writer_is_full(const struct writer *writer)
{
	return writer->pending.length >= FULL_SIZE;
}

struct writer_sizes writer_sizes(const struct writer *writer)
{
	return writer->sizes;
}
