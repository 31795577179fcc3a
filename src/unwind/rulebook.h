/* One thread's memory of the rules and rows that it has compiled, by object and offset. */
#pragma once

#include "machine/locator.h"
#include "unwind/rule.h"

/* The variants of a locator's key. */
enum rulebook_page {
	PAGE_RULES,
	PAGE_ROWS,
	PAGE_CHAIN_ENDS,
};

struct rulebook {
	const struct machine *machine;
	const struct convention *convention; /* null if the recording's is unknown */
	struct locator locator;
	VECTOR(struct cfi_row) rows;
};

/* None of these can fail: what there is no memory to keep is worked out again. */
union rule rulebook_learn(struct rulebook *book, uint32_t space, uint64_t address,
			  struct code_key key);

static inline union rule rulebook_rule(struct rulebook *book, uint32_t space, uint64_t address)
{
	const struct code_key key =
		locator_key(&book->locator, book->machine, space, address, PAGE_RULES);
	union rule rule;

	if (likely(locator_recall(&book->locator, key, &rule.word)))
		return rule;
	return rulebook_learn(book, space, address, key);
}

/* For an address whose rule has a row. Valid until the next call; `storage` may be used. */
const struct cfi_row *rulebook_row(struct rulebook *book, uint32_t space, uint64_t address,
				   struct cfi_row *storage);

/* The return address without its signature, if it has one. */
uint64_t rulebook_strip(struct rulebook *book, uint32_t space, uint64_t address);

void rulebook_deinit(struct rulebook *book);
