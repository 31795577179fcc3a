/*
 * Code to instructions, whatever the host is. Zydis does x86. For the rest objdump supplies the
 * text, and AArch64's branches are decoded here.
 */
#pragma once

#include "arch/instruction.h"

struct disassembly {
	struct code_span code; /* the instructions point into it */
	uint16_t machine;      /* as in an ELF header */
	const char *path;      /* of an ELF file with that code; may be null on x86 and AArch64 */
	enum syntax syntax;    /* of x86 */
	const char *objdump;   /* if not null, this program supplies the text, even for x86 */
	struct arena *arena;   /* for the text */
};

/* The instructions cover the code without gaps. Bytes that are none become "(bad)". */
FALLIBLE disassemble(const struct disassembly *job, struct instructions *instructions);
