#include "pmu/expression.h"

#include <ctype.h>
#include <math.h>

#include "base/suggest.h"
#include "base/text.h"
#include "pmu/syntax.h"

enum {
	DEEPEST_NESTING = 200,
	MOST_HYPHENS = 4, /* in a name without backslashes: L1-dcache-speculative-read-misses */
};

struct parser {
	const char *next;
	const struct vocabulary *vocabulary;
	struct arena *arena;
	struct expression *expression;
	int depth;
};

/* Of two symbols that start alike, the longer comes first. */
static const struct binary_operator {
	const char *symbol;
	int precedence;
	enum operation operation;
} binary_operators[] = {
	{ "|", 1, OP_OR },	 { "^", 2, OP_XOR },
	{ "&", 3, OP_AND },	 { "<=", 4, OP_LESS_OR_EQUAL },
	{ "<", 4, OP_LESS },	 { ">=", 4, OP_GREATER_OR_EQUAL },
	{ ">", 4, OP_GREATER },	 { "+", 5, OP_ADD },
	{ "-", 5, OP_SUBTRACT }, { "*", 6, OP_MULTIPLY },
	{ "/", 6, OP_DIVIDE },	 { "%", 6, OP_REMAINDER },
};

static const struct {
	const char *name;
	enum operation operation;
} functions[] = {
	{ "min", OP_MIN },
	{ "max", OP_MAX },
	{ "d_ratio", OP_RATIO },
	{ "has_event", OP_HAS_EVENT },
	{ "source_count", OP_SOURCE_COUNT },
};

size_t operation_arity(enum operation operation)
{
	return operation < OP_NEGATE ? 0 : operation <= OP_NOT ? 1 : operation < OP_CHOOSE ? 2 : 3;
}

static double apply_to_known(enum operation operation, double a, double b)
{
	switch (operation) {
	case OP_NEGATE:
		return -a;
	case OP_NOT:
		return a == 0;
	case OP_OR:
		return a != 0 || b != 0;
	case OP_XOR:
		return (a != 0) != (b != 0);
	case OP_AND:
		return a != 0 && b != 0;
	case OP_LESS:
		return a < b;
	case OP_LESS_OR_EQUAL:
		return a <= b;
	case OP_GREATER:
		return a > b;
	case OP_GREATER_OR_EQUAL:
		return a >= b;
	case OP_ADD:
		return a + b;
	case OP_SUBTRACT:
		return a - b;
	case OP_MULTIPLY:
		return a * b;
	case OP_DIVIDE:
		return b != 0 ? a / b : NAN;
	case OP_REMAINDER:
		return fmod(trunc(a), trunc(b));
	case OP_MIN:
		return MIN(a, b);
	case OP_MAX:
		return MAX(a, b);
	case OP_RATIO:
		return b != 0 ? a / b : 0;
	default:
		return NAN;
	}
}

double operation_apply(enum operation operation, const double operands[3])
{
	if (isnan(operands[0]))
		return NAN;
	if (operation == OP_CHOOSE)
		return operands[operands[0] != 0 ? 1 : 2];

	const double second = operation_arity(operation) > 1 ? operands[1] : 0;
	const double result = isnan(second) ? NAN : apply_to_known(operation, operands[0], second);

	return isfinite(result) ? result : NAN;
}

static bool is_in_word(char character)
{
	return isalnum((unsigned char)character) || (character && strchr("_.:?@\\", character));
}

static const char *peek(struct parser *parser)
{
	while (isspace((unsigned char)*parser->next))
		parser->next++;
	return parser->next;
}

static bool take(struct parser *parser, const char *symbol)
{
	const size_t length = strlen(symbol);

	if (!starts_with(peek(parser), symbol) ||
	    (is_in_word(symbol[0]) && is_in_word(parser->next[length])))
		return false;
	parser->next += length;
	return true;
}

static struct error *expect(struct parser *parser, const char *symbol)
{
	return take(parser, symbol) ? NULL : error_create("expected '%s'", symbol);
}

static uint32_t root(const struct parser *parser)
{
	return (uint32_t)parser->expression->count - 1;
}

static struct error *add_operator(struct parser *parser, enum operation operation, uint32_t a,
				  uint32_t b, uint32_t c)
{
	return vector_push(parser->expression,
			   (struct node){ .operation = operation, .operands = { a, b, c } });
}

/* Appends the word at `next`, and returns its end. Between two '@' nothing needs a backslash. */
static const char *scan_word(const char *next, struct text *word)
{
	for (bool in_terms = false; *next && (in_terms || is_in_word(*next)); next++) {
		in_terms ^= *next == '@';
		if (*next == '\\' && next[1])
			text_add_char(word, *++next);
		else
			text_add_char(word, (char)(*next == '@' ? '/' : *next));
	}
	return next;
}

