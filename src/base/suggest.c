#include "base/suggest.h"

#include <ctype.h>

enum {
	LONGEST_NAME = 127,
};

static bool same_letter(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Edits that turn one name into the other; swapping two neighbours counts as one. */
static size_t edit_distance(struct slice a, struct slice b)
{
	size_t rows[3][LONGEST_NAME + 1] = { 0 };

	for (size_t i = 0; i <= a.length; i++) {
		size_t *row = rows[i % 3];
		const size_t *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];

		for (size_t j = 0; j <= b.length; j++) {
			if (i == 0 || j == 0) {
				row[j] = i + j;
				continue;
			}
			row[j] = MIN(above[j], row[j - 1]) + 1;
			row[j] = MIN(row[j],
				     above[j - 1] + !same_letter(a.chars[i - 1], b.chars[j - 1]));
			if (i > 1 && j > 1 && same_letter(a.chars[i - 1], b.chars[j - 2]) &&
			    same_letter(a.chars[i - 2], b.chars[j - 1]))
				row[j] = MIN(row[j], two_above[j - 2] + 1);
		}
	}
	return rows[a.length % 3][b.length];
}

void suggestion_consider(struct suggestion *suggestion, const char *candidate)
{
	const struct slice typed = suggestion->typed, known = slice_of(candidate);
	const size_t tolerance = 1 + typed.length / 4;

	if (MAX(typed.length, known.length) > LONGEST_NAME ||
	    MAX(typed.length, known.length) - MIN(typed.length, known.length) > tolerance)
		return;

	const size_t distance = edit_distance(typed, known);

	if (distance <= tolerance && distance < typed.length &&
	    (!suggestion->best || distance < suggestion->distance)) {
		suggestion->best = candidate;
		suggestion->distance = distance;
	}
}

struct error *suggestion_attach(const struct suggestion *suggestion, const char *prefix,
				struct error *error)
{
	if (!suggestion->best)
		return error;
	return error_set_hint(error, "did you mean '%s%s'?", prefix, suggestion->best);
}
