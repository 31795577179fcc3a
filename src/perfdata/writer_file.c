#include "perfdata/writer_file.h"

#include <errno.h>
#include <sys/stat.h>

#include "base/file.h"
#include "perfdata/reading.h"
#include "records/encode.h"

struct file_header {
	uint64_t magic, size, attr_size;
	struct section attrs, data, unused;
	uint64_t features[4];
};

_Static_assert(sizeof(struct file_header) == PERFDATA_FILE_HEADER_SIZE, "perf's layout");

static struct file_header header_of(const struct growing_file *file, uint64_t features)
{
	return (struct file_header){ .magic = PERFDATA_MAGIC,
				     .size = sizeof(struct file_header),
				     .attr_size = file->attr_size + sizeof(struct section),
				     .attrs = file->attrs,
				     .data = file->data,
				     .features = { features } };
}

static struct error *write_at(const struct growing_file *file, const void *bytes, size_t size,
			      uint64_t offset)
{
	return file_write_at(file->output->fd, bytes, size, offset, file->output->name);
}

static struct error *write_header(const struct growing_file *file, uint64_t features)
{
	const struct file_header header = header_of(file, features);

	return write_at(file, &header, sizeof(header), 0);
}

static size_t table_size(uint64_t present)
{
	return (size_t)__builtin_popcountll(present) * sizeof(struct section);
}

static void add_table(const struct growing_file *file, struct text *out)
{
	for (enum feature feature = 0; feature < FEATURE_COUNT; feature++)
		if (file->present & BIT(feature))
			text_add_bytes(out, &file->sections[feature], sizeof(struct section));
}

static void add_events(struct growing_file *file, const struct events *events)
{
	struct text *head = &file->head;
	struct section ids = { head->length, 0 };

	vector_for_each(event, events)
		text_add_bytes(head, (*event)->ids.items, (*event)->ids.count * sizeof(uint64_t));
	file->attr_size = events_attr_size(events);
	file->attrs.offset = head->length;
	vector_for_each(event, events) {
		ids = (struct section){ ids.offset + ids.size,
					(*event)->ids.count * sizeof(uint64_t) };
		attr_encode(head, &(*event)->attr, file->attr_size);
		text_add_bytes(head, &ids, sizeof(ids));
	}
	file->attrs.size = head->length - file->attrs.offset;
}

struct error *growing_file_begin(struct growing_file *file, const struct events *events,
				 const struct features *features, const struct text *records)
{
	struct text *head = &file->head;

	text_repeat(head, '\0', sizeof(struct file_header));
	add_events(file, events);
	file->present = features_to_encode(features, events);
	for (enum feature feature = 0; feature < FEATURE_COUNT; feature++) {
		const size_t start = head->length;

		if (file->present & BIT(feature))
			feature_encode(head, feature, features, events);
		file->sections[feature] = (struct section){ start, head->length - start };
	}
	text_repeat(head, '\0', align_up(head->length, sizeof(uint64_t)) - head->length);
	file->data = (struct section){ head->length, records->length };
	text_add_bytes(head, records->chars, records->length);
	add_table(file, head);
	TRY(text_status(head));

	const struct file_header header = header_of(file, file->present);

	memcpy(head->chars, &header, sizeof(header));
	return write_at(file, head->chars, head->length, 0);
}

/* `bytes` starts with `size` bytes of records, and goes on with the table. */
static struct error *replace_table(struct growing_file *file, uint64_t old_present,
				   struct text *bytes, size_t size)
{
	const uint64_t end = file->data.offset + file->data.size;
	const size_t length = bytes->length, overlap = MIN(length, table_size(old_present));

	TRY(text_status(bytes));
	bytes->length = 0;

	TRY(write_at(file, bytes->chars + overlap, length - overlap, end + overlap));
	TRY(write_header(file, 0));
	TRY(write_at(file, bytes->chars, overlap, end));
	file->data.size += size;
	return write_header(file, file->present);
}

static struct error *append(struct growing_file *file, struct text *records, size_t size)
{
	records->length = size;
	add_table(file, records);
	return replace_table(file, file->present, records, size);
}

/* The write that failed has made the file as long as it can get. Keeps the records that fit. */
static void use_last_room(struct growing_file *file, struct text *records, size_t size)
{
	const uint64_t used = file->data.offset + file->data.size + table_size(file->present);
	struct stat status;
	size_t fitting = 0;

	if (fstat(file->output->fd, &status) != 0)
		return;
	while (fitting < size) {
		const struct record record =
			record_at((const uint8_t *)records->chars + fitting, false);
		const size_t next = fitting + record.size + record_payload_size(&record);

		if (used + next > (uint64_t)status.st_size)
			break;
		fitting = next;
	}
	error_destroy(append(file, records, fitting));
}

struct error *growing_file_append(struct growing_file *file, struct text *records)
{
	const size_t size = records->length;
	struct error *error = append(file, records, size);

	if (error && (error->code == ENOSPC || error->code == EDQUOT || error->code == EFBIG))
		use_last_room(file, records, size);
	return error;
}

static bool head_holds(const struct growing_file *file, enum feature feature, const char *bytes,
		       size_t size)
{
	const struct section *section = &file->sections[feature];

	return section->size == size &&
	       (!size || memcmp(file->head.chars + section->offset, bytes, size) == 0);
}

struct error *growing_file_finish(struct growing_file *file, const struct events *events,
				  const struct features *features)
{
	const uint64_t old_present = file->present, present = features_to_encode(features, events);
	const uint64_t late_offset = file->data.offset + file->data.size + table_size(present);
	AUTO_TEXT late = { 0 };
	AUTO_TEXT tail = { 0 };

	for (enum feature feature = 0; feature < FEATURE_COUNT; feature++) {
		const size_t start = late.length;

		if (!(present & BIT(feature)))
			continue;
		feature_encode(&late, feature, features, events);
		TRY(text_status(&late));
		if (head_holds(file, feature, text_string(&late) + start, late.length - start))
			late.length = start;
		else
			file->sections[feature] =
				(struct section){ late_offset + start, late.length - start };
	}
	file->present = present;
	add_table(file, &tail);
	text_add_bytes(&tail, late.chars, late.length);
	return replace_table(file, old_present, &tail, 0);
}

void growing_file_deinit(struct growing_file *file)
{
	text_deinit(&file->head);
}
