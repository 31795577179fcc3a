/* A flame while its profiles are folded in, with all numbered in the order in which it came. */
#pragma once

#include "profile/flame.h"
#include "profile/trie.h"

enum line_role {
	LINE_OF_CALL,
	LINE_OF_OWN_SAMPLES,
	LINE_ROLES,
};

struct line_vote {
	uint32_t line;
	uint64_t samples;
};

struct flame_draft {
	struct flame *flame; /* has the functions, lines, series and cells so far */
	struct keys functions, lines, series;
	struct trie calls; /* labelled with functions */
	/* By node * LINE_ROLES + role: the first line to be seen, which is mostly the only one. */
	VECTOR(struct line_vote) votes;
	struct sums other_votes; /* under that number and the line */
};

/* What an older recording's program and command are called in the newer one. Null if the same. */
struct renaming {
	const char *old_name, *new_name;
};

/* flame_names.c */
FALLIBLE flame_find_renaming(const struct flame_source sources[FLAME_SIDES],
			     struct renaming *renaming);
/* The index of the measure that can be compared with the wanted one, or NO_MEASURE. */
uint32_t flame_find_measure(const struct measures *measures, const struct measure *wanted);
FALLIBLE flame_number_function(struct flame_draft *draft, struct flame_function function,
			       uint32_t *number);
FALLIBLE flame_number_line(struct flame_draft *draft, const struct frame *frame, uint32_t *number);
/* These two give text that lives as long as the profile, or as the buffer is left alone. */
struct flame_function flame_function_of(const struct frame *frame, const struct renaming *renaming,
					struct text *buffer);
const char *flame_command_of(const char *comm, const struct renaming *renaming,
			     struct text *buffer);

/* flame_fold.c */
FALLIBLE flame_fold(struct flame_draft *draft, const struct flame_source *source,
		    enum flame_side side, const struct renaming *renaming);
