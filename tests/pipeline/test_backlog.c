#include "pipeline/backlog.h"
#include "records/encode.h"
#include "records/stack_copy.h"
#include "support/unit.h"

enum {
	LIMIT = 4 * MIB,
	ROUNDS = 6000,
	ROOM = 32 * KIB,
	VALID = 20000,
	DATA_SOURCE = 0xabcd, /* a field that follows the copy */
};

static void add_sample(struct text *out, uint64_t time)
{
	const size_t start = record_begin(out, RECORD_SAMPLE, PERF_RECORD_MISC_USER);
	const uint64_t words[] = { time, 0, PERF_SAMPLE_REGS_ABI_64, 0x7000, ROOM };

	text_add_bytes(out, words, sizeof(words));
	text_repeat(out, (char)time, ROOM);
	encode_u64(out, VALID);
	encode_u64(out, DATA_SOURCE);
	assert_true(record_end(out, start));
}

struct seen {
	uint64_t comms, samples, lost, rounds;
	size_t last_copy, sizes;
};

static void check_sample(const struct record *record, const struct event *event, struct seen *seen)
{
	struct sample_details details;
	struct sample sample;

	assert_true(sample_decode(record, event, &sample, &details));

	const struct bytes copy = details.user_stack;

	assert_int_equal(sample.id.time, ++seen->samples);
	assert_int_equal(details.data_source, DATA_SOURCE);
	assert_int_equal(copy.start[copy.size - 1], (uint8_t)sample.id.time);
	assert_int_equal(stack_copy_exhaustion(record, &details),
			 copy.size == VALID ? STACK_NOT_COPIED : STACK_CUT_UNDER_LOAD);
	assert_true(copy.size <= seen->last_copy);
	seen->sizes += copy.size != seen->last_copy;
	seen->last_copy = copy.size;
}

static void read_all(struct backlog *backlog, const struct event *event, struct seen *seen)
{
	struct sideband decoded;
	struct chunk chunk;

	do {
		assert_ok(backlog->source.next(&backlog->source, &chunk));
		for (size_t at = 0; at < chunk.size;) {
			const struct record record = record_at(chunk.bytes + at, false);

			at += record.size;
			seen->comms += record.type == RECORD_COMM;
			seen->rounds += record.type == RECORD_FINISHED_ROUND;
			if (record.type == RECORD_SAMPLE)
				check_sample(&record, event, seen);
			if (record.type == RECORD_LOST_SAMPLES &&
			    sideband_decode(&record, &event->attr, &decoded))
				seen->lost += decoded.lost.count;
		}
	} while (chunk.size);
}

TEST(a_stalled_reader_costs_stacks_then_samples_but_no_side_band)
{
	const struct attr attr = { .sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_CALLCHAIN |
						  PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER |
						  PERF_SAMPLE_DATA_SRC,
				   .sample_regs_user = 1,
				   .sample_id_all = true };
	CLEANUP(events_deinit) struct events events = { 0 };
	CLEANUP(backlog_deinit) struct backlog backlog = { 0 };
	struct seen seen = { .last_copy = SIZE_MAX };
	struct event *event = NULL;

	assert_ok(events_add(&events, &attr, &event));
	event->unwinds_live = true;
	assert_ok(backlog_init(&backlog, &events, NULL, LIMIT));
	for (uint64_t time = 1; time <= ROUNDS; time++) {
		AUTO_TEXT records = { 0 };

		add_sample(&records, time);
		sideband_encode(&records,
				&(struct sideband){ RECORD_COMM, .comm.name = slice_of("a") },
				&attr);
		assert_ok(backlog_add(&backlog, (uint8_t *)records.chars, records.length));
		assert_ok(backlog_end_round(&backlog));
	}
	backlog_close(&backlog);
	read_all(&backlog, event, &seen);

	assert_int_equal(seen.sizes, 3);
	assert_int_equal(seen.comms, ROUNDS);
	assert_int_equal(seen.rounds, ROUNDS);
	assert_in_range(seen.lost, 1, ROUNDS - 1000);
	assert_int_equal(seen.lost, backlog.drops);
	assert_int_equal(seen.samples + seen.lost, ROUNDS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_stalled_reader_costs_stacks_then_samples_but_no_side_band),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
