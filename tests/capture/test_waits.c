/* Waits, from switches that the test makes up and hands over ring by ring. */
#include "capture/waits.h"
#include "records/encode.h"
#include "records/waiting.h"
#include "support/unit.h"

#define FIELDS                                                                          \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN)

enum {
	CLOCK_ID = 1,
	WAITS_ID,
	CPUS = 4,
	THREADS = 8,
	USER_CODE = 0x400000,
};

struct rig {
	struct events events;
	struct id_set cpus;
	struct waits waits;
	struct text rings[CPUS];
	size_t others;	 /* bytes that passed the filter */
	uint64_t newest; /* of the waits that came out */
	uint64_t sums[THREADS + 1][STATE_PREEMPTED + 1];
};

static void rig_init(struct rig *rig)
{
	const struct attr attr = { .sample_type = FIELDS,
				   .sample_id_all = true,
				   .exclude_callchain_kernel = true };
	struct event *event;

	*rig = (struct rig){ 0 };
	for (uint64_t id = CLOCK_ID; id <= WAITS_ID; id++) {
		assert_ok(events_add(&rig->events, &attr, &event));
		assert_ok(events_add_id(&rig->events, event, id));
	}
	event->name = BLOCKED_EVENT;
	assert_ok(id_set_parse(&rig->cpus, slice_of("0-3")));
	assert_ok(waits_init(&rig->waits, &rig->events, event, &rig->cpus));
}

static void rig_deinit(struct rig *rig)
{
	waits_deinit(&rig->waits);
	events_deinit(&rig->events);
	id_set_deinit(&rig->cpus);
	for (size_t cpu = 0; cpu < CPUS; cpu++)
		text_deinit(&rig->rings[cpu]);
}

#define RIG(name)                            \
	CLEANUP(rig_deinit) struct rig name; \
	rig_init(&(name))

static void add_sideband(struct rig *rig, uint32_t type, uint16_t misc, struct sample_id id)
{
	const struct sideband record = { type, misc, id,
					 .task = { id.tid, 0, id.tid, 0, id.time } };

	sideband_encode(&rig->rings[id.cpu], &record, &rig->events.items[0]->attr);
}

static void add_sample(struct rig *rig, struct sample_id id, bool has_user_part)
{
	struct text *out = &rig->rings[id.cpu];
	const uint64_t words[] = { id.id,
				   UINT64_C(0xffffffff81000000),
				   (uint64_t)id.tid << 32 | id.tid,
				   id.time,
				   id.cpu,
				   1,
				   has_user_part ? 2 : 0,
				   PERF_CONTEXT_USER,
				   USER_CODE + id.tid };
	const size_t start = record_begin(out, RECORD_SAMPLE, PERF_RECORD_MISC_KERNEL);

	text_add_bytes(out, words, sizeof(words));
	record_end(out, start);
}

static struct sample_id at(uint32_t tid, uint32_t cpu, uint64_t time)
{
	return (struct sample_id){ tid, tid, time, WAITS_ID, .cpu = cpu };
}

static void leave(struct rig *rig, struct sample_id id, enum thread_state state)
{
	add_sample(rig, at(id.tid, id.cpu, id.time - 1), true);
	add_sideband(rig, RECORD_SWITCH,
		     PERF_RECORD_MISC_SWITCH_OUT |
			     (state == STATE_PREEMPTED ? PERF_RECORD_MISC_SWITCH_OUT_PREEMPT : 0),
		     id);
}

static void come_back(struct rig *rig, struct sample_id id)
{
	add_sideband(rig, RECORD_SWITCH, 0, id);
}

static struct error *add_up(void *context, uint8_t *records, size_t size)
{
	struct rig *rig = context;

	for (size_t done = 0; done < size; done += record_at(records + done, false).size) {
		const struct record record = record_at(records + done, false);
		const struct event *event = record_event(&record, &rig->events);
		struct sample_details details;
		struct sample sample;

		assert_true(sample_decode(&record, event, &sample, &details));
		assert_int_equal(sample.ip, USER_CODE + sample.id.tid);
		assert_int_equal(record_cpumode(&record), PERF_RECORD_MISC_USER);
		assert_true(sample.id.time >= rig->newest);
		rig->newest = sample.id.time;
		rig->sums[sample.id.tid][state_of_event(event->name)] += sample.period;
	}
	return NULL;
}

static void drain_ring(struct rig *rig, size_t cpu)
{
	struct text *ring = &rig->rings[cpu];

	assert_ok(waits_filter(&rig->waits, (uint8_t *)ring->chars, &ring->length));
	rig->others += ring->length;
	ring->length = 0;
}

static void finish(struct rig *rig, uint64_t time)
{
	for (size_t cpu = 0; cpu < CPUS; cpu++)
		drain_ring(rig, cpu);
	assert_ok(waits_switch(&rig->waits, time, false));
	assert_ok(waits_release(&rig->waits, UINT64_MAX, &(struct sink){ add_up, rig }));
}

