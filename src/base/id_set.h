/* A set of small numbers such as CPUs or pids, written as a list like "0-3,8". */
#pragma once

#include "base/slice.h"
#include "base/text.h"
#include "base/vector.h"

/* The largest pid that Linux hands out; also bounds the memory that a range can ask for. */
#define ID_SET_MAX (UINT32_C(1) << 22)

/* Ascending and without repeats. Zeroed means empty. */
struct id_set {
	VECTOR_MEMBERS(uint32_t);
};

FALLIBLE id_set_add(struct id_set *set, uint32_t id);
/* Adds to what the set holds. Blanks are ignored, and an empty list adds nothing. */
FALLIBLE id_set_parse(struct id_set *set, struct slice list);
bool id_set_contains(const struct id_set *set, uint32_t id);
void id_set_format(const struct id_set *set, struct text *text);
void id_set_deinit(struct id_set *set);

static inline bool id_sets_overlap(const struct id_set *a, const struct id_set *b)
{
	vector_for_each(id, a)
		if (id_set_contains(b, *id))
			return true;
	return false;
}
