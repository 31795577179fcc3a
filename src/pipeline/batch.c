#include "pipeline/batch.h"

#include "base/file.h"
#include "pipeline/trace_reader.h"

static bool holds_whole_records(const uint8_t *bytes, size_t size, bool swapped)
{
	size_t at = 0;

	while (size - at >= RECORD_HEADER_SIZE) {
		const size_t length = record_at(bytes + at, swapped).size;

		if (length < RECORD_HEADER_SIZE || length > size - at)
			return false;
		at += length;
	}
	return at == size;
}

struct error *run_read(const struct run *run, bool swapped, uint8_t *buffer)
{
	const struct origin *origin = &run->origin;
	size_t got;

	TRY(file_read_at(run->fd, buffer, run->size, run->offset, origin->path, &got));
	if (got < run->size || !holds_whole_records(buffer, got, swapped))
		return origin_blame(*origin,
				    error_create("the file changed while it was being read"));
	return NULL;
}

void run_destroy(struct run *run)
{
	if (!run)
		return;
	if (run->merge)
		trace_reader_rest(&run->merge->reader);
	free(run->merge);
	free(run->bytes);
	free(run);
}

void batch_destroy(struct batch *batch)
{
	if (!batch)
		return;
	run_destroy(batch->run);
	text_deinit(&batch->bytes);
	vector_deinit(&batch->entries);
	free(batch);
}

struct error *batch_add(struct batch *batch, const struct item *item, struct entry **entry)
{
	TRY(vector_push(&batch->entries, (struct entry){ .at = batch->bytes.length,
							 .event = item->event,
							 .moment = item->moment,
							 .origin = item->origin }));
	*entry = vector_last(&batch->entries);
	text_add_bytes(&batch->bytes, item->record.bytes, item->record.size);
	return text_status(&batch->bytes);
}
