/* Opens a build's DWARF, and finds the unit that covers an address. */
#include "object/dwarf_unit.h"
#include "object/search_parts.h"

bool dwarf_went_well(struct dwarf *dwarf, struct error *error)
{
	if (!error)
		return true;
	pthread_mutex_lock(&dwarf->trouble_lock);

	const bool comes_first =
		!dwarf->trouble || strcmp(error->message, dwarf->trouble->message) < 0;

	error_destroy(comes_first ? dwarf->trouble : error);
	if (comes_first)
		dwarf->trouble = error;
	pthread_mutex_unlock(&dwarf->trouble_lock);
	return false;
}

const struct error *dwarf_trouble(const struct dwarf *dwarf)
{
	return dwarf->trouble;
}

/* Several units may claim an inline function. The linker kept the first one's code. */
static uint32_t rank_of(size_t index)
{
	return UINT32_MAX - (uint32_t)index;
}

/* Reads one unit's part of .debug_aranges. The unit itself will tell what this does not. */
static FALLIBLE add_listed_ranges(struct dwarf *dwarf, struct cursor *section, bool *is_listed)
{
	const uint8_t *start = section->next;
	uint8_t offset_size;
	struct cursor set = cursor_take_announced(section, &offset_size);
	const uint16_t version = cursor_u16(&set);
	const struct dwarf_unit *unit =
		dwarf_file_unit_at(&dwarf->main, cursor_sized(&set, offset_size));
	const size_t address_size = cursor_u8(&set), segment_size = cursor_u8(&set);

	if (version != 2 || !unit || address_size != unit->encoding.address_size || segment_size)
		return NULL;

	const size_t index = (size_t)(unit - dwarf->main.units.items);
	const size_t header_size = (size_t)(set.next - start);

	cursor_bytes(&set, align_up(header_size, 2 * address_size) - header_size);
	while (set.left >= 2 * address_size) {
		const uint64_t address = cursor_sized(&set, address_size);

		TRY(range_map_add(&dwarf->units, address,
				  address + cursor_sized(&set, address_size), rank_of(index)));
	}
	is_listed[index] = true;
	return NULL;
}

static FALLIBLE map_units(struct dwarf *dwarf)
{
	const struct dwarf_file *file = &dwarf->main;
	AUTO_FREE bool *is_listed = calloc(file->units.count + 1, sizeof(*is_listed));

	TRY(allocated(is_listed));
	dwarf->units.floor = dwarf->code_start;
	for (struct cursor section = file->sections[DEBUG_ARANGES].bytes; section.left;)
		TRY(add_listed_ranges(dwarf, &section, is_listed));
	for (size_t i = 0; i < file->units.count && file->allowance > 0; i++)
		if (!is_listed[i] && file->units.items[i].type != DW_UT_partial)
			dwarf_went_well(dwarf, unit_add_ranges(&file->units.items[i], &dwarf->units,
							       rank_of(i)));
	range_map_finish(&dwarf->units);
	return NULL;
}

static uint64_t start_of_code(const struct elf_file *file)
{
	uint64_t start = UINT64_MAX;

	vector_for_each(section, &file->sections)
		if (section->header.sh_flags & SHF_EXECINSTR)
			start = MIN(start, section->header.sh_addr);
	return start;
}

/* dwz moves what several files have in common to one more, and leaves its path and its id. */
static FALLIBLE open_supplement(struct dwarf *dwarf, const struct elf_file *file)
{
	struct dwarf_file *supplement = &dwarf->supplement;
	const struct supplement_link link = supplement_link_of(file);

	if (!link.path)
		return NULL;
	supplement->own_elf = search_supplement(dwarf->home.places, file, link);
	if (!supplement->own_elf)
		return error_set_hint(
			error_create("the part of its DWARF in %s is missing or of another build",
				     link.path),
			"install the package that has it, or set DEBUGINFOD_URLS");

	struct error *error = dwarf_file_read_sections(supplement, supplement->own_elf, false);

	if (!error)
		return dwarf_file_list_units(supplement);
	dwarf_file_deinit(supplement);
	return error;
}

struct error *dwarf_create(const struct elf_file *file, struct dwarf_home home,
			   struct dwarf **result)
{
	struct dwarf *dwarf = calloc(1, sizeof(*dwarf));

	TRY(allocated(dwarf));
	pthread_mutex_init(&dwarf->trouble_lock, NULL);
	dwarf->home = home;
	dwarf->elf = file;
	dwarf->main.dwarf = dwarf->supplement.dwarf = dwarf;
	dwarf->code_start = start_of_code(file);
	*result = dwarf;
	return NULL;
}

static void read_section(struct dwarf *dwarf, enum dwarf_section section)
{
	if (once_begin(&dwarf->reading_section[section])) {
		dwarf_went_well(dwarf,
				dwarf_file_read_section(&dwarf->main, dwarf->elf, section, false));
		once_end(&dwarf->reading_section[section]);
	}
}

void dwarf_open(struct dwarf *dwarf)
{
	/* Unpacking is the longest step, so threads that would wait for it take a section each. */
	for (size_t next; dwarf->sections_begun < DWARF_SECTIONS &&
			  (next = dwarf->sections_begun++) < DWARF_SECTIONS;)
		read_section(dwarf, (enum dwarf_section)next);
	if (!once_begin(&dwarf->indexing))
		return;
	for (enum dwarf_section section = 0; section < DWARF_SECTIONS; section++)
		read_section(dwarf, section);
	dwarf_went_well(dwarf, open_supplement(dwarf, dwarf->elf));
	dwarf_went_well(dwarf, dwarf_file_list_units(&dwarf->main));
	if (!dwarf_went_well(dwarf, map_units(dwarf)))
		range_map_deinit(&dwarf->units);
	once_end(&dwarf->indexing);
}

void dwarf_destroy(struct dwarf *dwarf)
{
	if (!dwarf)
		return;
	dwarf_file_deinit(&dwarf->main);
	dwarf_file_deinit(&dwarf->supplement);
	dwarf_file_deinit(&dwarf->package);
	elf_contents_deinit(&dwarf->package_index);
	range_map_deinit(&dwarf->units);
	error_destroy(dwarf->trouble);
	pthread_mutex_destroy(&dwarf->trouble_lock);
	free(dwarf);
}

struct dwarf_unit *dwarf_unit_for(struct dwarf *dwarf, uint64_t address)
{
	uint32_t rank;

	if (!range_map_find(&dwarf->units, address, &rank))
		return NULL;

	struct dwarf_unit *unit = &dwarf->main.units.items[UINT32_MAX - rank];

	return unit_open(unit) ? unit : NULL;
}

struct dwarf_line dwarf_find_line(struct dwarf *dwarf, uint64_t address)
{
	struct dwarf_unit *unit = dwarf_unit_for(dwarf, address);

	return unit ? unit_find_line(unit, address) : (struct dwarf_line){ 0 };
}
