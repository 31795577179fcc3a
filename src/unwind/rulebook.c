#include "unwind/rulebook.h"

enum {
	MOST_ROWS = 32768, /* 18 MB */
};

union rule rulebook_learn(struct rulebook *book, uint32_t space, uint64_t address,
			  struct code_key key)
{
	const struct location at = machine_locate(book->machine, space, address);
	struct cfi_row row;

	/* Garbage is seldom the same twice, and would fill the table. */
	if (!at.object)
		return (union rule){ .kind = RULE_NOT_CODE };

	const union rule rule = rule_compile(book->convention, at, &row);

	if (rule.kind != RULE_NOT_CODE)
		error_destroy(locator_remember(&book->locator, key, rule.word));
	return rule;
}

static struct error *remember_row(struct rulebook *book, struct code_key key,
				  const struct cfi_row *row)
{
	if (book->rows.count == MOST_ROWS) {
		book->rows.count = 0;
		locator_forget(&book->locator);
	}
	TRY(vector_push(&book->rows, *row));
	return locator_remember(&book->locator, key, (uint32_t)book->rows.count - 1);
}

const struct cfi_row *rulebook_row(struct rulebook *book, uint32_t space, uint64_t address,
				   struct cfi_row *storage)
{
	const struct code_key key =
		locator_key(&book->locator, book->machine, space, address, PAGE_ROWS);
	uint32_t number;

	if (locator_recall(&book->locator, key, &number))
		return &book->rows.items[number];
	*storage = (struct cfi_row){ 0 };
	rule_compile(book->convention, machine_locate(book->machine, space, address), storage);
	error_destroy(remember_row(book, key, storage));
	return storage;
}

static bool is_code(struct rulebook *book, uint32_t space, uint64_t address)
{
	const union rule rule = rulebook_rule(book, space, address);

	return rule.kind != RULE_NOT_CODE;
}

/* Recordings do not say how wide addresses are, but only the right width leads into code. */
uint64_t rulebook_strip(struct rulebook *book, uint32_t space, uint64_t address)
{
	for (const uint8_t *bits = book->convention->address_bits; *bits; bits++) {
		const uint64_t stripped = address & UINT64_MAX >> (64 - *bits);

		if (!stripped || is_code(book, space, stripped - 1))
			return stripped;
	}
	return address;
}

void rulebook_deinit(struct rulebook *book)
{
	locator_forget(&book->locator);
	vector_deinit(&book->rows);
}
