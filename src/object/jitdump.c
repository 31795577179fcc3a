#include "object/jitdump.h"

#include <ctype.h>
#include <sys/stat.h>

#include "base/cursor.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/index.h"

#define MAGIC UINT32_C(0x4a695444)
#define NO_CODE UINT32_MAX
#define LONGEST_IDLE_START (3600 * NS_PER_S)
#define NAMES_LIMIT (1024 * MIB)

enum {
	FILE_HEADER_SIZE = 40,
	PREFIX_SIZE = 16, /* of each record: its type, size and time */
	MACHINE_OFFSET = 12,
	LOAD_HEAD_SIZE = 56, /* of a CODE_LOAD record, up to the name */
	FLAG_ARCH_TIMESTAMP = 1,
	CODE_LOAD = 0,
	CODE_MOVE = 1,
	LONGEST_HEAD = 64 * 1024, /* the part of a record that is looked at */
	WINDOW_SIZE = 16 * LONGEST_HEAD,
};

/* The file is read and not mapped, because its runtime may truncate it at any time. */
struct reader {
	int fd;
	const char *path;
	bool swapped;
	uint8_t *window;
	uint64_t window_start;
	size_t window_size;

	struct text names;
	VECTOR(struct symbol) symbols;
	VECTOR(uint64_t) code_numbers; /* the runtime's own, for each symbol */
	struct index by_code_number;
	struct code_log *log;
};

static void reader_deinit(struct reader *reader)
{
	free(reader->window);
	text_deinit(&reader->names);
	vector_deinit(&reader->symbols);
	vector_deinit(&reader->code_numbers);
	index_deinit(&reader->by_code_number);
}

bool is_jitdump_path(struct slice path)
{
	const char *slash = memrchr(path.chars, '/', path.length);

	if (!slash)
		return false;

	struct slice name = { slash, (size_t)(path.chars + path.length - slash) };

	if (!slice_skip(&name, "/jit-") || !name.length || !isdigit((uint8_t)name.chars[0]))
		return false;

	/* Some runtimes add a random part to the pid. */
	const char *dot = memrchr(name.chars, '.', name.length);

	name = (struct slice){ dot, dot ? (size_t)(name.chars + name.length - dot) : 0 };
	return dot && (slice_equals(name, ".dump") || slice_equals(name, ".dump (deleted)"));
}

/* Offsets must not go back. */
static FALLIBLE look_at(struct reader *reader, uint64_t offset, struct cursor *bytes)
{
	if (!reader->window_size || offset - reader->window_start > WINDOW_SIZE - LONGEST_HEAD) {
		reader->window_start = offset;
		TRY(file_read_at(reader->fd, reader->window, WINDOW_SIZE, offset, reader->path,
				 &reader->window_size));
	}

	const size_t skipped = MIN(offset - reader->window_start, reader->window_size);

	*bytes = cursor_over(reader->window + skipped,
			     MIN(reader->window_size - skipped, (size_t)LONGEST_HEAD),
			     reader->swapped);
	return NULL;
}

static FALLIBLE read_header(struct reader *reader, uint64_t *size)
{
	struct cursor header;

	TRY(look_at(reader, 0, &header));

	const uint32_t magic = cursor_u32(&header);

	header.swapped = reader->swapped = magic == __builtin_bswap32(MAGIC);
	cursor_u32(&header); /* the version, of which runtimes give several for one format */
	*size = cursor_u32(&header);
	cursor_bytes(&header, 3 * sizeof(uint32_t)); /* the architecture, padding and the pid */
	reader->log->opened = cursor_u64(&header);
	reader->log->counts_ticks = cursor_u64(&header) & FLAG_ARCH_TIMESTAMP;
	if (header.overrun || *size < FILE_HEADER_SIZE || (magic != MAGIC && !reader->swapped))
		return error_create("%s has no jitdump header", reader->path);
	return NULL;
}

static FALLIBLE place(struct reader *reader, const struct symbol *symbol, uint64_t address,
		      uint64_t time)
{
	if (address > UINT64_MAX - symbol->size)
		return NULL;
	return vector_push(reader->log,
			   (struct code_placement){ time, address, symbol->size, symbol->address });
}

static uint32_t find_code(const struct reader *reader, uint64_t number)
{
	struct probe probe = index_probe(&reader->by_code_number, hash_word(number));

	for (uint32_t symbol; probe_next(&probe, &symbol);)
		if (reader->code_numbers.items[symbol] == number)
			return symbol;
	return NO_CODE;
}

