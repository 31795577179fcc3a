#include "records/data_source_text.h"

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

void data_source_add_level(struct text *out, const struct data_source *source)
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

	const char *name = numbered[source->level_number];
	const bool is_hit = source->level_flags & PERF_MEM_LVL_HIT;
	const char *outcome = data_source_is_miss(source) ? "miss" : is_hit ? "hit" : "";
	const size_t start = out->length;

	if (name)
		text_printf(out, "%s%s%s", source->is_remote ? "Remote " : "", hops[source->hops],
			    name);
	else
		add_alternatives(out, source->level_flags, flagged, COUNT_OF(flagged));
	if (out->length > start)
		text_printf(out, " %s", outcome);
	else
		text_add(out, "N/A");
}

void data_source_add_snoop(struct text *out, const struct data_source *source)
{
	static const char *const names[] = { "N/A", "None", "Hit", "Miss", "HitM", "Fwd", "Peer" };

	add_alternatives(out, source->snoop ? source->snoop : 1, names, COUNT_OF(names));
}

void data_source_add_tlb(struct text *out, const struct data_source *source)
{
	static const char *const names[] = { "N/A", NULL, NULL, "L1", "L2", "Walker", "Fault" };
	const uint32_t places = source->tlb & ~(uint32_t)(PERF_MEM_TLB_HIT | PERF_MEM_TLB_MISS);

	add_alternatives(out, places ? places : 1, names, COUNT_OF(names));
	text_add(out, source->tlb & PERF_MEM_TLB_HIT ? " hit" : "");
	text_add(out, source->tlb & PERF_MEM_TLB_MISS ? " miss" : "");
}

void data_source_add_lock(struct text *out, const struct data_source *source)
{
	text_add(out, source->lock & PERF_MEM_LOCK_NA ? "N/A" : source->lock ? "Yes" : "No");
}

void data_source_add_blocked(struct text *out, const struct data_source *source)
{
	if (!source->blocked || source->blocked & PERF_MEM_BLK_NA) {
		text_add(out, " N/A");
		return;
	}
	text_add(out, source->blocked & PERF_MEM_BLK_DATA ? " Data" : "");
	text_add(out, source->blocked & PERF_MEM_BLK_ADDR ? " Addr" : "");
}

void data_source_add_text(struct text *out, uint64_t word)
{
	const struct data_source source = data_source_decode(word);

	text_add(out, "|OP ");
	add_operation(out, source.operation);
	text_add(out, "|LVL ");
	data_source_add_level(out, &source);
	text_add(out, "|SNP ");
	data_source_add_snoop(out, &source);
	text_add(out, "|TLB ");
	data_source_add_tlb(out, &source);
	text_add(out, "|LCK ");
	data_source_add_lock(out, &source);
	text_add(out, "|BLK ");
	data_source_add_blocked(out, &source);
}

void page_size_add_text(struct text *out, uint64_t size)
{
	const char *unit = "BKMG";

	if (!size) {
		text_add(out, "N/A");
		return;
	}
	for (; size >= KIB && unit[1]; size /= KIB)
		unit++;
	text_add_decimal(out, size, 0);
	text_add_char(out, *unit);
}