struct played_thread {
	enum thread_state state;
	uint32_t cpu;
};

/* Lets time pass, and then switches one thread. */
static void play_step(struct rig *rig, struct played_thread *threads, uint64_t *seed, uint64_t *now,
		      uint64_t expected[][STATE_PREEMPTED + 1])
{
	const uint64_t step = 2 + random_below(seed, 1000);
	const uint32_t tid = 1 + (uint32_t)random_below(seed, THREADS);
	struct played_thread *thread = &threads[tid];

	*now += step;
	for (size_t i = 1; i <= THREADS; i++)
		expected[i][threads[i].state] += threads[i].state ? step : 0;
	if (thread->state) {
		*thread =
			(struct played_thread){ STATE_RUNNING, (uint32_t)random_below(seed, CPUS) };
		come_back(rig, at(tid, thread->cpu, *now));
	} else {
		thread->state = random_below(seed, 3) ? STATE_BLOCKED : STATE_PREEMPTED;
		leave(rig, at(tid, thread->cpu, *now), thread->state);
	}
}

TEST(every_nanosecond_is_counted_while_threads_migrate_between_the_drains)
{
	struct played_thread threads[THREADS + 1] = { 0 };
	uint64_t expected[THREADS + 1][STATE_PREEMPTED + 1] = { 0 }, seed = 8, now = 1;
	RIG(rig);

	for (int round = 0; round < 500; round++) {
		const uint64_t start = now;

		for (size_t cpu = 0; cpu < CPUS; cpu++) {
			for (uint64_t steps = random_below(&seed, 12); steps; steps--)
				play_step(&rig, threads, &seed, &now, expected);
			drain_ring(&rig, cpu);
		}
		assert_ok(waits_release(&rig.waits, start, &(struct sink){ add_up, &rig }));
	}
	finish(&rig, now);
	assert_memory_equal(rig.sums, expected, sizeof(expected));
	assert_int_equal(rig.others, 0);
}

TEST(the_last_switch_of_a_thread_is_no_wait_but_its_number_can_be_used_again)
{
	RIG(rig);

	add_sideband(&rig, RECORD_EXIT, 0, at(1, 0, 10));
	leave(&rig, at(1, 0, 20), STATE_BLOCKED);
	add_sideband(&rig, RECORD_EXIT, 0, at(2, 0, 30));
	leave(&rig, at(2, 0, 40), STATE_BLOCKED);
	add_sideband(&rig, RECORD_FORK, 0, at(2, 1, 50));
	come_back(&rig, at(2, 1, 60));
	leave(&rig, at(2, 1, 70), STATE_BLOCKED);
	finish(&rig, 100);
	assert_int_equal(rig.sums[1][STATE_BLOCKED], 0);
	assert_int_equal(rig.sums[2][STATE_BLOCKED], 30);
	assert_int_not_equal(rig.others, 0);
}

TEST(a_wait_whose_end_was_lost_is_dropped)
{
	RIG(rig);

	leave(&rig, at(1, 0, 10), STATE_PREEMPTED);
	leave(&rig, at(1, 0, 50), STATE_BLOCKED);
	come_back(&rig, at(1, 0, 57));
	finish(&rig, 100);
	assert_int_equal(rig.sums[1][STATE_BLOCKED], 7);
	assert_int_equal(rig.sums[1][STATE_PREEMPTED], 0);
}

TEST(nothing_counts_while_sampling_is_off)
{
	RIG(rig);

	leave(&rig, at(1, 0, 10), STATE_BLOCKED);
	assert_ok(waits_switch(&rig.waits, 30, false));
	leave(&rig, at(2, 0, 32), STATE_BLOCKED);
	assert_ok(waits_switch(&rig.waits, 60, true));
	come_back(&rig, at(1, 0, 70));
	finish(&rig, 100);
	assert_int_equal(rig.sums[1][STATE_BLOCKED], 20);
	assert_int_equal(rig.sums[2][STATE_BLOCKED], 0);
}

TEST(idle_and_kernel_threads_and_other_cpus_are_left_out)
{
	static const uint64_t nothing[THREADS + 1][STATE_PREEMPTED + 1];
	RIG(rig);

	rig.cpus.count = 2;
	leave(&rig, at(0, 0, 10), STATE_PREEMPTED);
	add_sample(&rig, at(1, 1, 10), false);
	leave(&rig, at(2, 3, 10), STATE_BLOCKED);
	finish(&rig, 100);
	assert_memory_equal(rig.sums, nothing, sizeof(nothing));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			every_nanosecond_is_counted_while_threads_migrate_between_the_drains),
		cmocka_unit_test(
			the_last_switch_of_a_thread_is_no_wait_but_its_number_can_be_used_again),
		cmocka_unit_test(a_wait_whose_end_was_lost_is_dropped),
		cmocka_unit_test(nothing_counts_while_sampling_is_off),
		cmocka_unit_test(idle_and_kernel_threads_and_other_cpus_are_left_out),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
