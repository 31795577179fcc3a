#include "spe/packet_text.h"

#include <inttypes.h>

enum size_field {
	NO_SIZE,
	VECTOR_LENGTH,
	TILE_SIZE,
};

/* The text of the payloads that equal the pattern under the mask. */
struct subclass {
	uint8_t mask, pattern;
	enum size_field size;
	const char *name;
	struct {
		uint8_t mask, pattern;
		const char *text;
	} tokens[6];
};

#define IF_SET(bit, text)                    \
	{                                    \
		1 << (bit), 1 << (bit), text \
	}

static const struct subclass other_subclasses[] = {
	{ 0xf8,
	  0x00,
	  NO_SIZE,
	  "OTHER",
	  { IF_SET(2, " ASE"),
	    IF_SET(1, " FP"),
	    IF_SET(0, " COND-SELECT"),
	    { 1, 0, " INSN-OTHER" } } },
	{ 0x89, 0x08, VECTOR_LENGTH, "SVE-OTHER", { IF_SET(1, " FP"), IF_SET(2, " PRED") } },
	{ 0x89, 0x88, TILE_SIZE, "SME-OTHER", { IF_SET(1, " FP") } },
	{ 0 },
};

static const struct subclass memory_subclasses[] = {
	{ 0xfe, 0x00, .name = " GP-REG" },
	{ 0xfe, 0x04, .name = " SIMD-FP" },
	{ 0xfe, 0x10, .name = " UNSPEC-REG" },
	{ 0xfe, 0x14, .name = " MTE-TAG" },
	{ 0xfe, 0x20, .name = " MEMCPY" },
	{ 0xfe, 0x30, .name = " NV-SYSREG" },
	{ 0xff, 0x25, .name = " MEMSET" },
	{ 0xe2, 0x02, NO_SIZE, "", { IF_SET(2, " AT"), IF_SET(3, " EXCL"), IF_SET(4, " AR") } },
	{ 0x0a, 0x08, VECTOR_LENGTH, " SVE-SME-REG", { IF_SET(2, " PRED"), IF_SET(7, " SG") } },
	{ 0xfa, 0x40, NO_SIZE, " GCS", { IF_SET(2, " COMM") } },
	{ 0 },
};

static const struct subclass branch_subclasses[] = {
	{ 0,
	  0,
	  NO_SIZE,
	  "B",
	  { IF_SET(0, " COND"),
	    IF_SET(1, " IND"),
	    IF_SET(2, " GCS"),
	    { 0x18, 0x08, " CR-BL" },
	    { 0x18, 0x10, " CR-RET" },
	    { 0x18, 0x18, " CR-NON-BL-RET" } } },
	{ 0 },
};

static void add_subclass(struct text *out, const struct subclass *row, uint8_t payload)
{
	const uint32_t exponent = payload >> 4 & 7;

	while (row->name && (payload & row->mask) != row->pattern)
		row++;
	if (!row->name)
		return;
	text_add(out, row->name);
	if (row->size == VECTOR_LENGTH)
		text_printf(out, " EVLEN %u", 32U << exponent);
	else if (row->size == TILE_SIZE)
		text_printf(out, " ETS %u", 128U << (2 * exponent + (payload >> 2 & 1)));
	for (size_t i = 0; i < COUNT_OF(row->tokens) && row->tokens[i].text; i++)
		if ((payload & row->tokens[i].mask) == row->tokens[i].pattern)
			text_add(out, row->tokens[i].text);
}

void spe_add_operation_text(struct text *out, enum spe_class class, uint8_t subclass)
{
	const size_t start = out->length;

	if (class == SPE_CLASS_OTHER) {
		add_subclass(out, other_subclasses, subclass);
	} else if (class == SPE_CLASS_MEMORY) {
		text_add(out, subclass & 1 ? "ST" : "LD");
		add_subclass(out, memory_subclasses, subclass);
	} else if (class == SPE_CLASS_BRANCH) {
		add_subclass(out, branch_subclasses, subclass);
	}
	if (out->length == start)
		text_printf(out, "OP-TYPE 0x%x (%u)", subclass, class);
}

