#include "arch/registers.h"

#include <fnmatch.h>

static const char *const x86[] = {
	"AX", "BX", "CX", "DX", "SI", "DI", "BP",  "SP",  "IP",	 "FLAGS", "CS",	 "SS",
	"DS", "ES", "FS", "GS", "R8", "R9", "R10", "R11", "R12", "R13",	  "R14", "R15",
};

static const char *const aarch64[] = {
	"x0",  "x1",  "x2",  "x3",  "x4",  "x5",  "x6",	 "x7",	"x8",  "x9",  "x10",
	"x11", "x12", "x13", "x14", "x15", "x16", "x17", "x18", "x19", "x20", "x21",
	"x22", "x23", "x24", "x25", "x26", "x27", "x28", "x29", "lr",  "sp",  "pc",
};

static const char *const arm[] = {
	"r0", "r1", "r2",  "r3", "r4", "r5", "r6", "r7",
	"r8", "r9", "r10", "fp", "ip", "sp", "lr", "pc",
};

static const struct {
	const char *pattern;
	struct register_names names;
} architectures[] = {
	{ "x86*", { x86, COUNT_OF(x86) } },
	{ "i?86", { x86, COUNT_OF(x86) } },
	{ "aarch64*", { aarch64, COUNT_OF(aarch64) } },
	{ "arm64", { aarch64, COUNT_OF(aarch64) } },
	{ "arm*", { arm, COUNT_OF(arm) } },
};

struct register_names register_names_for(const char *arch)
{
	for (size_t i = 0; arch && i < COUNT_OF(architectures); i++)
		if (fnmatch(architectures[i].pattern, arch, 0) == 0)
			return architectures[i].names;
	return (struct register_names){ 0 };
}
