/* Has objdump, GNU's or LLVM's, turn code into text. Its input and output are files in memory. */
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "arch/disassemblers.h"
#include "base/file.h"
#include "base/slice.h"

#define LARGEST_LISTING (1024 * MIB)

static const struct {
	uint16_t machine;
	const char *name, *triplet;
} toolchains[] = {
	{ EM_AARCH64, "AArch64", "aarch64-linux-gnu" },
	{ EM_ARM, "32-bit Arm", "arm-linux-gnueabihf" },
	{ EM_RISCV, "RISC-V", "riscv64-linux-gnu" },
	{ EM_PPC64, "POWER", "powerpc64le-linux-gnu" },
	{ EM_S390, "s390", "s390x-linux-gnu" },
	{ EM_MIPS, "MIPS", "mips64el-linux-gnuabi64" },
};

/* The least that objdump takes for an ELF file, but for the code, which follows. */
struct wrapper {
	Elf64_Ehdr header;
	Elf64_Shdr none, names, text;
	char strings[8];
};

static FALLIBLE write_wrapped(const struct disassembly *job, int fd)
{
	const struct wrapper wrapper = {
		.header = { .e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64,
					 ELFDATA2LSB, EV_CURRENT },
			    .e_type = ET_EXEC,
			    .e_machine = job->machine,
			    .e_version = EV_CURRENT,
			    .e_shoff = offsetof(struct wrapper, none),
			    .e_ehsize = sizeof(Elf64_Ehdr),
			    .e_shentsize = sizeof(Elf64_Shdr),
			    .e_shnum = 3,
			    .e_shstrndx = 1 },
		.names = { .sh_type = SHT_STRTAB,
			   .sh_offset = offsetof(struct wrapper, strings),
			   .sh_size = sizeof(wrapper.strings) },
		.text = { .sh_name = 1,
			  .sh_type = SHT_PROGBITS,
			  .sh_flags = SHF_ALLOC | SHF_EXECINSTR,
			  .sh_addr = job->code.address,
			  .sh_offset = sizeof(wrapper),
			  .sh_size = job->code.size },
		.strings = "\0.text",
	};

	TRY(file_write(fd, &wrapper, sizeof(wrapper), "objdump's input"));
	return file_write(fd, job->code.bytes, job->code.size, "objdump's input");
}

static FALLIBLE create_in_memory(int *fd)
{
	*fd = memfd_create("objdump", MFD_CLOEXEC);
	return *fd < 0 ? error_from_errno(errno, "cannot make a file for objdump") : NULL;
}

/*
 * Wrapped code needs no file, and spares objdump the reading of all symbols for each function. But
 * on other architectures it takes the real file to tell the byte order and the instruction set.
 */
static FALLIBLE open_input(const struct disassembly *job, int *fd)
{
	if (job->machine == EM_AARCH64 || job->machine == EM_X86_64) {
		TRY(create_in_memory(fd));
		return write_wrapped(job, *fd);
	}
	if (!job->path)
		return error_create(
			"on this architecture, objdump needs the code in a linked file");
	return file_open_regular(job->path, fd);
}

static FALLIBLE load_output(int fd, struct text *text)
{
	char path[sizeof("/proc/self/fd/2147483647")];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	return file_load(path, LARGEST_LISTING, text);
}

/* `fds` become its standard input, output and error. */
static FALLIBLE run(char *const *words, const int fds[3], int *status)
{
	posix_spawn_file_actions_t actions;
	pid_t child;
	int code = posix_spawn_file_actions_init(&actions);

	for (int i = 0; !code && i < 3; i++)
		code = posix_spawn_file_actions_adddup2(&actions, fds[i], i);
	if (!code)
		code = posix_spawnp(&child, words[0], &actions, NULL, words, environ);
	posix_spawn_file_actions_destroy(&actions);
	if (!code && TEMP_FAILURE_RETRY(waitpid(child, status, 0)) < 0)
		code = errno;
	return code ? error_from_errno(code, "cannot run %s", words[0]) : NULL;
}

/* "  4005d4:\tadd\tx0, x0, #0x1". Each instruction reaches to the end until the next is found. */
static FALLIBLE parse_line(const struct disassembly *job, struct slice line,
			   struct instructions *instructions)
{
	const struct code_span *code = &job->code;
	char *colon;
	const uint64_t address = strtoull(line.chars, &colon, 16), offset = address - code->address;
	const char *end = line.chars + line.length;
	const bool is_first = !instructions->count;

