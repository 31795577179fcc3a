/*
 * A function that can fail returns a struct error pointer: null on success, and otherwise
 * owned by the caller. The message names the cause and gains context on its way up; the hint
 * names the cure. Running out of memory is an error like any other. Only cli/ prints or exits.
 *
 * What is worth saying but is no failure goes to a struct notices.
 */
#pragma once

#include "base/compiler.h"

struct error {
	char *message;
	char *hint; /* may be null */
	int code;   /* the errno behind it, or 0 */
};

#define FALLIBLE MUST_CHECK struct error *
#define NEVER_NULL __attribute__((returns_nonnull))

/* Returns from the calling function if the expression yields an error. */
#define TRY(...)                                             \
	do {                                                 \
		struct error *const failure = (__VA_ARGS__); \
		if (unlikely(failure))                       \
			return failure;                      \
	} while (0)

/* Needs no allocation, and survives error_destroy(). */
extern struct error error_no_memory;

/* For the result of an allocation: TRY(allocated(copy = strdup(name))). */
static inline FALLIBLE allocated(const void *pointer)
{
	return pointer ? NULL : &error_no_memory;
}

NEVER_NULL PRINTF_LIKE(1, 2) FALLIBLE error_create(const char *format, ...);
/* Appends ": " and the description of the errno value. */
NEVER_NULL PRINTF_LIKE(2, 3) FALLIBLE error_from_errno(int code, const char *format, ...);

/* Both return their first argument, and let null through. Context is followed by ": ". */
PRINTF_LIKE(2, 3) FALLIBLE error_add_context(struct error *error, const char *format, ...);
PRINTF_LIKE(2, 3) FALLIBLE error_set_hint(struct error *error, const char *format, ...);

void error_destroy(struct error *error);
DEFINE_AUTO(error)

/* Receives one line at a time, without its newline, from any thread. */
struct notices {
	void (*emit)(void *context, const char *line);
	void *context;
};

/* Null notices discard the line. */
PRINTF_LIKE(2, 3) void notice(const struct notices *notices, const char *format, ...);
