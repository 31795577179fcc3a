/* Damages this very program in memory, where the sanitizers can see every stray read. */
#include "base/file.h"
#include "object/elf_symbols.h"
#include "object/layout.h"
#include "object/plt.h"
#include "support/unit.h"

struct region {
	size_t start, size;
};

struct regions {
	VECTOR_MEMBERS(struct region);
};

struct reading {
	struct layout layout;
	struct symbol_table symbols, plt;
};

static void reading_deinit(struct reading *reading)
{
	layout_deinit(&reading->layout);
	symbol_table_deinit(&reading->symbols);
	symbol_table_deinit(&reading->plt);
}

static void check_table(const struct symbol_table *table, const struct layout *layout)
{
	for (size_t i = 0; i < table->count; i++) {
		const struct symbol *symbol = &table->symbols[i];
		const struct symbol *found = symbol_table_find(table, symbol->address);
		uint64_t address;

		assert_non_null(found);
		assert_int_equal(found->address, symbol->address);
		assert_true(strlen(symbol_table_name(table, found)) < 16 * MIB);
		layout_to_address(layout, layout_to_offset(layout, found->address), &address);
	}
}

static FALLIBLE read_everything(const void *image, size_t size, size_t *symbols)
{
	CLEANUP(reading_deinit) struct reading reading = { 0 };
	AUTO(elf_file) *file = NULL;

	TRY(elf_file_from_image(image, size, &file));
	assert_true(elf_debug_link(file).name.length < size);
	TRY(layout_read(&reading.layout, file));
	TRY(elf_read_symbols(file, file, &reading.symbols));
	TRY(plt_read(file, &reading.symbols, &reading.plt));
	check_table(&reading.symbols, &reading.layout);
	check_table(&reading.plt, &reading.layout);
	*symbols = reading.symbols.count;
	return NULL;
}

/* The parts that are parsed, so that little damage is wasted on code and debug information. */
static void find_regions(const void *image, size_t size, struct regions *regions)
{
	AUTO(elf_file) *file = NULL;

	assert_ok(elf_file_from_image(image, size, &file));

	const GElf_Ehdr *header = &file->header;

	assert_ok(vector_push(regions, (struct region){ 0, sizeof(*header) }));
	assert_ok(vector_push(
		regions, (struct region){ header->e_phoff, header->e_phnum * sizeof(GElf_Phdr) }));
	vector_for_each(section, &file->sections) {
		const GElf_Shdr *own = &section->header;
		const size_t index = section - file->sections.items;

		if (own->sh_type == SHT_NOBITS ||
		    (own->sh_type == SHT_PROGBITS && !starts_with(section->name, ".plt")))
			continue;
		assert_ok(vector_push(
			regions,
			(struct region){ header->e_shoff + index * sizeof(*own), sizeof(*own) }));
		if (own->sh_size)
			assert_ok(vector_push(regions,
					      (struct region){ own->sh_offset, own->sh_size }));
	}
}

TEST(damage_gives_an_error_or_a_sound_table)
{
	static const uint8_t machines[] = { EM_X86_64, EM_386, EM_AARCH64, EM_ARM };
	CLEANUP(free_indirect) struct regions regions = { 0 };
	AUTO_TEXT program = { 0 };
	size_t symbols, refused = 0, survived = 0;
	uint64_t seed = 1;

	assert_ok(file_load("/proc/self/exe", 256 * MIB, &program));

	AUTO_FREE uint8_t *image = memcpy(malloc(program.length), program.chars, program.length);

	find_regions(image, program.length, &regions);
	for (int round = 0; round < 6000; round++) {
		size_t places[8];
		const size_t count = 1 + random_below(&seed, COUNT_OF(places));

		image[offsetof(GElf_Ehdr, e_machine)] = machines[round % COUNT_OF(machines)];
		image[offsetof(GElf_Ehdr, e_type)] = round % 7 ? ET_DYN : ET_REL;
		for (size_t i = 0; i < count; i++) {
			const struct region *region =
				&regions.items[random_below(&seed, regions.count)];
			const uint8_t values[] = { 0, 0xff, random_below(&seed, 20),
						   random_next(&seed) };

			places[i] = region->start + random_below(&seed, region->size);
			image[places[i]] = values[random_below(&seed, COUNT_OF(values))];
		}

		AUTO(error) *error = read_everything(image, program.length, &symbols);

		refused += error != NULL;
		survived += !error && symbols > 50;
		for (size_t i = 0; i < count; i++)
			image[places[i]] = program.chars[places[i]];
	}
	assert_in_range(refused, 100, 3000);
	assert_in_range(survived, 3000, 5900);
}

TEST(a_file_that_is_cut_short_is_refused)
{
	AUTO_TEXT program = { 0 };
	size_t symbols;

	assert_ok(file_load("/proc/self/exe", 256 * MIB, &program));
	assert_ok(read_everything(program.chars, program.length, &symbols));
	for (size_t size = program.length - 1; size; size = size * 7 / 8) {
		AUTO_FREE void *start = memcpy(malloc(size), program.chars, size);

		assert_fails("it", read_everything(start, size, &symbols));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(damage_gives_an_error_or_a_sound_table),
		cmocka_unit_test(a_file_that_is_cut_short_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
