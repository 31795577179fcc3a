/*
 * A JIT that runs "compiled_0", and for each byte on its standard input compiles the next function
 * and runs that instead. It tells of them in a perf map or, given an argument, in a jitdump file.
 */
#include <fcntl.h>
#include <poll.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum {
	CODE_SIZE = 128,
	PAGE = 4096,
};

__attribute__((noinline, no_stack_protector)) static void pattern(void)
{
	for (volatile int i = 0; i < 1000000; i++)
		;
}

static uint64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static void begin_dump(FILE *file)
{
	const struct {
		uint32_t magic, version, size, machine, padding, pid;
		uint64_t time, flags;
	} header = { 0x4a695444, 1, sizeof(header), 0, 0, (uint32_t)getpid(), now(), 0 };

	fwrite(&header, sizeof(header), 1, file);
	fflush(file);
	if (mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(file), 0) == MAP_FAILED)
		perror("mmap");
}

static void dump_function(FILE *file, const char *code, int number)
{
	struct {
		uint32_t type, size;
		uint64_t time;
		uint32_t pid, tid;
		uint64_t mapped_at, address, code_size, number;
		char name[16], code[CODE_SIZE];
	} load = { .size = sizeof(load),
		   .time = now(),
		   .mapped_at = (uintptr_t)code,
		   .address = (uintptr_t)code,
		   .code_size = CODE_SIZE };

	snprintf(load.name, sizeof(load.name), "compiled_%d", number);
	fwrite(&load, sizeof(load), 1, file);
}

int main(int argc, char **argv)
{
	char *code = mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char path[64], byte;

	(void)argv;
	snprintf(path, sizeof(path), argc > 1 ? "jit-%d.dump" : "/tmp/perf-%d.map", getpid());

	FILE *file = fopen(path, "w+");

	if (argc > 1)
		begin_dump(file);
	for (int number = 0; number == 0 || read(STDIN_FILENO, &byte, 1) == 1; number++) {
		code += CODE_SIZE;
		memcpy(code, (void *)pattern, CODE_SIZE);
		__builtin___clear_cache(code, code + CODE_SIZE);
		if (argc > 1)
			dump_function(file, code, number);
		else
			fprintf(file, "%lx %x compiled_%d\n", (uintptr_t)code, CODE_SIZE, number);
		fflush(file);
		while (!poll(&(struct pollfd){ STDIN_FILENO, POLLIN, 0 }, 1, 0))
			((void (*)(void))code)();
	}
	return unlink(path);
}
