/* The parts of disassemble(). */
#pragma once

#include <elf.h>

#include "arch/disassembly.h"

static inline bool is_x86(uint16_t machine)
{
	return machine == EM_X86_64 || machine == EM_386;
}

FALLIBLE x86_disassemble(const struct disassembly *job, struct instructions *instructions);
/* Gives each instruction its whole text as its mnemonic, and says nothing of its flow. */
FALLIBLE objdump_disassemble(const struct disassembly *job, struct instructions *instructions);

/* Fills in the flow, the target and the reference from the bytes. */
FALLIBLE x86_follow(uint16_t machine, struct instruction *instruction);
