/* Arm SPE on a made-up machine: its attrs, and its rings with the test as the hardware. */
#include <sys/mman.h>

#include "capture/capture.h"
#include "records/encode.h"
#include "spe/metadata.h"
#include "support/fake_kernel.h"
#include "support/made_up_machine.h"
#include "support/unit.h"

#define SPE_UNIT(name, type, cpus)                                            \
	" " name "/type=" #type " " name "/cpumask=" cpus " " name            \
	"/format/ts_enable=config:0 " name "/format/pa_enable=config:1 " name \
	"/format/discard=config:35 " name "/format/inv_event_filter=config3:0-63 "
#define SERVER                                                                            \
	SPE_UNIT("arm_spe_0", 9, "0-1")                                                   \
	SPE_UNIT("arm_spe_1", 10, "2")                                                    \
	"arm_spe_0/caps/min_interval=256 arm_spe_0/caps/event_filter=0xffff00000000f0aa " \
	"/devices/system/cpu/cpu0/regs/identification/midr_el1=0x00000000410fd4f0 "       \
	"/devices/system/cpu/cpu2/regs/identification/midr_el1=0x00000000410fd0c1"

enum {
	TRACE_SIZE = 128 * KIB,
	THREAD = 100,
};

/* Two threads on four CPUs, of which the last has no SPE. */
struct rig {
	struct made_up_machine machine;
	struct fake_kernel fake;
	struct kept_notices kept;
	struct requests requests;
	struct scope scope;
	struct capture_options options;
	struct capture *capture;
	struct sink sink;
	struct text records, traced;
	struct trace_piece last_piece;
};

static struct error *keep_records(void *context, uint8_t *records, size_t size)
{
	text_add_bytes(context, records, size);
	return NULL;
}

static struct error *keep_piece(void *context, const struct trace_piece *piece)
{
	struct rig *rig = context;

	assert_int_equal(piece->offset, rig->traced.length);
	rig->last_piece = *piece;
	for (size_t i = 0; i < COUNT_OF(piece->parts); i++)
		text_add_bytes(&rig->traced, piece->parts[i].start, piece->parts[i].size);
	return NULL;
}

static void rig_init(struct rig *rig)
{
	*rig = (struct rig){ .sink = { keep_records, &rig->records }, .scope.kind = SCOPE_THREADS };
	made_up_machine_init(&rig->machine, SERVER);
	fake_kernel_init(&rig->fake);
	rig->fake.pmus[0] = (struct fake_pmu){ .type = 9, 0, 1 };
	rig->fake.pmus[1] = (struct fake_pmu){ .type = 10, 2, 2 };
	rig->options = (struct capture_options){ &rig->fake.kernel, keep_notices(&rig->kept),
						 .traces = { keep_piece, rig },
						 .existing = DESCRIBE_NO_PROCESSES };
	assert_ok(id_set_parse(&rig->scope.online, slice_of("0-3")));
	assert_ok(id_set_parse(&rig->scope.cpus, slice_of("0-3")));
	for (uint32_t tid = THREAD; tid < THREAD + 2; tid++)
		assert_ok(vector_push(&rig->scope.threads, (struct scope_thread){ THREAD, tid }));
}

static void rig_deinit(struct rig *rig)
{
	capture_destroy(rig->capture);
	requests_deinit(&rig->requests);
	scope_deinit(&rig->scope);
	fake_kernel_deinit(&rig->fake);
	made_up_machine_deinit(&rig->machine);
	text_deinit(&rig->records);
	text_deinit(&rig->traced);
}

#define RIG(name)                            \
	CLEANUP(rig_deinit) struct rig name; \
	rig_init(&(name))

static struct error *try_events(struct rig *rig, const char *text)
{
	TRY(requests_parse(&rig->requests, rig->machine.pmus, text));
	return capture_create(&rig->options, &rig->requests, &rig->scope, &rig->capture);
}

static const struct events *open_events(struct rig *rig, const char *text)
{
	assert_ok(try_events(rig, text));
	return capture_events(rig->capture);
}

static struct fake_event *descriptor_of(struct rig *rig, size_t event, size_t number)
{
	return &rig->fake.events
			.items[capture_events(rig->capture)->items[event]->ids.items[number] - 1];
}

static struct perf_event_mmap_page control_of(const struct fake_event *event)
{
	struct perf_event_mmap_page control;

	assert_int_equal(pread(event->fd, &control, sizeof(control), 0), sizeof(control));
	return control;
}

static void write_trace(const struct fake_event *event, const char *bytes, size_t size)
{
	const struct perf_event_mmap_page seen = control_of(event);
	const size_t length = seen.aux_offset + seen.aux_size;
	struct perf_event_mmap_page *control =
		mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_SHARED, event->fd, 0);

	assert_true(seen.aux_head - seen.aux_tail + size <= seen.aux_size);
	for (size_t i = 0; i < size; i++)
		((char *)control)[seen.aux_offset + control->aux_head++ % seen.aux_size] = bytes[i];
	munmap(control, length);
}

