/* Asks for this very program's lines, from one thread and from many. */
#include "base/threads.h"
#include "object/elf_file.h"
#include "object/source.h"
#include "support/unit.h"

enum {
	PROBES = 4000,
};

struct survey {
	struct objects *objects;
	struct object *object;
	uint64_t start, size; /* of the code, in the file */
	bool is_backwards;
	struct source_frames frames[PROBES];
};

static void survey_destroy(struct survey *survey)
{
	for (size_t i = 0; i < PROBES; i++)
		vector_deinit(&survey->frames[i]);
	objects_destroy(survey->objects);
	free(survey);
}
DEFINE_AUTO(survey)

static struct survey *survey_create(const char *path)
{
	struct survey *survey = calloc(1, sizeof(*survey));
	AUTO(elf_file) *file = NULL;

	assert_ok(elf_file_open("/proc/self/exe", &file));
	survey->start = elf_section_named(file, ".text")->header.sh_offset;
	survey->size = elf_section_named(file, ".text")->header.sh_size;
	assert_ok(objects_create(&(struct object_options){ 0 }, &survey->objects));
	assert_ok(objects_intern(survey->objects, &(struct object_spec){ .path = slice_of(path) },
				 &survey->object));
	return survey;
}

static uint64_t offset_of_probe(const struct survey *survey, size_t probe)
{
	return survey->start + survey->size * probe / PROBES;
}

static FALLIBLE ask(void *context, uint32_t thread __attribute__((unused)), size_t item)
{
	struct survey *survey = context;
	const size_t probe = survey->is_backwards ? PROBES - 1 - item : item;

	return object_find_frames(survey->object, offset_of_probe(survey, probe),
				  &survey->frames[probe]);
}

static const char *path_of(struct source_line line)
{
	return line.file ? line.file->path : "";
}

TEST(neither_order_nor_threads_change_an_answer)
{
	AUTO(survey) *one = survey_create("/proc/self/exe");
	AUTO(survey) *many = survey_create("/proc/self/exe");
	size_t inlined = 0;

	many->is_backwards = true;
	assert_ok(threads_for_each(1, PROBES, ask, one));
	assert_ok(threads_for_each(8, PROBES, ask, many));
	for (size_t i = 0; i < PROBES; i++) {
		assert_int_equal(one->frames[i].count, many->frames[i].count);
		for (size_t depth = 0; depth < one->frames[i].count; depth++) {
			const struct source_frame *a = &one->frames[i].items[depth];
			const struct source_frame *b = &many->frames[i].items[depth];

			assert_string_equal(a->function, b->function);
			assert_string_equal(path_of(a->line), path_of(b->line));
			assert_int_equal(a->line.number, b->line.number);
			inlined += depth > 0;
		}
	}
	assert_true(inlined > 0);
}

TEST(equal_names_are_one_pointer_and_a_line_is_the_first_frames)
{
	AUTO(survey) *survey = survey_create("/proc/self/exe");
	AUTO_VECTOR(const char *) distinct = { 0 };

	assert_ok(threads_for_each(8, PROBES, ask, survey));
	for (size_t i = 0; i < PROBES; i++) {
		const struct source_frames *frames = &survey->frames[i];
		struct source_line line;

		assert_ok(object_find_line(survey->object, offset_of_probe(survey, i), &line));
		assert_ptr_equal(path_of(line), frames->count ? path_of(frames->items[0].line)
							      : path_of((struct source_line){ 0 }));
		assert_int_equal(line.number, frames->count ? frames->items[0].line.number : 0);
		vector_for_each(frame, frames) {
			size_t at = 0;

			while (at < distinct.count &&
			       strcmp(distinct.items[at], frame->function) != 0)
				at++;
			if (at == distinct.count)
				assert_ok(vector_push(&distinct, frame->function));
			assert_ptr_equal(distinct.items[at], frame->function);
		}
	}
	assert_true(distinct.count > 100);
}

TEST(an_object_without_a_file_has_no_source)
{
	AUTO(survey) *survey = survey_create("/proc/self/no-such-file");

	assert_ok(vector_push(&survey->frames[0], (struct source_frame){ .function = "stale" }));
	assert_ok(ask(survey, 0, 0));
	assert_int_equal(survey->frames[0].count, 0);
	assert_false(object_has_source(survey->object));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(neither_order_nor_threads_change_an_answer),
		cmocka_unit_test(equal_names_are_one_pointer_and_a_line_is_the_first_frames),
		cmocka_unit_test(an_object_without_a_file_has_no_source),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
