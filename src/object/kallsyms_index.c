#include "object/kallsyms_index.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/file_place.h"
#include "base/hash.h"
#include "object/elf_identity.h"
#include "object/process.h"

#define FILE_PREFIX "kallsyms-"

enum {
	VERSION = 1,
	BOOT_ID_LENGTH = 36,
	BLOCK_SIZE = 64 * 1024,
};

/* What the index is of. Has no padding, so it can be compared as bytes. */
struct key {
	char magic[8];
	uint64_t version;
	char boot_id[BOOT_ID_LENGTH];
	uint8_t build_id[BUILD_ID_MAX_SIZE];
};

/* The symbols follow, and then their names. */
struct header {
	uint64_t checksum; /* of all the rest of the file */
	struct key key;
	struct kernel_anchors anchors;
	uint32_t symbol_count, names_size;
};

struct place {
	struct key key;
	int folder;
	char name[sizeof(FILE_PREFIX) + BOOT_ID_LENGTH];
};

static void place_deinit(struct place *place)
{
	close_indirect(&place->folder);
}

static bool succeeded(struct error *error)
{
	error_destroy(error);
	return !error;
}

static bool is_private(int fd, struct stat *status)
{
	return fstat(fd, status) == 0 && status->st_uid == geteuid() &&
	       !(status->st_mode & (S_IRWXG | S_IRWXO));
}

/* Under sudo the home may be another user's, where root should leave nothing. */
static int open_own_folder(const char *top, const char *rest, bool create)
{
	AUTO_FILE_PLACE place = { 0 };
	char path[PATH_MAX];
	struct stat status;

	if (snprintf(path, sizeof(path), "%s%s", top, rest) >= PATH_MAX ||
	    !succeeded(file_place_find(&place, path)))
		return -1;
	if (create && fstat(place.folder, &status) == 0 && owner_is_trusted(status.st_uid))
		mkdirat(place.folder, place.name, S_IRWXU);
	return file_place_open(&place, O_RDONLY | O_DIRECTORY, 0);
}

static int open_cache_folder(bool create)
{
	const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
	const bool is_named = cache && cache[0] == '/';
	const char *top = is_named ? cache : home;

	if (!top || top[0] != '/')
		return -1;

	AUTO_CLOSE const int all = open_own_folder(top, is_named ? "" : "/.cache", create);

	return all < 0 ? -1 : open_own_folder(top, is_named ? "/brisk" : "/.cache/brisk", create);
}

static bool place_init(struct place *place, bool create)
{
	const struct build_id kernel = build_id_of_running_kernel();
	AUTO_TEXT boot_id = { 0 };
	struct stat status;

	*place = (struct place){ .key = { .magic = "briskSYM", .version = VERSION }, .folder = -1 };
	if (!succeeded(file_load("/proc/sys/kernel/random/boot_id", KIB, &boot_id)) ||
	    strspn(text_string(&boot_id), "0123456789abcdef-") != BOOT_ID_LENGTH)
		return false;
	memcpy(place->key.boot_id, boot_id.chars, BOOT_ID_LENGTH);
	memcpy(place->key.build_id, kernel.bytes, sizeof(kernel.bytes));
	snprintf(place->name, sizeof(place->name), FILE_PREFIX "%.*s", BOOT_ID_LENGTH,
		 boot_id.chars);
	place->folder = open_cache_folder(create);
	return is_private(place->folder, &status);
}

/* Reads instead of mapping, so that only the pages that lookups need become resident. */
static bool compute_checksum(int fd, uint64_t *checksum)
{
	uint8_t block[BLOCK_SIZE];
	size_t size = sizeof(block);

	*checksum = 0;
	for (uint64_t offset = sizeof(*checksum); size == sizeof(block); offset += size) {
		if (!succeeded(file_read_at(fd, block, sizeof(block), offset, "", &size)))
			return false;
		*checksum = hash_bytes(block, size, *checksum);
	}
	return true;
}

static size_t file_size(const struct header *header)
{
	return sizeof(*header) + header->symbol_count * sizeof(struct symbol) + header->names_size;
}

static bool read_valid_header(int fd, const struct key *key, struct header *header)
{
	struct stat status;
	uint64_t checksum;

	return is_private(fd, &status) && S_ISREG(status.st_mode) &&
	       pread(fd, header, sizeof(*header), 0) == sizeof(*header) &&
	       memcmp(&header->key, key, sizeof(*key)) == 0 &&
	       (size_t)status.st_size == file_size(header) && compute_checksum(fd, &checksum) &&
	       checksum == header->checksum;
}

bool kallsyms_index_load(struct kallsyms *kallsyms)
{
	CLEANUP(place_deinit) struct place place;
	struct header header;

	if (!place_init(&place, false))
		return false;

	AUTO_CLOSE const int fd =
		openat(place.folder, place.name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);

	if (!read_valid_header(fd, &place.key, &header))
		return false;

	struct header *mapped = mmap(NULL, file_size(&header), PROT_READ, MAP_PRIVATE, fd, 0);

	if (mapped == MAP_FAILED)
		return false;

	const struct symbol *symbols = (const struct symbol *)(mapped + 1);

	*kallsyms = (struct kallsyms){
		.core = { .symbols = symbols,
			  .count = header.symbol_count,
			  .strings = { { (const char *)(symbols + header.symbol_count),
					 header.names_size } } },
		.anchors = header.anchors,
		.mapping = mapped,
		.mapping_size = file_size(&header),
	};
	return true;
}

static bool write_index(int fd, const struct key *key, const struct kallsyms *kallsyms)
{
	const struct symbol_table *core = &kallsyms->core;
	struct header header = { 0, *key, kallsyms->anchors, core->count, core->strings[0].size };
	struct rlimit largest;

	/* Writing past `ulimit -f` would raise a signal. */
	return getrlimit(RLIMIT_FSIZE, &largest) == 0 && file_size(&header) <= largest.rlim_cur &&
	       succeeded(file_write(fd, &header, sizeof(header), "")) &&
	       succeeded(file_write(fd, core->symbols, core->count * sizeof(struct symbol), "")) &&
	       succeeded(file_write(fd, core->strings[0].chars, header.names_size, "")) &&
	       compute_checksum(fd, &header.checksum) &&
	       succeeded(file_write_at(fd, &header, sizeof(header), 0, ""));
}

/* This takes in what a killed writer left, and may cost a concurrent one its copy. */
static void remove_others(struct place *place)
{
	DIR *folder = fdopendir(place->folder);

	if (!folder)
		return;
	place->folder = -1;
	for (const struct dirent *entry; (entry = readdir(folder));)
		if (starts_with(entry->d_name, FILE_PREFIX) &&
		    strcmp(entry->d_name, place->name) != 0)
			unlinkat(dirfd(folder), entry->d_name, 0);
	closedir(folder);
}

void kallsyms_index_store(const struct kallsyms *kallsyms)
{
	CLEANUP(place_deinit) struct place place;
	char draft[NAME_MAX];

	if (!place_init(&place, true))
		return;
	snprintf(draft, sizeof(draft), "%s.%d", place.name, gettid());

	AUTO_CLOSE const int fd = openat(place.folder, draft, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC,
					 S_IRUSR | S_IWUSR);

	if (fd >= 0 && write_index(fd, &place.key, kallsyms))
		renameat(place.folder, draft, place.folder, place.name);
	remove_others(&place);
}