TEST(each_unit_gets_an_event_and_a_dummy_tracks_all_cpus)
{
	RIG(rig);

	const struct events *events = open_events(&rig, "arm_spe/pa_enable,inv_event_filter=8/");
	const struct attr *first = &events->items[0]->attr, *dummy = &events->items[2]->attr;
	const uint64_t common = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
				PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER;

	assert_int_equal(events->count, 3);
	assert_int_equal(first->config, 3);
	assert_int_equal(first->config3, 8);
	assert_int_equal(first->sample_type, common | PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_PHYS_ADDR);
	assert_false(first->freq || first->mmap);
	assert_int_equal(first->sample_period, 256);
	assert_int_equal(events->items[1]->attr.sample_period, 4096);
	assert_int_equal(dummy->sample_type, common);
	assert_true(attr_is_dummy(dummy) && dummy->context_switch && dummy->mmap2 && dummy->task);
	assert_int_equal(events->items[2]->ids.count, 8);
	assert_int_equal(control_of(descriptor_of(&rig, 0, 0)).aux_size, 4 * MIB);
	assert_int_equal(control_of(descriptor_of(&rig, 2, 6)).aux_size, 0);
}

TEST(the_user_has_the_last_word)
{
	RIG(rig);

	rig.options.sampling.switch_events = CHOICE_NO;
	rig.options.sampling.fields = PERF_SAMPLE_PHYS_ADDR;

	const struct events *events = open_events(&rig, "arm_spe_0/ts_enable=0,period=5000/");

	assert_int_equal(events->items[0]->attr.config, 2);
	assert_int_equal(events->items[0]->attr.sample_period, 5000);
	assert_false(events->items[1]->attr.context_switch);
	assert_non_null(strstr(rig.kept.text, "without ts_enable"));
}

TEST(a_thread_can_have_a_ring_of_its_own)
{
	RIG(rig);

	rig.options.sampling.per_thread = true;

	const struct events *events = open_events(&rig, "arm_spe_0//");

	assert_false(events->items[1]->attr.context_switch);
	assert_false(events->sample_types & (PERF_SAMPLE_CPU | PERF_SAMPLE_TIME));
	assert_int_equal(events->items[0]->attr.config, 0);
	write_trace(descriptor_of(&rig, 0, 1), "x", 1);
	assert_ok(capture_drain(rig.capture, &rig.sink));
	assert_memory_equal(&rig.last_piece.owner, &((struct trace_owner){ 1, NO_ID, THREAD + 1 }),
			    sizeof(struct trace_owner));
}

TEST(a_discarded_trace_has_no_ring)
{
	RIG(rig);

	open_events(&rig, "arm_spe_0/discard/");
	assert_false(capture_has_traces(rig.capture));
	assert_int_equal(control_of(descriptor_of(&rig, 0, 0)).aux_size, 0);
}

TEST(a_capture_that_stores_no_trace_refuses_it)
{
	RIG(rig);

	rig.options.traces.take = NULL;
	assert_fails("read from a file", try_events(&rig, "arm_spe//"));
}

TEST(an_ordinary_user_gets_user_space_and_a_smaller_ring)
{
	RIG(rig);

	rig.fake.privileged = false;
	assert_string_equal(open_events(&rig, "arm_spe_0//")->items[0]->name, "arm_spe_0//u");
	assert_int_equal(control_of(descriptor_of(&rig, 0, 0)).aux_offset,
			 256 * KIB + (size_t)getpagesize());
}

TEST(the_metadata_has_each_cpus_model_and_unit)
{
	CLEANUP(spe_metadata_deinit) struct spe_metadata metadata = { 0 };
	AUTO_TEXT out = { 0 };
	RIG(rig);

	open_events(&rig, "arm_spe//");
	assert_ok(capture_describe_traces(rig.capture, rig.machine.pmus, &out));
	assert_non_null(strstr(rig.kept.text, "the trace's clock"));

	const struct record index = record_at((uint8_t *)out.chars, false),
			    info = record_at(index.bytes + index.size, false);
	const struct spe_cpu expected[] = { { 0, 4, 0x410fd4f0, 9, 256, 0xffff00000000f0aa },
					    { 1, 4, 0, 9, 256, 0xffff00000000f0aa },
					    { 2, 4, 0x410fd0c1, 10, 0, 0 },
					    { 3, 4, 0, SPE_NO_PMU, 0, 0 } };

	assert_int_equal(index.type, RECORD_ID_INDEX);
	assert_int_equal(load_u64(index.bytes + RECORD_HEADER_SIZE, false), 4 + 2 + 8);
	assert_ok(spe_metadata_decode(&info, &metadata));
	assert_int_equal(metadata.pmu_type, 9);
	assert_int_equal(metadata.cpus.count, COUNT_OF(expected));
	assert_memory_equal(metadata.cpus.items, expected, sizeof(expected));
}

