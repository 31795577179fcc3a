#include "support/made_up_machine.h"
#include "support/unit.h"
#include "views/attr_text.h"

/* The expected texts are perf 7.3's, unless a test says otherwise. */
static void assert_text(enum attr_layout layout, struct attr attr, struct pmus *pmus,
			const char *config_name, const char *expected)
{
	AUTO_TEXT text = { 0 };

	assert_ok(attr_text_add(&text, layout, &attr, pmus, config_name));
	assert_string_equal(text_string(&text), expected);
}

TEST(the_three_layouts)
{
	const struct attr attr = { .type = 1,
				   .size = 144,
				   .config = 2,
				   .sample_freq = 4000,
				   .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_WEIGHT |
						  PERF_SAMPLE_IDENTIFIER,
				   .freq = true,
				   .clockid = -1 };

	assert_text(ATTR_BLOCK, attr, NULL, NULL,
		    "------------------------------------------------------------\n"
		    "perf_event_attr:\n"
		    "  type                             1 (PERF_TYPE_SOFTWARE)\n"
		    "  size                             144\n"
		    "  config                           0x2 (PERF_COUNT_SW_PAGE_FAULTS)\n"
		    "  { sample_period, sample_freq }   4000\n"
		    "  sample_type                      IP|IDENTIFIER|WEIGHT\n"
		    "  freq                             1\n"
		    "  clockid                          -1\n"
		    "------------------------------------------------------------\n");
	assert_text(
		ATTR_EVLIST, (struct attr){ .type = 5, .bp_type = 2, .bp_len = 8 }, NULL, NULL,
		"type: 5 (PERF_TYPE_BREAKPOINT), config: 0, bp_type: 2, { bp_len, config2 }: 0x8");
	assert_text(ATTR_HEADER, (struct attr){ .type = 2, .config = 0x169, .read_format = 0x14 },
		    NULL, "sched:sched_switch",
		    "type = 2 (PERF_TYPE_TRACEPOINT), config = 0x169 (sched:sched_switch), "
		    "read_format = ID|LOST");
}

TEST(the_registry_names_types_and_configs)
{
	MADE_UP_MACHINE(machine,
			HYBRID_CORES "cpu_atom/events/mem-loads=event=0xcd,umask=1,ldlat=3");

	assert_text(ATTR_EVLIST, (struct attr){ .type = 10, .config = 0x1cd }, machine.pmus, NULL,
		    "type: 10 (cpu_atom), config: 0x1cd (mem-loads)");
	assert_text(ATTR_EVLIST, (struct attr){ .type = 77, .config = 5 }, machine.pmus, NULL,
		    "type: 77, config: 0x5");
	assert_text(ATTR_EVLIST, (struct attr){ .type = 3, .config = 0x400010002 }, machine.pmus,
		    NULL,
		    "type: 3 (PERF_TYPE_HW_CACHE), config: 0x400010002 (cpu_core/"
		    "PERF_COUNT_HW_CACHE_RESULT_MISS | PERF_COUNT_HW_CACHE_OP_READ | "
		    "PERF_COUNT_HW_CACHE_LL/)");
}

TEST(what_perf_leaves_out_is_shown)
{
	assert_text(ATTR_EVLIST,
		    (struct attr){ .type = 9,
				   .sample_type = PERF_SAMPLE_TRANSACTION,
				   .config3 = 1,
				   .config4 = 2 },
		    NULL, NULL,
		    "type: 9, config: 0, sample_type: TRANSACTION, config3: 0x1, config4: 0x2");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_three_layouts),
		cmocka_unit_test(the_registry_names_types_and_configs),
		cmocka_unit_test(what_perf_leaves_out_is_shown),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
