/* Random rings, drained in rounds, through the pipeline with tiny batches and many threads. */
#include "base/text.h"
#include "machine/locator.h"
#include "pipeline/pipeline.h"
#include "support/unit.h"

#include <stdio.h>

enum {
	TICKS = 6000, /* each has one record, whose time is its number plus one */
	RINGS = 4,
	THREADS = 5,
	MOST_WORKERS = 8,
};

struct script {
	struct source source;
	struct text bytes;
	size_t next;
	uint64_t seed;
	uint64_t expected_names[TICKS]; /* for a sample, the time of its thread's last renaming */
	bool is_sample[TICKS];
};

struct observer {
	const struct machine *machine;
	uint64_t names[TICKS];
	uint32_t visits[TICKS];
	struct locator locators[MOST_WORKERS];
	struct text pending[MOST_WORKERS], flushed; /* times */
	uint64_t failing_time;
};

static void add_record(struct text *ring, uint32_t type, const uint64_t *words, size_t count)
{
	const uint64_t header = type | (uint64_t)(count + 1) * 8 << 48;

	text_add_bytes(ring, &header, sizeof(header));
	text_add_bytes(ring, words, count * sizeof(*words));
}

/* As in a recorder, each ring is drained at its own instant, so the rounds overlap in time. */
static void write_script(struct script *script, bool has_rounds)
{
	struct text rings[RINGS] = { 0 };
	uint64_t renamed[THREADS] = { 0 };
	size_t due = 0;

	for (uint64_t tick = 0; tick < TICKS; tick++) {
		const uint64_t thread = random_below(&script->seed, THREADS), time = tick + 1;
		const uint64_t ids = (thread + 1) * 0x100000001;
		struct text *ring = &rings[random_below(&script->seed, RINGS)];
		uint64_t name = 0;

		script->is_sample[tick] = random_below(&script->seed, 20);
		script->expected_names[tick] = renamed[thread];
		snprintf((char *)&name, sizeof(name), "%u", (unsigned)time % 100000);
		if (script->is_sample[tick]) {
			add_record(ring, RECORD_SAMPLE, (uint64_t[]){ ids, time }, 2);
		} else {
			add_record(ring, RECORD_COMM, (uint64_t[]){ ids, name, ids, time }, 4);
			renamed[thread] = time;
		}

		size_t drains = tick == TICKS - 1 ? RINGS : random_below(&script->seed, 15) == 0;

		for (; drains; drains--, due = (due + 1) % RINGS) {
			text_add_bytes(&script->bytes, rings[due].chars, rings[due].length);
			rings[due].length = 0;
			if (has_rounds && due == RINGS - 1)
				add_record(&script->bytes, RECORD_FINISHED_ROUND, NULL, 0);
		}
	}
	for (size_t i = 0; i < RINGS; i++)
		text_deinit(&rings[i]);
}

static struct error *next_chunk(struct source *source, struct chunk *chunk)
{
	struct script *script = (struct script *)source;
	const uint8_t *bytes = (const uint8_t *)script->bytes.chars + script->next;

	*chunk = (struct chunk){ bytes, 0, { "script", script->next, -1, false }, false };
	for (uint64_t left = 1 + random_below(&script->seed, 200);
	     left && script->next + chunk->size < script->bytes.length; left--)
		chunk->size += record_at(bytes + chunk->size, false).size;
	script->next += chunk->size;
	return NULL;
}

static struct error *observe(void *context, uint32_t worker, const struct item *item,
			     const struct sample *sample)
{
	struct observer *observer = context;
	const uint64_t time = sample->id.time;
	const char *comm = locator_scene(&observer->locators[worker], observer->machine,
					 &sample->id, item->moment)
				   ->comm;

	observer->names[time - 1] = comm ? strtoull(comm, NULL, 10) : 0;
	observer->visits[time - 1]++;
	text_add_bytes(&observer->pending[worker], &time, sizeof(time));
	return time >= observer->failing_time ? error_create("enough") : NULL;
}

static struct error *flush(void *context, uint32_t worker)
{
	struct observer *observer = context;
	struct text *pending = &observer->pending[worker];

	text_add_bytes(&observer->flushed, pending->chars, pending->length);
	pending->length = 0;
	return NULL;
}

static void check_observations(const struct script *script, const struct observer *observer,
			       bool is_ordered)
{
	size_t samples = 0;

	for (size_t tick = 0; tick < TICKS; tick++) {
		assert_int_equal(observer->visits[tick], script->is_sample[tick]);
		if (!script->is_sample[tick])
			continue;
		assert_int_equal(observer->names[tick], script->expected_names[tick]);
		if (is_ordered)
			assert_int_equal(load_u64(observer->flushed.chars + 8 * samples++, false),
					 tick + 1);
	}
}

static void run_script(uint64_t seed, uint64_t failing_time)
{
	const struct attr attr = { .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
				   .sample_id_all = true };
	const struct pipeline_options options = { .workers = 1 + seed % MOST_WORKERS,
						  .batch_size = (size_t)1 << seed % 11 };
	const bool is_ordered = seed % 3, has_rounds = seed % 5;
	CLEANUP(events_deinit) struct events events = { 0 };
	const struct features features = { 0 };
	struct script *script = test_calloc(1, sizeof(*script));
	struct observer *observer = test_calloc(1, sizeof(*observer));
	struct machine machine;
	struct event *event;
	struct tally tally;

	assert_ok(events_add(&events, &attr, &event));
	assert_ok(machine_init(&machine, NULL, &features));
	script->source =
		(struct source){ .events = &events, .features = &features, .next = next_chunk };
	script->seed = seed;
	write_script(script, has_rounds);
	observer->machine = &machine;
	observer->failing_time = failing_time;

	const struct consumer consumer = { .context = observer,
					   .is_ordered = is_ordered,
					   .sample = observe,
					   .flush = is_ordered ? flush : NULL };
	struct error *error = pipeline_run(&script->source, &machine, &consumer, &options, &tally);

	if (failing_time < TICKS) {
		assert_fails("enough", error);
	} else {
		assert_ok(error);
		assert_null(tally.damage);
		assert_int_equal(tally.records[RECORD_SAMPLE] + tally.records[RECORD_COMM], TICKS);
		check_observations(script, observer, is_ordered);
	}
	for (size_t i = 0; i < MOST_WORKERS; i++)
		text_deinit(&observer->pending[i]);
	text_deinit(&observer->flushed);
	text_deinit(&script->bytes);
	machine_deinit(&machine);
	test_free(observer);
	test_free(script);
}

TEST(each_sample_comes_once_in_order_with_the_name_of_its_time)
{
	for (uint64_t seed = 0; seed < 45; seed++)
		run_script(seed, UINT64_MAX);
}

TEST(a_consumers_error_stops_all_threads)
{
	for (uint64_t seed = 0; seed < 16; seed++)
		run_script(seed, 1 + seed * 300);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_sample_comes_once_in_order_with_the_name_of_its_time),
		cmocka_unit_test(a_consumers_error_stops_all_threads),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