TEST(a_trace_comes_out_as_it_went_in_however_it_wraps)
{
	AUTO_TEXT written = { 0 };
	uint64_t seed = 6;
	RIG(rig);

	rig.options.ring_sizes.trace = TRACE_SIZE;
	open_events(&rig, "cpu-clock,arm_spe_0//");
	assert_ok(capture_start(rig.capture, &rig.sink));
	for (int round = 0; round < 24; round++) {
		const size_t size = round % 8 ? random_below(&seed, TRACE_SIZE) : TRACE_SIZE;
		const size_t start = written.length;

		for (size_t i = 0; i < size; i++)
			text_add_char(&written, (char)random_next(&seed));
		write_trace(descriptor_of(&rig, 1, 2), written.chars + start, size);
		assert_ok(capture_drain(rig.capture, &rig.sink));
	}
	assert_int_equal(rig.traced.length, written.length);
	assert_memory_equal(rig.traced.chars, written.chars, written.length);
	assert_int_equal(rig.last_piece.owner.cpu, 1);
	assert_int_equal(capture_tally(rig.capture)->trace_bytes, written.length);
}

TEST(an_event_that_a_full_ring_stopped_goes_on_unless_it_is_meant_to_be_off)
{
	RIG(rig);

	open_events(&rig, "arm_spe_0//");
	assert_ok(capture_start(rig.capture, &rig.sink));

	struct fake_event *owner = descriptor_of(&rig, 0, 0), *other = descriptor_of(&rig, 0, 1);

	other->enabled = false;
	write_trace(owner, "x", 1);
	assert_ok(capture_drain(rig.capture, &rig.sink));
	assert_true(other->enabled);

	assert_ok(capture_switch(rig.capture, NULL, false));
	write_trace(owner, "y", 1);
	assert_ok(capture_drain(rig.capture, &rig.sink));
	for (int i = 0; i < 2; i++)
		assert_ok(capture_publish_traces(rig.capture));
	assert_false(owner->enabled || other->enabled);

	assert_ok(capture_switch(rig.capture, NULL, true));
	write_trace(owner, "z", 1);
	assert_ok(capture_stop(rig.capture, &rig.sink));
	assert_false(owner->enabled);
	assert_string_equal(text_string(&rig.traced), "xyz");
}

TEST(gaps_and_collisions_are_counted)
{
	static const uint64_t flags[] = { 0, PERF_AUX_FLAG_TRUNCATED, PERF_AUX_FLAG_COLLISION,
					  PERF_AUX_FLAG_TRUNCATED | PERF_AUX_FLAG_PARTIAL };
	AUTO_TEXT records = { 0 };
	RIG(rig);

	const struct attr *attr = &open_events(&rig, "arm_spe_0//")->items[0]->attr;
	const int fd = descriptor_of(&rig, 0, 0)->fd;

	for (size_t i = 0; i < COUNT_OF(flags); i++) {
		const size_t start = record_begin(&records, RECORD_AUX, 0);

		text_add_bytes(&records, &(struct aux_record){ 0, 64, flags[i] },
			       sizeof(struct aux_record));
		text_repeat(&records, '\0', record_trailer_size(attr));
		record_end(&records, start);
	}
	assert_int_equal(pwrite(fd, records.chars, records.length, getpagesize()), records.length);
	assert_int_equal(pwrite(fd, &records.length, sizeof(records.length),
				offsetof(struct perf_event_mmap_page, data_head)),
			 sizeof(records.length));
	assert_ok(capture_drain(rig.capture, &rig.sink));
	assert_int_equal(capture_tally(rig.capture)->trace_gaps, 2);
	assert_int_equal(capture_tally(rig.capture)->trace_collisions, 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_unit_gets_an_event_and_a_dummy_tracks_all_cpus),
		cmocka_unit_test(the_user_has_the_last_word),
		cmocka_unit_test(a_thread_can_have_a_ring_of_its_own),
		cmocka_unit_test(a_discarded_trace_has_no_ring),
		cmocka_unit_test(a_capture_that_stores_no_trace_refuses_it),
		cmocka_unit_test(an_ordinary_user_gets_user_space_and_a_smaller_ring),
		cmocka_unit_test(the_metadata_has_each_cpus_model_and_unit),
		cmocka_unit_test(a_trace_comes_out_as_it_went_in_however_it_wraps),
		cmocka_unit_test(
			an_event_that_a_full_ring_stopped_goes_on_unless_it_is_meant_to_be_off),
		cmocka_unit_test(gaps_and_collisions_are_counted),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
