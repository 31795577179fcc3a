/*
 * Prints the source frames at offsets of a file, for comparison with other symbolizers.
 *
 * Usage: symbolize PATH [build-id=HEX] [symfs=DIR] [mangled] [kernel=ADDRESS_OF_TEXT] < OFFSETS
 * Each offset gives a line: its symbol, and then a function and its PATH:LINE for each frame.
 */
#include <stdio.h>

#include "object/source.h"

static void print_notice(void *context __attribute__((unused)), const char *line)
{
	fprintf(stderr, "%s\n", line);
}

static FALLIBLE parse(struct slice word, struct object_spec *spec, struct object_options *options)
{
	if (slice_equals(word, "mangled")) {
		options->no_demangle = true;
	} else if (slice_skip(&word, "symfs=")) {
		options->symfs = word.chars;
	} else if (slice_skip(&word, "kernel=")) {
		options->vmlinux = spec->path.chars;
		spec->kind = OBJECT_KERNEL;
		spec->reference_symbol = slice_of("_text");
		return slice_to_u64(word, 0, &spec->reference_address);
	} else if (slice_skip(&word, "build-id=")) {
		for (size_t at = 0; at + 1 < word.length && at / 2 < BUILD_ID_MAX_SIZE; at += 2) {
			uint64_t byte;

			TRY(slice_to_u64((struct slice){ word.chars + at, 2 }, 16, &byte));
			spec->build_id.bytes[spec->build_id.size++] = (uint8_t)byte;
		}
	} else {
		return error_create("unknown argument %s", word.chars);
	}
	return NULL;
}

static FALLIBLE symbolize(char **words)
{
	struct object_spec spec = { .kind = OBJECT_FILE, .path = slice_of(*words) };
	struct object_options options = { 0 };
	CLEANUP(free_indirect) struct source_frames frames = { 0 };
	AUTO(objects) *objects = NULL;
	struct object *object;

	while (*++words)
		TRY(parse(slice_of(*words), &spec, &options));
	TRY(objects_create(&options, &objects));
	TRY(objects_intern(objects, &spec, &object));
	for (char line[32]; fgets(line, sizeof(line), stdin); putchar('\n')) {
		const uint64_t offset = strtoull(line, NULL, 0);
		const struct symbol *symbol = object_find_symbol(object, offset).symbol;

		TRY(object_find_frames(object, offset, &frames));
		fputs(symbol ? symbol_name(object, symbol) : "??", stdout);
		vector_for_each(frame, &frames)
			printf("\t%s\t%s:%u", frame->function,
			       frame->line.file ? frame->line.file->path : "??",
			       frame->line.number);
	}
	objects_explain(objects, &(struct notices){ .emit = print_notice });
	return NULL;
}

int main(int count, char **words)
{
	AUTO(error) *error = count > 1 ? symbolize(words + 1) : error_create("name a file");

	if (error)
		print_notice(NULL, error->message);
	return error != NULL;
}