static FALLIBLE load_code(struct reader *reader, struct cursor *body, uint64_t body_offset,
			  uint64_t time)
{
	const uint8_t *start = cursor_bytes(body, 2 * sizeof(uint64_t)); /* pid, tid and "vma" */
	const uint64_t address = cursor_u64(body), size = cursor_u64(body);
	const uint64_t number = cursor_u64(body);

	if (body->overrun || !size || size > UINT32_MAX)
		return NULL;

	const uint64_t name_offset = body_offset + (uint64_t)(body->next - start);
	const struct slice name = cursor_text(body, body->left);
	struct symbol symbol = { name_offset + name.length + 1, (uint32_t)size,
				 (uint32_t)reader->names.length };

	if (!slice_trim(name).length)
		return NULL;
	/* A runtime that leaves the code's bytes out must not make functions overlap. */
	if (reader->symbols.count)
		symbol.address = MAX(symbol.address, vector_last(&reader->symbols)->address +
							     vector_last(&reader->symbols)->size);
	if (reader->names.length > NAMES_LIMIT)
		return error_create("the names in %s exceed the limit of 1 GB", reader->path);
	text_add_bytes(&reader->names, name.chars, name.length);
	text_add_char(&reader->names, '\0');
	TRY(vector_push(&reader->symbols, symbol));
	/* A runtime that never moves code may give all of it one number. */
	if (find_code(reader, number) == NO_CODE)
		TRY(index_add(&reader->by_code_number, hash_word(number),
			      reader->code_numbers.count));
	TRY(vector_push(&reader->code_numbers, number));
	return place(reader, &symbol, address, time);
}

static FALLIBLE move_code(struct reader *reader, struct cursor *body, uint64_t time)
{
	cursor_bytes(body, 3 * sizeof(uint64_t)); /* pid, tid, "vma" and the old address */

	const uint64_t address = cursor_u64(body);

	cursor_u64(body); /* the size, which cannot change */

	const uint64_t number = cursor_u64(body);
	const uint32_t symbol = find_code(reader, number);

	return body->overrun || symbol == NO_CODE
		       ? NULL
		       : place(reader, &reader->symbols.items[symbol], address, time);
}

static FALLIBLE read_records(struct reader *reader, uint64_t offset, uint64_t file_size)
{
	for (uint32_t size; offset < file_size; offset += size) {
		struct cursor record;

		TRY(look_at(reader, offset, &record));

		const uint32_t type = cursor_u32(&record);

		size = cursor_u32(&record);

		const uint64_t time = cursor_u64(&record);

		if (record.overrun || size < PREFIX_SIZE || size > file_size - offset)
			break;
		record.left = MIN(record.left, size - PREFIX_SIZE);
		if (type == CODE_LOAD)
			TRY(load_code(reader, &record, offset + PREFIX_SIZE, time));
		else if (type == CODE_MOVE)
			TRY(move_code(reader, &record, time));
	}
	return text_status(&reader->names);
}

struct error *jitdump_read(int fd, const char *path, struct symbol_table *table,
			   struct code_log *log)
{
	CLEANUP(reader_deinit) struct reader reader = { .fd = fd, .path = path, .log = log };
	struct stat status = { 0 };
	uint64_t header_size;

	fstat(fd, &status);
	TRY(allocated(reader.window = malloc(WINDOW_SIZE)));
	TRY(read_header(&reader, &header_size));
	TRY(read_records(&reader, header_size, (uint64_t)status.st_size));
	/* V8 and others stamp the header by the wall clock, in microseconds. */
	if (log->count && (!log->opened || log->items[0].time - log->opened > LONGEST_IDLE_START))
		log->opened = log->items[0].time;
	*table = (struct symbol_table){
		.symbols = reader.symbols.items,
		.count = (uint32_t)reader.symbols.count,
		.strings = { { reader.names.chars, (uint32_t)reader.names.length } },
	};
	table->own_symbols = TAKE(reader.symbols.items);
	table->own_strings = TAKE(reader.names.chars);
	return NULL;
}

/* What the file lacks counts as 0. */
static FALLIBLE read_word(int fd, const char *path, uint64_t offset, uint32_t *word)
{
	uint32_t magic = 0;
	size_t got;

	*word = 0;
	TRY(file_read_at(fd, &magic, sizeof(magic), 0, path, &got));
	TRY(file_read_at(fd, word, sizeof(*word), offset, path, &got));
	if (magic != MAGIC)
		*word = __builtin_bswap32(*word);
	return NULL;
}

struct error *jitdump_read_machine(int fd, const char *path, uint16_t *machine)
{
	uint32_t word;

	TRY(read_word(fd, path, MACHINE_OFFSET, &word));
	*machine = (uint16_t)word;
	return NULL;
}

bool jitdump_has_code(int fd, const struct symbol *symbol, const char *name)
{
	const uint64_t before_code = LOAD_HEAD_SIZE + strlen(name) + 1;
	const uint64_t record = symbol->address - before_code;
	uint32_t type = 0, size = 0;
	AUTO(error) *error = read_word(fd, "the dump", record, &type)
				     ?: read_word(fd, "the dump", record + sizeof(type), &size);

	return !error && type == CODE_LOAD && size >= before_code + symbol->size;
}
