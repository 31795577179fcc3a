#include "object/elf_identity.h"

#include <gelf.h>
#include <limits.h>
#include <stdio.h>
#include <sys/auxv.h>

#include "base/cursor.h"
#include "base/file.h"

enum {
	NOTES_SIZE_LIMIT = 64 * 1024,
};

static struct build_id find_in_notes(struct cursor notes, uint64_t alignment)
{
	const size_t size = notes.left;

	alignment = alignment == 8 ? 8 : 4;
	while (notes.left) {
		const uint32_t name_size = cursor_u32(&notes), id_size = cursor_u32(&notes);
		const uint32_t type = cursor_u32(&notes);
		const struct slice name = cursor_text(&notes, name_size);

		cursor_bytes(&notes, (notes.left - size) % alignment);

		const uint8_t *id = cursor_bytes(&notes, id_size);

		if (!notes.overrun && type == NT_GNU_BUILD_ID && slice_equals(name, ELF_NOTE_GNU))
			return build_id_from_bytes(id, id_size);
		cursor_bytes(&notes, (notes.left - size) % alignment);
	}
	return (struct build_id){ 0 };
}

static struct build_id find_in_range(Elf *elf, uint64_t offset, uint64_t size, uint64_t alignment)
{
	const bool swapped = elf_getident(elf, NULL)[EI_DATA] == ELFDATA2MSB;
	const Elf_Data *notes =
		size <= NOTES_SIZE_LIMIT && offset <= INT64_MAX
			? elf_getdata_rawchunk(elf, (int64_t)offset, size, ELF_T_BYTE)
			: NULL;

	return notes ? find_in_notes(cursor_over(notes->d_buf, notes->d_size, swapped), alignment)
		     : (struct build_id){ 0 };
}

struct build_id build_id_of_elf(Elf *elf)
{
	struct build_id id = { 0 };
	GElf_Shdr section;
	GElf_Phdr segment;

	if (elf_kind(elf) != ELF_K_ELF)
		return id;
	/* Sections first: modules have no segments, and a debug file's may point at anything. */
	for (Elf_Scn *next = NULL; !id.size && (next = elf_nextscn(elf, next));)
		if (gelf_getshdr(next, &section) && section.sh_type == SHT_NOTE)
			id = find_in_range(elf, section.sh_offset, section.sh_size,
					   section.sh_addralign);
	for (int i = 0; !id.size && gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_NOTE)
			id = find_in_range(elf, segment.p_offset, segment.p_filesz,
					   segment.p_align);
	return id;
}

static struct build_id identify_and_end(Elf *elf)
{
	const struct build_id id = build_id_of_elf(elf);

	elf_end(elf);
	return id;
}

struct build_id build_id_of_fd(int fd)
{
	elf_version(EV_CURRENT);
	return identify_and_end(elf_begin(fd, ELF_C_READ, NULL));
}

struct build_id build_id_of_path(const char *path)
{
	AUTO_CLOSE int fd = -1;
	AUTO(error) *error = file_open_regular(path, &fd);

	return error ? (struct build_id){ 0 } : build_id_of_fd(fd);
}

struct build_id build_id_of_image(const void *image, size_t size)
{
	elf_version(EV_CURRENT);
	return identify_and_end(elf_memory((char *)image, size));
}

static struct build_id find_in_notes_file(const char *path)
{
	AUTO_TEXT notes = { 0 };
	AUTO(error) *error = file_load(path, NOTES_SIZE_LIMIT, &notes);

	return find_in_notes(cursor_over(notes.chars, error ? 0 : notes.length, false), 4);
}

struct build_id build_id_of_running_kernel(void)
{
	return find_in_notes_file("/sys/kernel/notes");
}

struct build_id build_id_of_loaded_module(const char *name)
{
	char path[PATH_MAX];

	if (strchr(name, '/'))
		return (struct build_id){ 0 };
	snprintf(path, sizeof(path), "/sys/module/%s/notes/.note.gnu.build-id", name);
	return find_in_notes_file(path);
}

const void *vdso_image(size_t *size)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);

	/* The kernel maps the whole file, which ends with its section headers. */
	*size = header ? header->e_shoff + (size_t)header->e_shnum * header->e_shentsize : 0;
	return header;
}

struct build_id build_id_of_vdso(void)
{
	size_t size;
	const void *image = vdso_image(&size);

	return build_id_of_image(image, size);
}
