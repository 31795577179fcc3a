#include "unwind/chain_end.h"

#include <fnmatch.h>

#include "records/sample.h"

enum {
	DEFAULT_DEPTH_LIMIT = 127, /* of the sysctl kernel.perf_event_max_stack */
};

enum role {
	ROLE_NOT_CODE,
	ROLE_UNKNOWN,
	ROLE_STARTS_THREADS,
	ROLE_KEEPS_RECORD,
	ROLE_LACKS_RECORD,
	/* In a stripped system library: as the caller in which a chain ends, it starts threads. */
	ROLE_NAMELESS_RUNTIME,
};

/* These seldom keep a frame record, but nothing of interest lies beyond them. */
static const char *const thread_starters[] = {
	"__libc_start_*",  "libc_start_main*", "start_thread", "start",
	"*_start",	   "*clone",	       "*clone3",      "execute_native_thread_routine",
	"__start_context", "*::thread_start*", "runtime.*",    NULL,
};

static const char *const runtimes[] = {
	"libc.so*", "libc-*", "libpthread*", "libstdc++*", "libc++*", "ld-*", NULL,
};

static bool matches_any(const char *const *patterns, const char *name)
{
	for (; *patterns; patterns++)
		if (fnmatch(*patterns, name, 0) == 0)
			return true;
	return false;
}

static bool keeps_record(const struct convention *convention, const struct cfi_row *row)
{
	/* Expressions describe frames that are realigned, which takes a frame pointer. */
	if (row->registers[convention->frame_pointer].kind == CFI_SAVED_AT_EXPRESSION)
		return true;
	return row_record_offset(convention, row) &&
	       (!convention->record_is_at_top || row->cfa.base == convention->frame_pointer);
}

static enum role find_role(const struct convention *convention, struct location at)
{
	struct cfi_row row;
	const enum rule_kind kind = rule_compile(convention, at, &row).kind;

	if (kind == RULE_OUTERMOST)
		return ROLE_STARTS_THREADS;
	if (kind > RULE_NEEDS_ROW)
		return kind == RULE_NOT_CODE ? ROLE_NOT_CODE : ROLE_UNKNOWN;

	const struct symbol *symbol = object_find_symbol(at.object, at.offset).symbol;

	if (symbol && matches_any(thread_starters, symbol_name(at.object, symbol)))
		return ROLE_STARTS_THREADS;
	if (keeps_record(convention, &row))
		return ROLE_KEEPS_RECORD;
	return !symbol && matches_any(runtimes, object_short_name(at.object))
		       ? ROLE_NAMELESS_RUNTIME
		       : ROLE_LACKS_RECORD;
}

static enum role role_of(struct rulebook *book, uint32_t space, uint64_t place)
{
	const struct code_key key =
		locator_key(&book->locator, book->machine, space, place, PAGE_CHAIN_ENDS);
	uint32_t role;

	if (likely(locator_recall(&book->locator, key, &role)))
		return role;

	const struct location at = machine_locate(book->machine, space, place);

	if (!at.object)
		return ROLE_NOT_CODE;
	role = book->convention ? find_role(book->convention, at) : ROLE_UNKNOWN;
	error_destroy(locator_remember(&book->locator, key, role));
	return role;
}

static bool has_reached_limit(const struct attr *attr, struct words chain, enum role last)
{
	const size_t limit = attr->sample_max_stack ? attr->sample_max_stack : DEFAULT_DEPTH_LIMIT;
	size_t frames = 0;

	if (likely(chain.count < limit))
		return false;
	for (size_t i = 0; i < chain.count; i++)
		frames += !callchain_is_marker(words_at(chain, i));
	/* Recordings do not tell if the sysctl was raised. */
	return frames == limit || (frames > limit && last == ROLE_KEEPS_RECORD);
}

enum stack_end chain_end_judge(struct rulebook *book, uint32_t space, const struct attr *attr,
			       struct words chain, uint64_t *place)
{
	enum role role = ROLE_NOT_CODE;
	bool is_leaf = false;
	size_t i = chain.count;

	/* Kernel frames are in no user mapping, and so are passed over like garbage. */
	while (i > 1 && role == ROLE_NOT_CODE && words_at(chain, i - 1) != PERF_CONTEXT_USER) {
		i--;
		is_leaf = callchain_is_marker(words_at(chain, i - 1));
		*place = words_at(chain, i) - !is_leaf;
		role = role_of(book, space, *place);
	}
	if (role == ROLE_NOT_CODE || role == ROLE_STARTS_THREADS ||
	    (role == ROLE_NAMELESS_RUNTIME && !is_leaf))
		return STACK_WHOLE;
	if (i + 1 == chain.count && has_reached_limit(attr, chain, role))
		return STACK_DEPTH_LIMIT;
	return role >= ROLE_LACKS_RECORD ? STACK_NO_FRAME_POINTER : STACK_WHOLE;
}
