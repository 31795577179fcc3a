#include "object/demangle.h"

#include <libiberty/demangle.h>
#include <setjmp.h>

#include "base/slice.h"

enum {
	/* The C++ demangler takes stack in proportion to the length of a name. */
	LONGEST_CXX_NAME = 8 * 1024,
	/* With back references, a short name can stand for more text than there is memory. */
	LONGEST_RESULT = 256 * 1024,
	RUST_HASH_DIGITS = 16,
	LAST_CODE_POINT = 0x10ffff,
};

struct output {
	struct text *text;
	size_t limit;
	jmp_buf give_up;
};

struct scheme {
	int (*run)(const char *name, int options, demangle_callbackref emit, void *output);
	int options;
	demangle_callbackref emit;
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

/* libiberty starts one digit late in a constant of over 64 bits, and runs into its final '_'. */
static void emit_rust(const char *chars, size_t length, void *context)
{
	const struct text *text = ((struct output *)context)->text;
	const bool is_late = length > 16 && chars[length - 1] == '_' && text->length >= 2 &&
			     memcmp(text->chars + text->length - 2, "0x", 2) == 0;

	emit(is_late ? chars - 1 : chars, length, context);
}

static bool attempt(const struct scheme *scheme, const char *name, struct text *text)
{
	const size_t start = text->length;
	struct output output = { .text = text, .limit = start + LONGEST_RESULT };

	if (setjmp(output.give_up) == 0) {
		if (scheme->run(name, scheme->options, scheme->emit, &output))
			return true;
	}
	text->length = start;
	return false;
}

static char *put_utf8(char *out, uint32_t code)
{
	const int trailing = 1 + (code >= 0x800) + (code >= 0x10000);

	*out++ = (char)(0xff80U >> trailing | code >> 6 * trailing);
	for (int i = trailing; i--;)
		*out++ = (char)(0x80 | (code >> 6 * i & 0x3f));
	return out;
}

/* Of the escapes in legacy names, libiberty leaves those beyond ASCII, such as "$uf6$". */
static void unescape_letters(struct text *text, size_t start)
{
	char *out = text->chars + start;

	for (const char *in = text_string(text) + start; *in;) {
		char *end = NULL;
		const uint64_t code = starts_with(in, "$u") ? strtoull(in + 2, &end, 16) : 0;

		if (code >= 0xa0 && code <= LAST_CODE_POINT && *end == '$') {
			out = put_utf8(out, (uint32_t)code);
			in = end + 1;
		} else {
			*out++ = *in++;
		}
	}
	text->length = (size_t)(out - text->chars);
}

/* What optimizers put after a Rust name, such as ".cold". A legacy name ends with its hash. */
static const char *rust_suffix(const char *name)
{
	if (name[1] == 'R')
		return strchrnul(name, '.');
	for (const char *hash = name; (hash = strstr(hash, "17h"));) {
		hash += strlen("17h");
		if (strspn(hash, "0123456789abcdef") == RUST_HASH_DIGITS &&
		    hash[RUST_HASH_DIGITS] == 'E')
			return hash + RUST_HASH_DIGITS + 1;
	}
	return "";
}

static bool demangle_rust(const char *name, struct text *text)
{
	static const struct scheme rust = { rust_demangle_callback, DMGL_NO_OPTS, emit_rust };
	const size_t start = text->length;

	if (!attempt(&rust, name, text))
		return false;
	if (text->length > start)
		unescape_letters(text, start);

	/* The number that link-time optimization adds last says nothing. */
	const char *suffix = rust_suffix(name), *tag = strstr(suffix, ".llvm.");
	const char *number = tag ? tag + strlen(".llvm.") : NULL;
	const bool is_last = number && !number[strspn(number, "0123456789ABCDEF")];

	text_add_bytes(text, suffix, is_last ? (size_t)(tag - suffix) : strlen(suffix));
	return true;
}

static bool demangle_cxx(const char *name, struct text *text)
{
	static const struct scheme cxx = { cplus_demangle_v3_callback,
					   DMGL_PARAMS | DMGL_NO_RECURSE_LIMIT, emit };

	return strlen(name) <= LONGEST_CXX_NAME && attempt(&cxx, name, text);
}

void demangle(const char *name, struct text *text)
{
	/* A symbol version or "@plt" is no part of the mangling. */
	const char *suffix = strchrnul(name, '@');
	AUTO_FREE char *stem = looks_mangled(name) ? strndup(name, (size_t)(suffix - name)) : NULL;

	/* Rust goes first, because its legacy names are valid C++ too. */
	if (stem && (demangle_rust(stem, text) || demangle_cxx(stem, text)))
		text_add(text, ends_with(suffix, "@plt") ? "@plt" : "");
	else
		text_add(text, name);
}
