#include "object/symbol_table.h"

#include <stdatomic.h>

#include "object/demangle.h"

const struct symbol *symbol_table_find(const struct symbol_table *table, uint64_t address)
{
	const struct symbol *symbol = table->symbols;

	if (!table->count || address < symbol->address)
		return NULL;
	for (size_t count = table->count; count > 1; count -= count / 2)
		if (symbol[count / 2].address <= address)
			symbol += count / 2;
	while (address - symbol->address >= symbol->size) {
		const uint32_t outer =
			table->enclosing ? table->enclosing[symbol - table->symbols] : 0;

		if (!outer)
			return NULL;
		symbol = &table->symbols[outer - 1];
	}
	return symbol;
}

bool symbol_table_holds(const struct symbol_table *table, const struct symbol *symbol)
{
	return (uintptr_t)symbol - (uintptr_t)table->symbols < table->count * sizeof(*symbol);
}

const char *symbol_table_string(const struct symbol_table *table, uint32_t name)
{
	for (size_t i = 0; i < MAX_STRING_TABLES; name -= table->strings[i++].size)
		if (name < table->strings[i].size)
			return table->strings[i].chars + name;
	return "";
}

bool alias_is_better(const char *name, const char *rival)
{
	const size_t underscores = strspn(name, "_"), rival_underscores = strspn(rival, "_");

	return underscores != rival_underscores ? underscores < rival_underscores
						: strlen(name) > strlen(rival);
}

static const struct symbol *first_alias(const struct symbol_table *table,
					const struct symbol *symbol)
{
	while (symbol > table->symbols && symbol[-1].address == symbol->address &&
	       symbol[-1].size == symbol->size)
		symbol--;
	return symbol;
}

static const char *best_plain_name(const struct symbol_table *table, const struct symbol *first,
				   const struct symbol *last)
{
	const char *best = symbol_table_string(table, first->name);

	while (first++ < last)
		if (alias_is_better(symbol_table_string(table, first->name), best))
			best = symbol_table_string(table, first->name);
	return best;
}

/* Null if memory runs out. */
static char *best_demangled_name(const struct symbol_table *table, const struct symbol *first,
				 const struct symbol *last)
{
	AUTO_FREE char *best = NULL;
	AUTO_TEXT name = { 0 };

	for (const struct symbol *alias = first; alias <= last; alias++) {
		name.length = 0;
		demangle(symbol_table_string(table, alias->name), &name);
		if (best && !alias_is_better(text_string(&name), best))
			continue;
		free(best);
		best = strdup(text_string(&name));
	}
	return name.failed ? NULL : TAKE(best);
}

const char *symbol_table_name(const struct symbol_table *table, const struct symbol *symbol)
{
	char *_Atomic *slot = table->demangled ? &table->demangled[symbol - table->symbols] : NULL;
	char *known = slot ? atomic_load_explicit(slot, memory_order_acquire) : NULL;

	if (known)
		return known;

	const struct symbol *first = first_alias(table, symbol);
	const char *plain = best_plain_name(table, first, symbol);

	if (!slot || (first == symbol && !looks_mangled(plain)))
		return plain;

	AUTO_FREE char *name = best_demangled_name(table, first, symbol);

	if (!name)
		return plain;
	return atomic_compare_exchange_strong(slot, &known, name) ? TAKE(name) : known;
}

struct error *symbol_table_enable_demangling(struct symbol_table *table)
{
	if (!table->count)
		return NULL;
	return allocated(table->demangled = calloc(table->count, sizeof(*table->demangled)));
}

void symbol_table_deinit(struct symbol_table *table)
{
	for (size_t i = 0; table->demangled && i < table->count; i++)
		free(atomic_load_explicit(&table->demangled[i], memory_order_relaxed));
	free(table->demangled);
	free(table->enclosing);
	free(table->own_symbols);
	free(table->own_strings);
	*table = (struct symbol_table){ 0 };
}
