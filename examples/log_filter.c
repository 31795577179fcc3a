/*
 * Something to optimize from a profile: makes up a web server's log, parses it, and runs a query
 * over it, given as a tree of conditions. Only a run can show which tests usually pass, and where
 * the indirect calls go.
 *
 * Usage: log_filter [ROUNDS [SEED]]
 */
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum {
	LINES = 20000,
	LONGEST_LINE = 64,
};

enum field {
	METHOD,
	PATH,
	STATUS,
	BYTES,
	MILLISECONDS,
	FIELD_COUNT
};

struct entry {
	uint32_t fields[FIELD_COUNT];
};

struct condition {
	bool (*holds)(const struct condition *condition, const struct entry *entry);
	const struct condition *left, *right;
	enum field field;
	uint32_t value;
};

static uint32_t below(uint64_t *seed, uint32_t bound)
{
	*seed = *seed * 6364136223846793005U + 1442695040888963407U;
	return (uint32_t)(*seed >> 33) % bound;
}

static void make_log(char *log, uint64_t seed)
{
	static const char *const paths[] = { "/", "/index.html", "/api/items", "/a%20b" };

	for (int i = 0; i < LINES; i++) {
		const bool is_odd = below(&seed, 50) == 0;
		const char *path = paths[below(&seed, is_odd ? 4 : 3)];
		const uint32_t bytes = 1000 + below(&seed, 9000);

		log += snprintf(log, LONGEST_LINE, "%s %s %d %u %u\n", is_odd ? "POST" : "GET",
				path, is_odd ? 500 : 200, bytes, 10 + below(&seed, 90));
	}
}

static uint32_t hex_digit(char digit)
{
	return (uint32_t)(digit <= '9' ? digit - '0' : (digit | ' ') - 'a' + 10);
}

static uint32_t parse_word(const char **text)
{
	uint32_t hash = 0;

	for (char next; (next = *(*text)++) > ' ';) {
		if (next == '%') {
			next = (char)(hex_digit((*text)[0]) * 16 + hex_digit((*text)[1]));
			*text += 2;
		} else if (next == '+') {
			next = ' ';
		} else if (next == '\\') {
			next = '/';
		}
		hash = hash * 31 + (uint32_t)next;
	}
	return hash;
}

static uint32_t parse_number(const char **text)
{
	uint32_t number = 0;

	for (char next; (next = *(*text)++) > ' ';) {
		if (next == 'k')
			number *= 1000;
		else if (next != ',')
			number = number * 10 + (uint32_t)(next - '0');
	}
	return number;
}

uint32_t (*parsers[FIELD_COUNT])(const char **) = { parse_word, parse_word, parse_number,
						    parse_number, parse_number };

static bool equals(const struct condition *condition, const struct entry *entry)
{
	return entry->fields[condition->field] == condition->value;
}

static bool exceeds(const struct condition *condition, const struct entry *entry)
{
	return entry->fields[condition->field] > condition->value;
}

static bool both(const struct condition *condition, const struct entry *entry)
{
	return condition->left->holds(condition->left, entry) &&
	       condition->right->holds(condition->right, entry);
}

static bool either(const struct condition *condition, const struct entry *entry)
{
	return condition->left->holds(condition->left, entry) ||
	       condition->right->holds(condition->right, entry);
}

#define TEST(holds, name, number)                         \
	&(struct condition)                               \
	{                                                 \
		holds, .field = (name), .value = (number) \
	}
#define JOIN(holds, first, second)                        \
	&(struct condition)                               \
	{                                                 \
		holds, .left = (first), .right = (second) \
	}

const struct condition *query =
	JOIN(either, JOIN(either, TEST(exceeds, STATUS, 499), TEST(exceeds, MILLISECONDS, 98)),
	     JOIN(both, TEST(equals, STATUS, 200),
		  JOIN(both, TEST(exceeds, BYTES, 1100), TEST(equals, PATH, '/'))));

static long count_matches(const char *log)
{
	long matches = 0;

	while (*log) {
		struct entry entry;

		for (int field = 0; field < FIELD_COUNT; field++)
			entry.fields[field] = parsers[field](&log);
		matches += query->holds(query, &entry);
	}
	return matches;
}

int main(int argc, char **argv)
{
	static char log[LINES * LONGEST_LINE];
	long matches = 0;

	make_log(log, argc > 2 ? strtoull(argv[2], NULL, 10) : 1);
	for (long rounds = argc > 1 ? atol(argv[1]) : 1000; rounds > 0; rounds--)
		matches += count_matches(log);
	printf("%ld matches\n", matches);
	return 0;
}
