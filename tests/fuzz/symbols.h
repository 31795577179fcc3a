#pragma once

#include <assert.h>

#include "object/symbol_table.h"

/* The symbols are in order, each can be found, and each has a name that ends. */
static inline void check_symbols(const struct symbol_table *table)
{
	for (size_t i = 0; i < table->count; i++) {
		const struct symbol *symbol = &table->symbols[i];
		const struct symbol *found = symbol_table_find(table, symbol->address);

		assert(!i || symbol[-1].address <= symbol->address);
		assert(found && found->address == symbol->address);
		assert(strlen(symbol_table_name(table, found)) < 16 * MIB);
	}
}
