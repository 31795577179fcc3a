#include "views/data_source.h"

#include <linux/perf_event.h>

/* Newer than some installed headers. */
enum {
	SNOOPX_SHIFT = 38,
	BLOCK_SHIFT = 40,
	HOPS_SHIFT = 43,
};

static uint32_t field(uint64_t source, unsigned shift, unsigned width)
{
	return (uint32_t)(source >> shift & (BIT(width) - 1));
}

/* Joins the names of the set bits with " or ". */
static void add_alternatives(struct text *out, uint32_t bits, const char *const *names,
			     size_t count)
{
	const size_t start = out->length;

	for (size_t i = 0; i < count; i++)
		if (bits & BIT(i) && names[i])
			text_printf(out, "%s%s", out->length > start ? " or " : "", names[i]);
}

static void add_operation(struct text *out, uint32_t bits)
{
	static const char *const names[] = { "N/A", "LOAD", "STORE", "PFETCH", "EXEC" };

	text_add(out, bits ? names[__builtin_ctz(bits)] : "No");
}

static void add_level(struct text *out, uint64_t source)
{
	static const char *const numbered[16] = {
		NULL,	"L1",	    "L2",  "L3",  "L4",	       "L2 MHB",  "Memory-side Cache",
		"L0",	"Uncached", "CXL", "I/O", "Any cache", "LFB/MAB", "RAM",
		"PMEM",
	};
	static const char *const flagged[] = {
		NULL,
		NULL,
		NULL,
		"L1",
		"LFB/MAB",
		"L2",
		"L3",
		"Local RAM",
		"Remote RAM (1 hop)",
		"Remote RAM (2 hops)",
		"Remote Cache (1 hop)",
		"Remote Cache (2 hops)",
		"I/O",
		"Uncached",
	};
	static const char *const hops[8] = { "",
					     "core, same node ",
					     "node, same socket ",
					     "socket, same board ",
					     "board ",
					     "",
					     "",
					     "" };
	const uint32_t flags = field(source, PERF_MEM_LVL_SHIFT, 14);
	const char *name = numbered[field(source, PERF_MEM_LVLNUM_SHIFT, 4)];
	const char *outcome = flags & PERF_MEM_LVL_MISS ? "miss" : "hit";
	const size_t start = out->length;

	if (name)
		text_printf(out, "%s%s%s", field(source, PERF_MEM_REMOTE_SHIFT, 1) ? "Remote " : "",
			    hops[field(source, HOPS_SHIFT, 3)], name);
	else
		add_alternatives(out, flags, flagged, COUNT_OF(flagged));
	if (out->length > start)
		text_printf(out, " %s", outcome);
	else
		text_add(out, "N/A");
}

static void add_snoop(struct text *out, uint64_t source)
{
	static const char *const names[] = { "N/A", "None", "Hit", "Miss", "HitM", "Fwd", "Peer" };
	const uint32_t bits =
		field(source, PERF_MEM_SNOOP_SHIFT, 5) | field(source, SNOOPX_SHIFT, 2) << 5;

	add_alternatives(out, bits ? bits : 1, names, COUNT_OF(names));
}

static void add_tlb(struct text *out, uint32_t bits)
{
	static const char *const names[] = { "N/A", NULL, NULL, "L1", "L2", "Walker", "Fault" };
	const uint32_t places = bits & ~(uint32_t)(PERF_MEM_TLB_HIT | PERF_MEM_TLB_MISS);

	add_alternatives(out, places ? places : 1, names, COUNT_OF(names));
	text_add(out, bits & PERF_MEM_TLB_HIT ? " hit" : "");
	text_add(out, bits & PERF_MEM_TLB_MISS ? " miss" : "");
}

void data_source_add_text(struct text *out, uint64_t source)
{
	const uint32_t lock = field(source, PERF_MEM_LOCK_SHIFT, 2);
	const uint32_t block = field(source, BLOCK_SHIFT, 3);

	text_add(out, "|OP ");
	add_operation(out, field(source, PERF_MEM_OP_SHIFT, 5));
	text_add(out, "|LVL ");
	add_level(out, source);
	text_add(out, "|SNP ");
	add_snoop(out, source);
	text_add(out, "|TLB ");
	add_tlb(out, field(source, PERF_MEM_TLB_SHIFT, 7));
	text_printf(out, "|LCK %s|BLK ", lock & PERF_MEM_LOCK_NA ? "N/A" : lock ? "Yes" : "No");
	if (!block || block & 1)
		text_add(out, " N/A");
	else
		text_printf(out, "%s%s", block & 2 ? " Data" : "", block & 4 ? " Addr" : "");
}