static struct error *parse_name(struct parser *parser, const char **name)
{
	const struct vocabulary *vocabulary = parser->vocabulary;
	AUTO_TEXT word = { 0 };
	const char *end = parser->next = scan_word(peek(parser), &word);
	size_t length = word.length;

	if (!length)
		return error_create("expected a name");
	for (int i = 0; vocabulary && i < MOST_HYPHENS && *end == '-' && is_in_word(end[1]); i++) {
		text_add_char(&word, '-');
		end = scan_word(end + 1, &word);
		if (vocabulary->knows(vocabulary->context, text_string(&word))) {
			parser->next = end;
			length = word.length;
		}
	}
	TRY(text_status(&word));
	return allocated(*name = arena_string(parser->arena, word.chars, length));
}

static struct error *parse_choice(struct parser *parser);

static struct error *parse_arguments(struct parser *parser, struct node call)
{
	if (!operation_arity(call.operation)) {
		call.where = peek(parser);
		TRY(parse_name(parser, &call.name));
	}
	for (size_t i = 0; i < operation_arity(call.operation); i++) {
		if (i)
			TRY(expect(parser, ","));
		TRY(parse_choice(parser));
		call.operands[i] = root(parser);
	}
	TRY(expect(parser, ")"));
	return vector_push(parser->expression, call);
}

static struct error *parse_call(struct parser *parser, struct node call)
{
	struct suggestion suggestion = { .typed = slice_of(call.name) };

	for (size_t i = 0; i < COUNT_OF(functions); i++) {
		call.operation = functions[i].operation;
		if (strcmp(call.name, functions[i].name) == 0)
			return parse_arguments(parser, call);
		suggestion_consider(&suggestion, functions[i].name);
	}
	parser->next = call.where;
	return suggestion_attach(&suggestion, "", error_create("unknown function '%s'", call.name));
}

static struct error *parse_leaf(struct parser *parser)
{
	struct node node = { .operation = OP_NUMBER, .name = "", .where = peek(parser) };
	char *end = NULL;

	if (isdigit((unsigned char)*node.where) || *node.where == '.')
		node.number = strtod(node.where, &end);
	/* A name may start with a digit. */
	if (end && !is_in_word(*end)) {
		if (!isfinite(node.number))
			return error_create("the number is too big");
		parser->next = end;
		return vector_push(parser->expression, node);
	}
	node.operation = take(parser, "#") ? OP_CONSTANT : OP_NAME;
	if (!is_in_word(*parser->next))
		return error_create("expected a number, a name or '('");
	TRY(parse_name(parser, &node.name));
	if (node.operation == OP_NAME && take(parser, "("))
		return parse_call(parser, node);
	return vector_push(parser->expression, node);
}

static struct error *nested(struct parser *parser, struct error *(*parse)(struct parser *parser))
{
	if (++parser->depth > DEEPEST_NESTING)
		return error_create("the expression is nested over %d deep", DEEPEST_NESTING);
	TRY(parse(parser));
	parser->depth--;
	return NULL;
}

static struct error *parse_unary(struct parser *parser)
{
	const bool negates = take(parser, "-");

	if (negates || take(parser, "!")) {
		TRY(nested(parser, parse_unary));
		return add_operator(parser, negates ? OP_NEGATE : OP_NOT, root(parser), 0, 0);
	}
	if (!take(parser, "("))
		return nested(parser, parse_leaf);
	TRY(nested(parser, parse_choice));
	return expect(parser, ")");
}

static const struct binary_operator *take_operator(struct parser *parser, int least_precedence)
{
	for (size_t i = 0; i < COUNT_OF(binary_operators); i++)
		if (binary_operators[i].precedence >= least_precedence &&
		    take(parser, binary_operators[i].symbol))
			return &binary_operators[i];
	return NULL;
}

static struct error *parse_binary(struct parser *parser, int least_precedence)
{
	TRY(parse_unary(parser));
	for (const struct binary_operator *next;
	     (next = take_operator(parser, least_precedence));) {
		const uint32_t left = root(parser);

		TRY(parse_binary(parser, next->precedence + 1));
		TRY(add_operator(parser, next->operation, left, root(parser), 0));
	}
	return NULL;
}

static struct error *parse_choice(struct parser *parser)
{
	TRY(parse_binary(parser, 0));
	if (!take(parser, "if"))
		return NULL;

	const uint32_t if_true = root(parser);

	TRY(parse_binary(parser, 0));

	const uint32_t condition = root(parser);

	TRY(expect(parser, "else"));
	TRY(nested(parser, parse_choice));
	return add_operator(parser, OP_CHOOSE, condition, if_true, root(parser));
}

struct error *expression_parse(const char *text, const struct vocabulary *vocabulary,
			       struct arena *arena, struct expression *expression)
{
	struct parser parser = { text, vocabulary, arena, expression, 0 };
	struct error *error = parse_choice(&parser);

	if (!error && *peek(&parser))
		error = error_create("expected an operator");
	return error_point_at(error, text, parser.next);
}
