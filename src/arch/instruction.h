/* A machine instruction as text, with what it does to the flow of control. */
#pragma once

#include "base/arena.h"
#include "base/vector.h"

enum instruction_flow {
	FLOW_ONWARD,
	FLOW_JUMP,
	FLOW_CONDITIONAL_JUMP,
	FLOW_CALL,
	FLOW_RETURN,
};

enum syntax {
	SYNTAX_ATT,
	SYNTAX_INTEL,
};

struct instruction {
	uint64_t address;
	const uint8_t *bytes;
	uint32_t size;
	enum instruction_flow flow;
	const char *mnemonic; /* after its prefixes */
	const char *operands; /* without the target, which would come last: "x0, " */
	/* Where a direct branch leads, or what an operand relative to the instruction refers to. */
	uint64_t target, reference;
	bool has_target, has_reference;
};

struct instructions {
	VECTOR_MEMBERS(struct instruction);
};

/* Bytes of code, and the address of the first. */
struct code_span {
	const uint8_t *bytes;
	size_t size;
	uint64_t address;
};
