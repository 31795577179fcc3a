/* Turns symbols as files list them (unsorted, aliased, nested, unsized) into a symbol_table. */
#pragma once

#include "object/symbol_table.h"

/* Of two aliases, the one with the greater sum wins. */
enum symbol_merit {
	MERIT_GLOBAL = 1,
	MERIT_NOT_WEAK = 2,
	MERIT_TYPED = 4,
};

#define SYMBOL_SIZE_UNLIMITED UINT32_MAX

struct symbol_draft {
	struct symbol symbol;
	uint8_t merit;
	uint8_t source;	 /* which list of symbols this came from */
	bool is_unsized; /* it ends at the next symbol, and symbol.size is only a limit */
};

/* In the order of their sources, which breaks ties. */
struct symbol_drafts {
	VECTOR_MEMBERS(struct symbol_draft);
};

#define AUTO_DRAFTS CLEANUP(free_indirect) struct symbol_drafts

/* The table must have its strings already, and nothing else. Reorders the drafts. */
FALLIBLE symbol_table_build(struct symbol_table *table, struct symbol_drafts *drafts);
