#include "profile/step.h"

#include <inttypes.h>

#include "base/amounts.h"
#include "records/branch.h"

void step_tally_add(struct step_tally *tally, const struct step *step, uint64_t times)
{
	if (step->role == STEP_TARGET) {
		const uint32_t kind =
			(uint32_t)(step->type << 16 | step->new_type << 8 | step->is_backward);

		tally->targets += times;
		tally->predicted += step->is_predicted * times;
		tally->mispredicted += step->is_mispredicted * times;
		tally->aborted += step->is_aborted * times;
		tally->kind = MAX(tally->kind, kind);
	} else if (step->role == STEP_SOURCE) {
		tally->sources += times;
		tally->cycles += step->cycles * times;
		tally->loops += step->iterations ? times : 0;
		tally->iterations += step->iterations * times;
		tally->loop_cycles += step->loop_cycles * times;
	}
}

static void add_outcome(struct text *out, const struct step_tally *tally)
{
	struct branch kind = branch_make(0, 0);

	kind.type = (uint8_t)(tally->kind >> 16);
	kind.new_type = (uint8_t)(tally->kind >> 8);
	if (kind.type == BRANCH_CONDITIONAL)
		text_add(out, tally->kind & 1 ? " COND_BWD" : " COND_FWD");
	else if (branch_type_name(&kind)[0])
		text_printf(out, " %s", branch_type_name(&kind));
	if (tally->mispredicted)
		text_printf(out, " predicted:%.1f%%",
			    percent_of(tally->predicted, tally->predicted + tally->mispredicted));
	if (tally->aborted)
		text_printf(out, " abort:%.1f%%", percent_of(tally->aborted, tally->targets));
}

static void add_cost(struct text *out, const struct step_tally *tally)
{
	if (tally->cycles)
		text_printf(out, " cycles:%" PRIu64, tally->cycles / tally->sources);
	if (tally->loops)
		text_printf(out, " iter:%" PRIu64, tally->iterations / tally->loops);
	if (tally->loop_cycles)
		text_printf(out, " avg_cycles:%" PRIu64, tally->loop_cycles / tally->iterations);
}

void step_tally_add_text(struct text *out, const struct step_tally *tally)
{
	const size_t start = out->length;

	text_add_char(out, ' ');
	add_outcome(out, tally);
	add_cost(out, tally);
	if (out->length <= start + 1) {
		out->length = start;
		return;
	}
	out->chars[start + 1] = '(';
	text_add_char(out, ')');
}
