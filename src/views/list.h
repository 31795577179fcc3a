/* The three layouts of `list`, which are perf's. */
#pragma once

#include "pmu/inventory.h"

struct list_style {
	bool descriptions, long_descriptions;
	bool details; /* encodings and expressions */
	size_t columns;
};

void list_as_text(struct text *out, const struct inventory *inventory,
		  const struct list_style *style);
/* Just the names that -e and -M take, between blanks. */
void list_as_names(struct text *out, const struct inventory *inventory);
void list_as_json(struct text *out, const struct inventory *inventory);