	if (colon == line.chars || colon >= end || *colon != ':' || offset >= code->size ||
	    (is_first ? offset != 0 : address <= vector_last(instructions)->address))
		return NULL;
	if (!is_first)
		vector_last(instructions)->size -= (uint32_t)(code->size - offset);

	const struct slice text =
		slice_trim((struct slice){ colon + 1, (size_t)(end - colon - 1) });
	const char *copy = arena_string(job->arena, text.chars, text.length);

	TRY(allocated(copy));
	return vector_push(instructions,
			   (struct instruction){ .address = address,
						 .bytes = code->bytes + offset,
						 .size = (uint32_t)(code->size - offset),
						 .mnemonic = copy });
}

static FALLIBLE parse_listing(const struct disassembly *job, int fd,
			      struct instructions *instructions)
{
	AUTO_TEXT listing = { 0 };

	TRY(load_output(fd, &listing));
	for (struct slice rest = slice_of(text_string(&listing)), line;
	     slice_split(&rest, "\n", &line);)
		TRY(parse_line(job, line, instructions));
	return NULL;
}

static FALLIBLE complaint_of(const char *program, int fd)
{
	AUTO_TEXT said = { 0 };

	TRY(load_output(fd, &said));

	struct slice line = slice_trim(slice_of(text_string(&said)));

	line.length = MIN(line.length, strcspn(line.chars, "\n"));
	return error_create("%s gave no instructions%s%.*s", program, line.length ? ": " : "",
			    SLICE_ARGS(line));
}

static FALLIBLE try_program(const struct disassembly *job, const char *program, int input,
			    struct instructions *instructions)
{
	const bool is_intel = job->syntax == SYNTAX_INTEL && is_x86(job->machine);
	char start[sizeof("--start-address=0x0123456789abcdef")], stop[sizeof(start)];
	char *const words[] = { (char *)program,
				"-d",
				"-z",
				"--no-show-raw-insn",
				start,
				stop,
				"/dev/stdin",
				is_intel ? "-Mintel" : NULL,
				NULL };
	AUTO_CLOSE int output = -1;
	AUTO_CLOSE int errors = -1;
	int status = 0;

	snprintf(start, sizeof(start), "--start-address=0x%" PRIx64, job->code.address);
	snprintf(stop, sizeof(stop), "--stop-address=0x%" PRIx64,
		 job->code.address + job->code.size);
	TRY(create_in_memory(&output));
	TRY(create_in_memory(&errors));
	TRY(run(words, (const int[]){ input, output, errors }, &status));
	if (status == 0)
		TRY(parse_listing(job, output, instructions));
	return instructions->count ? NULL : complaint_of(program, errors);
}

/* The first that is installed and knows the architecture. */
static FALLIBLE try_usual_programs(const struct disassembly *job, int input,
				   struct instructions *instructions)
{
	const char *name = "this architecture", *triplet = NULL;
	char cross[64];

	for (size_t i = 0; i < COUNT_OF(toolchains); i++) {
		if (toolchains[i].machine == job->machine) {
			name = toolchains[i].name;
			triplet = toolchains[i].triplet;
			snprintf(cross, sizeof(cross), "%s-objdump", triplet);
		}
	}

	const char *const programs[] = { cross, "objdump", "llvm-objdump" };

	for (size_t i = triplet ? 0 : 1; i < COUNT_OF(programs); i++) {
		AUTO(error) *error = try_program(job, programs[i], input, instructions);

		if (!error || error == &error_no_memory)
			return TAKE(error);
	}
	return error_set_hint(error_create("no objdump that knows %s was found", name),
			      "install binutils-%s, or name one with --objdump",
			      triplet ?: "multiarch");
}

struct error *objdump_disassemble(const struct disassembly *job, struct instructions *instructions)
{
	AUTO_CLOSE int input = -1;

	TRY(open_input(job, &input));
	if (!job->objdump)
		return try_usual_programs(job, input, instructions);
	return error_set_hint(try_program(job, job->objdump, input, instructions),
			      "--objdump takes the name or path of GNU's or LLVM's objdump for the "
			      "recorded architecture, without arguments");
}
