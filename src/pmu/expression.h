/*
 * The syntax of metric expressions, which is perf's. From the loosest binding to the tightest:
 *
 *	A if CONDITION else B
 *	|    ^    &    < > <= >=    + -    * / %    -A !A
 *	NUMBER   NAME   #CONSTANT   (A)   min(A, B)   max(A, B)   d_ratio(A, B)
 *	has_event(NAME)   source_count(NAME)
 *
 * A name is an event or another metric. In it '@' stands for '/', and a backslash lets any
 * character in. An expression is a list of nodes in which operands precede their operator.
 */
#pragma once

#include "base/arena.h"
#include "base/vector.h"

enum operation {
	OP_NUMBER,
	OP_NAME,
	OP_CONSTANT,
	OP_HAS_EVENT,
	OP_SOURCE_COUNT,
	/* From here on they have operands. */
	OP_NEGATE,
	OP_NOT,
	OP_OR,
	OP_XOR,
	OP_AND,
	OP_LESS,
	OP_LESS_OR_EQUAL,
	OP_GREATER,
	OP_GREATER_OR_EQUAL,
	OP_ADD,
	OP_SUBTRACT,
	OP_MULTIPLY,
	OP_DIVIDE,
	OP_REMAINDER,
	OP_MIN,
	OP_MAX,
	OP_RATIO,
	OP_CHOOSE, /* the condition comes first */
};

struct node {
	enum operation operation;
	uint32_t operands[3]; /* indexes of earlier nodes */
	double number;
	const char *name;  /* without escapes, and with slashes */
	const char *where; /* in the text */
};

/* The last node is the root. */
struct expression {
	VECTOR_MEMBERS(struct node);
};

/* Lets page-faults go without a backslash: a hyphen joins two words if they make a known name. */
struct vocabulary {
	bool (*knows)(void *context, const char *name);
	void *context;
};

/* The vocabulary may be null. Names go in the arena. An error points at its column. */
FALLIBLE expression_parse(const char *text, const struct vocabulary *vocabulary,
			  struct arena *arena, struct expression *expression);

size_t operation_arity(enum operation operation);
/* NaN stands for "no value", both in and out. Division by zero has none, except in d_ratio. */
double operation_apply(enum operation operation, const double operands[3]);