static const char *const event_names[] = {
	[SPE_EXCEPTION] = " EXCEPTION-GEN",
	[SPE_RETIRED] = " RETIRED",
	[SPE_L1_ACCESS] = " L1D-ACCESS",
	[SPE_L1_REFILL] = " L1D-REFILL",
	[SPE_TLB_ACCESS] = " TLB-ACCESS",
	[SPE_TLB_REFILL] = " TLB-REFILL",
	[SPE_NOT_TAKEN] = " NOT-TAKEN",
	[SPE_MISPREDICTED] = " MISPRED",
	[SPE_LLC_ACCESS] = " LLC-ACCESS",
	[SPE_LLC_REFILL] = " LLC-REFILL",
	[SPE_REMOTE_ACCESS] = " REMOTE-ACCESS",
	[SPE_MISALIGNED] = " ALIGNMENT",
	[SPE_IN_TRANSACTION] = " TXN",
	[SPE_PARTIAL_PREDICATE] = " SVE-PARTIAL-PRED",
	[SPE_EMPTY_PREDICATE] = " SVE-EMPTY-PRED",
	[SPE_L2_ACCESS] = " L2D-ACCESS",
	[SPE_L2_MISS] = " L2D-MISS",
	[SPE_HIT_MODIFIED] = " HITM",
	[SPE_RECENTLY_FETCHED] = " LFB",
	[SPE_SNOOPED] = " SNOOPED",
	[SPE_STREAMING_SVE] = " STREAMING-SVE",
	[SPE_SHARED_SME_UNIT] = " SMCU",
};

void spe_add_events_text(struct text *out, uint64_t events, const struct spe_model *model)
{
	uint64_t unnamed = 0;

	for (; events; events &= events - 1) {
		const size_t bit = (size_t)__builtin_ctzll(events);

		if (bit < COUNT_OF(event_names) && event_names[bit])
			text_add(out, event_names[bit]);
		else
			unnamed |= BIT(bit);
	}
	if (model->is_neoverse_n1 && unnamed & BIT(SPE_N1_LATE_PREFETCH)) {
		text_add(out, " LATE-PREFETCH");
		unnamed &= ~BIT(SPE_N1_LATE_PREFETCH);
	}
	for (const char *before = " IMPDEF:"; unnamed; unnamed &= unnamed - 1, before = ",")
		text_printf(out, "%s%d", before, __builtin_ctzll(unnamed));
}

static void add_address(struct text *out, uint32_t index, uint64_t payload)
{
	static const char *const code_names[] = { [SPE_ADDRESS_PC] = "PC",
						  [SPE_ADDRESS_TARGET] = "TGT",
						  [SPE_ADDRESS_PREVIOUS_TARGET] = "PBT" };

	if (index == SPE_ADDRESS_VIRTUAL)
		text_printf(out, "VA 0x%" PRIx64, payload);
	else if (index == SPE_ADDRESS_PHYSICAL)
		text_printf(out, "PA 0x%" PRIx64 " ns=%d ch=%" PRIu64 " pat=%" PRIx64,
			    spe_address_bits(payload), spe_address_is_non_secure(payload),
			    payload >> 62 & 1, payload >> SPE_ADDRESS_BITS & 15);
	else if (index < COUNT_OF(code_names))
		text_printf(out, "%s 0x%" PRIx64 " el%u ns=%d", code_names[index],
			    spe_address_bits(payload), spe_exception_level(payload),
			    spe_address_is_non_secure(payload));
	else
		text_printf(out, "ADDR 0x%" PRIx64 " (%u)", payload, index);
}

