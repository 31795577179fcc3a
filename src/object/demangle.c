#include "object/demangle.h"

#include <libiberty/demangle.h>
#include <setjmp.h>

#include "base/slice.h"

enum {
	/* The C++ demangler takes stack in proportion to the length of a name. */
	LONGEST_CXX_NAME = 8 * 1024,
	/* With back references, a short name can stand for more text than there is memory. */
	LONGEST_RESULT = 256 * 1024,
};

typedef int demangler(const char *name, int options, demangle_callbackref emit, void *context);

struct output {
	struct text *text;
	size_t limit;
	jmp_buf give_up;
};

bool looks_mangled(const char *name)
{
	return name[0] == '_' &&
	       (name[1] == 'Z' || name[1] == 'R' || starts_with(name, "_GLOBAL__I_") ||
		starts_with(name, "_GLOBAL__D_"));
}

static void emit(const char *chars, size_t length, void *context)
{
	struct output *output = context;

	text_add_bytes(output->text, chars, length);
	if (output->text->length > output->limit || output->text->failed)
		longjmp(output->give_up, 1);
}

static bool attempt(demangler *run, int options, const char *name, struct text *text)
{
	const size_t start = text->length;
	struct output output = { .text = text, .limit = start + LONGEST_RESULT };

	if (setjmp(output.give_up) == 0) {
		if (run(name, options, emit, &output))
			return true;
	}
	text->length = start;
	return false;
}

void demangle(const char *name, struct text *text)
{
	/* A symbol version or "@plt" is no part of the mangling. */
	const char *suffix = strchrnul(name, '@');
	AUTO_FREE char *stem = looks_mangled(name) ? strndup(name, (size_t)(suffix - name)) : NULL;

	/* Rust goes first, because its legacy names are valid C++ too. */
	if (stem && (attempt(rust_demangle_callback, DMGL_NO_OPTS, stem, text) ||
		     (suffix - name <= LONGEST_CXX_NAME &&
		      attempt(cplus_demangle_v3_callback, DMGL_PARAMS | DMGL_NO_RECURSE_LIMIT, stem,
			      text))))
		text_add(text, ends_with(suffix, "@plt") ? "@plt" : "");
	else
		text_add(text, name);
}
