/*
 * Zydis, the x86 decoder and formatter. Few commands need it, so it is loaded on first use, and
 * called through a table: ZydisDecoderInit(...) becomes zydis->DecoderInit(...).
 */
#pragma once

#include <Zydis/Zydis.h>

#include "base/error.h"

#define FOR_EACH_ZYDIS_FUNCTION(DO)  \
	DO(DecoderInit)              \
	DO(DecoderDecodeFull)        \
	DO(DecoderDecodeInstruction) \
	DO(CalcAbsoluteAddress)      \
	DO(MnemonicGetString)        \
	DO(FormatterInit)            \
	DO(FormatterSetProperty)     \
	DO(FormatterFormatInstruction)

struct zydis {
#define DECLARE(name) __typeof__(Zydis##name) *name; /* NOLINT(bugprone-macro-parentheses) */
	FOR_EACH_ZYDIS_FUNCTION(DECLARE)
#undef DECLARE
};

/* From any thread. The table lasts as long as the process. */
FALLIBLE zydis_load(const struct zydis **zydis);