static void add_counter(struct text *out, uint32_t index, uint64_t cycles)
{
	static const char *const names[] = { "TOT", "ISSUE", "XLAT" };

	text_printf(out, "LAT %" PRIu64 " %s", cycles, index < COUNT_OF(names) ? names[index] : "");
}

static void add_packet(struct text *out, const struct spe_packet *packet,
		       const struct spe_model *model)
{
	switch (packet->kind) {
	case SPE_PACKET_BAD:
		text_add(out, "Bad packet!");
		break;
	case SPE_PACKET_PADDING:
		text_add(out, "PAD");
		break;
	case SPE_PACKET_END:
		text_add(out, "END");
		break;
	case SPE_PACKET_TIMESTAMP:
		text_printf(out, "TS %" PRId64, (int64_t)packet->payload);
		break;
	case SPE_PACKET_ADDRESS:
		add_address(out, packet->index, packet->payload);
		break;
	case SPE_PACKET_COUNTER:
		add_counter(out, packet->index, packet->payload);
		break;
	case SPE_PACKET_CONTEXT:
		text_printf(out, "CONTEXT 0x%" PRIx64 " el%u", packet->payload, packet->index + 1);
		break;
	case SPE_PACKET_OPERATION:
		spe_add_operation_text(out, packet->index, (uint8_t)packet->payload);
		break;
	case SPE_PACKET_EVENTS:
		text_add(out, "EV");
		spe_add_events_text(out, packet->payload, model);
		break;
	case SPE_PACKET_DATA_SOURCE:
		text_printf(out, "DATA-SOURCE %" PRId64, (int64_t)packet->payload);
		break;
	}
}

void spe_dump_packet(struct text *out, uint64_t offset, const uint8_t *bytes,
		     const struct spe_packet *packet, const struct spe_model *model)
{
	char columns[3 * SPE_LONGEST_PACKET];

	memset(columns, ' ', sizeof(columns));
	for (size_t i = 0; i < packet->size; i++) {
		columns[3 * i + 1] = "0123456789abcdef"[bytes[i] >> 4];
		columns[3 * i + 2] = "0123456789abcdef"[bytes[i] & 15];
	}
	text_printf(out, ".  %08" PRIx64 ": %.*s ", offset, (int)sizeof(columns), columns);
	add_packet(out, packet, model);
	text_add_char(out, '\n');
}

static void add_decimal_word(struct text *out, const char *label, uint64_t word)
{
	text_printf(out, "%-21s:%" PRId64 "\n", label, (int64_t)word);
}

static void add_hex_word(struct text *out, const char *label, uint64_t word)
{
	text_printf(out, "%-21s:0x%" PRIx64 "\n", label, word);
}

void spe_dump_metadata(struct text *out, const struct spe_metadata *metadata)
{
	if (metadata->version == 1) {
		add_decimal_word(out, "  PMU Type", metadata->pmu_type);
		add_decimal_word(out, "  Per CPU mmaps", metadata->has_cpu_buffers);
		return;
	}
	add_decimal_word(out, "  Header version", metadata->version);
	add_decimal_word(out, "  Header size", SPE_HEADER_WORDS);
	add_decimal_word(out, "  PMU type v2", metadata->pmu_type);
	add_decimal_word(out, "  CPU number", metadata->cpus.count);
	vector_for_each(cpu, &metadata->cpus) {
		add_hex_word(out, "    Magic", SPE_CPU_MAGIC);
		add_decimal_word(out, "    CPU #", cpu->number);
		add_decimal_word(out, "    Num of params", cpu->parameters);
		add_hex_word(out, "    MIDR", cpu->midr);
		add_decimal_word(out, "    PMU Type", cpu->pmu_type);
		add_decimal_word(out, "    Min Interval", cpu->min_interval);
		if (cpu->parameters >= SPE_CPU_PARAMETERS)
			add_hex_word(out, "    Event Filter", cpu->event_filter);
	}
}
