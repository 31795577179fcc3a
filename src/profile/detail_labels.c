#include "profile/detail_labels.h"

#include <inttypes.h>

#include "base/amounts.h"
#include "records/data_source_text.h"

#define LABEL(key)                                                        \
	void label_##key(struct text *out, UNUSED struct subject subject, \
			 UNUSED const struct label_style *style)

static struct branch branch_of(const struct detail *detail)
{
	return branch_decode(0, 0, detail->branch_flags);
}

enum prediction {
	PREDICTION_UNKNOWN,
	PREDICTION_RIGHT,
	PREDICTION_WRONG,
};

uint64_t value_of_mispredict(const struct detail *detail)
{
	const struct branch branch = branch_of(detail);

	return branch.predicted	     ? PREDICTION_RIGHT
	       : branch.mispredicted ? PREDICTION_WRONG
				     : PREDICTION_UNKNOWN;
}

LABEL(mispredict)
{
	static const char *const labels[] = { "N/A", "N", "Y" };

	text_add(out, labels[value_of_mispredict(subject.context->detail)]);
}

uint64_t value_of_in_tx(const struct detail *detail)
{
	return branch_of(detail).in_transaction;
}

LABEL(in_tx)
{
	text_add_char(out, value_of_in_tx(subject.context->detail) ? 'T' : '.');
}

uint64_t value_of_abort(const struct detail *detail)
{
	return branch_of(detail).aborted;
}

LABEL(abort)
{
	text_add_char(out, value_of_abort(subject.context->detail) ? 'A' : '.');
}

uint64_t value_of_cycles(const struct detail *detail)
{
	return branch_of(detail).cycles;
}

static void add_cycles(struct text *out, uint64_t cycles)
{
	if (cycles)
		text_add_decimal(out, cycles, 0);
	else
		text_add_char(out, '-');
}

LABEL(cycles)
{
	add_cycles(out, value_of_cycles(subject.context->detail));
}

LABEL(history_predicted)
{
	const struct step_tally *steps = style->steps;

	if (steps && steps->predicted + steps->mispredicted)
		text_printf(out, "%.1f%%",
			    percent_of(steps->predicted, steps->predicted + steps->mispredicted));
	else
		text_add(out, "N/A");
}

LABEL(history_aborts)
{
	text_add_decimal(out, style->steps ? style->steps->aborted : 0, 0);
}

LABEL(history_cycles)
{
	add_cycles(out, style->steps && style->steps->sources
				? style->steps->cycles / style->steps->sources
				: 0);
}

/* A "local" key shows one sample's value, and its sibling the sum over the row. */
#define DEFINE_WEIGHT_KEYS(key, field)                                                     \
	uint64_t value_of_local_##key(const struct detail *detail)                         \
	{                                                                                  \
		return detail->field;                                                      \
	}                                                                                  \
	LABEL(local_##key)                                                                 \
	{                                                                                  \
		text_add_decimal(out, subject.context->detail->field, 0);                  \
	}                                                                                  \
	LABEL(key)                                                                         \
	{                                                                                  \
		text_add_decimal(out, subject.context->detail->field * style->samples, 0); \
	}
DEFINE_WEIGHT_KEYS(weight, weight)
DEFINE_WEIGHT_KEYS(ins_lat, instruction_latency)
DEFINE_WEIGHT_KEYS(retire_lat, third_weight)

#define DEFINE_SOURCE_KEY(key, add_text, value)                                            \
	uint64_t value_of_##key(const struct detail *detail)                               \
	{                                                                                  \
		const struct data_source source = data_source_decode(detail->data_source); \
		return value;                                                              \
	}                                                                                  \
	LABEL(key)                                                                         \
	{                                                                                  \
		const struct data_source source =                                          \
			data_source_decode(subject.context->detail->data_source);          \
		add_text(out, &source);                                                    \
	}

/* Where there is a number, the flags add only whether it was a miss. */
static uint64_t level_value(const struct data_source *source)
{
	const uint16_t outcomes = PERF_MEM_LVL_NA | PERF_MEM_LVL_HIT | PERF_MEM_LVL_MISS;
	const bool has_number = source->level_number && source->level_number != PERF_MEM_LVLNUM_NA;
	const uint64_t place = has_number ? (uint64_t)source->level_number << 20 |
						    (uint64_t)source->is_remote << 19 |
						    (uint64_t)source->hops << 16
					  : source->level_flags & (uint16_t)~outcomes;

	return place ? place << 1 | data_source_is_miss(source) : 0;
}

/* No flag at all says as little as the one for "N/A". */
DEFINE_SOURCE_KEY(mem, data_source_add_level, level_value(&source))
DEFINE_SOURCE_KEY(snoop, data_source_add_snoop, MAX(source.snoop, PERF_MEM_SNOOP_NA))
DEFINE_SOURCE_KEY(tlb, data_source_add_tlb, MAX(source.tlb, PERF_MEM_TLB_NA))
DEFINE_SOURCE_KEY(locked, data_source_add_lock, source.lock)
DEFINE_SOURCE_KEY(blocked, data_source_add_blocked, MAX(source.blocked, PERF_MEM_BLK_NA))

uint64_t value_of_phys_daddr(const struct detail *detail)
{
	return detail->physical_address;
}

LABEL(phys_daddr)
{
	text_printf(out, "[.] %#.16" PRIx64, subject.context->detail->physical_address);
}

uint64_t value_of_data_page_size(const struct detail *detail)
{
	return detail->data_page_size;
}

LABEL(data_page_size)
{
	page_size_add_text(out, subject.context->detail->data_page_size);
}

/* `before` bytes below the detail's own address. */
static void add_data(struct text *out, const struct detail *detail, uint64_t before)
{
	const struct location at = detail->place->at;
	const struct symbol_match match =
		at.object ? object_find_symbol(at.object, at.offset - before)
			  : (struct symbol_match){ 0 };

	text_printf(out, "[%c] ", frame_level(detail->place));
	if (!match.symbol) {
		text_printf(out, "%#.16" PRIx64, detail->address - before);
		return;
	}
	text_add_name(out, symbol_name(at.object, match.symbol), 0);
	text_printf(out, "+0x%" PRIx64, match.offset);
}

LABEL(data_symbol)
{
	add_data(out, subject.context->detail, 0);
}

LABEL(data_line)
{
	add_data(out, subject.context->detail, subject.context->detail->address % DATA_LINE_SIZE);
}
