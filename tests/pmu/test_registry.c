#include "pmu/attr_name.h"
#include "support/made_up_machine.h"
#include "support/unit.h"

static struct pmu *find(struct pmus *pmus, const char *name)
{
	struct pmu *pmu;

	assert_ok(pmus_find(pmus, name, &pmu));
	assert_non_null(pmu);
	return pmu;
}

static void assert_names(const struct pmu_list *list, const char *expected)
{
	AUTO_TEXT names = { 0 };

	vector_for_each(pmu, list)
		text_printf(&names, "%s%s", names.length ? " " : "", (*pmu)->name);
	assert_string_equal(text_string(&names), expected);
}

static void assert_matches(struct pmus *pmus, const char *pattern, const char *expected)
{
	AUTO_PMU_LIST matches = { 0 };

	assert_ok(pmus_match(pmus, pattern, &matches));
	assert_names(&matches, expected);
}

static const char *pmu_of(struct pmus *pmus, uint32_t type, uint64_t config)
{
	struct pmu *pmu;

	assert_ok(pmus_find_for_attr(pmus, &(struct attr){ .type = type, .config = config }, &pmu));
	return pmu ? pmu->name : "none";
}

static size_t count_caps(struct pmu *pmu)
{
	const struct pmu_caps *caps;

	assert_ok(pmu_caps(pmu, &caps));
	return caps->count;
}

TEST(cores_come_first_and_units_in_order)
{
	MADE_UP_MACHINE(machine,
			HYBRID_CORES MEMORY_UNIT(10) MEMORY_UNIT(2) "amd/type=7 stray/x=1");
	const struct pmu_list *all;

	assert_ok(pmus_all(machine.pmus, &all));
	assert_names(all, "cpu_atom cpu_core amd breakpoint software tool tracepoint uncore_imc_2 "
			  "uncore_imc_10");
	assert_true(find(machine.pmus, "uncore_imc_2")->is_uncore);
	assert_false(find(machine.pmus, "amd")->is_uncore);
	assert_int_equal(find(machine.pmus, "cpu_atom")->cpus.items[0], 2);
}

TEST(a_machine_without_a_core_pmu_gets_one)
{
	MADE_UP_MACHINE(machine, "software/type=1");

	assert_true(find(machine.pmus, "cpu")->is_assumed);
	assert_int_equal(find(machine.pmus, "cpu")->type, PERF_TYPE_RAW);
	assert_false(find(machine.pmus, "software")->is_assumed);
}

TEST(names_match_units_globs_and_aliases)
{
	MADE_UP_MACHINE(machine,
			MEMORY_UNIT(1) MEMORY_UNIT(
				10) "uncore_imc2/type=30 imc_abc/type=31 "
				    "imc_ab/type=32 uncore_imc_free_running_0/type=33 "
				    "uncore_type_5_0/type=34 uncore_type_5_0/alias=uncore_m2m_0");

	assert_matches(machine.pmus, "imc", "imc_abc uncore_imc_1 uncore_imc_10 uncore_imc2");
	assert_matches(machine.pmus, "imc_1", "uncore_imc_1");
	assert_matches(machine.pmus, "uncore_imc_1", "uncore_imc_1");
	assert_matches(machine.pmus, "imc_f*", "uncore_imc_free_running_0");
	assert_matches(machine.pmus, "m2m", "uncore_type_5_0");
	assert_matches(machine.pmus, "im", "");
}

TEST(caps_are_read_once)
{
	MADE_UP_MACHINE(machine, "cpu/type=4 cpu/caps/empty= cpu/caps/folder/x=1");
	struct pmu *cpu = find(machine.pmus, "cpu");
	uint64_t number = 7;
	const char *value;

	/* Not before they are asked for. */
	made_up_machine_write(&machine, "cpu/caps/branches", "1234");
	made_up_machine_write(&machine, "cpu/caps/pmu_name", "skylake\nsecond line\n");
	assert_int_equal(count_caps(cpu), 2);

	made_up_machine_write(&machine, "cpu/caps/branches", "32\n");
	made_up_machine_write(&machine, "cpu/caps/max_precise", "3\n");
	assert_int_equal(count_caps(cpu), 2);
	assert_ok(pmu_find_cap(cpu, "pmu_name", &value));
	assert_string_equal(value, "skylake");
	assert_ok(pmu_cap_number(cpu, "pmu_name", &number));
	assert_ok(pmu_cap_number(cpu, "max_precise", &number));
	assert_int_equal(number, 7);
	assert_ok(pmu_cap_number(cpu, "branches", &number));
	assert_int_equal(number, 1234);
}

TEST(missing_caps_are_remembered_too)
{
	MADE_UP_MACHINE(machine, "cpu/type=4");

	assert_int_equal(count_caps(find(machine.pmus, "cpu")), 0);
	made_up_machine_write(&machine, "cpu/caps/branches", "32\n");
	assert_int_equal(count_caps(find(machine.pmus, "cpu")), 0);
	made_up_machine_reboot(&machine);
	assert_int_equal(count_caps(find(machine.pmus, "cpu")), 1);
}

TEST(only_what_is_asked_for_is_read)
{
	MADE_UP_MACHINE(machine, INTEL_CORE "broken/type=four");
	const struct pmu_list *all;

	assert_string_equal(pmu_of(machine.pmus, PERF_TYPE_HARDWARE, 0), "cpu");
	assert_string_equal(pmu_of(machine.pmus, PERF_TYPE_SOFTWARE, 0), "software");
	assert_fails("broken/type: 'four' is not", pmus_all(machine.pmus, &all));
}

TEST(an_attr_finds_its_pmu_by_type)
{
	MADE_UP_MACHINE(machine, HYBRID_CORES MEMORY_UNIT(0) "alike/type=10");

	assert_string_equal(pmu_of(machine.pmus, 20, 0), "uncore_imc_0");
	assert_string_equal(pmu_of(machine.pmus, 10, 0), "cpu_atom");
	assert_string_equal(pmu_of(machine.pmus, PERF_TYPE_BREAKPOINT, 0), "breakpoint");
	assert_string_equal(pmu_of(machine.pmus, 99, 0), "none");
	/* The upper half of a raw config never names a PMU. */
	assert_string_equal(pmu_of(machine.pmus, PERF_TYPE_RAW, 0xa00000000), "cpu_core");
}

TEST(a_generic_attr_finds_its_pmu_by_extended_type)
{
	MADE_UP_MACHINE(machine, HYBRID_CORES);

	assert_string_equal(pmu_of(machine.pmus, PERF_TYPE_HARDWARE, 0x400000001), "cpu_core");
	assert_string_equal(pmu_of(machine.pmus, PERF_TYPE_HW_CACHE, 0x400010002), "cpu_core");
	assert_string_equal(pmu_of(machine.pmus, PERF_TYPE_HARDWARE, 1), "cpu_atom");
	assert_string_equal(pmu_of(machine.pmus, PERF_TYPE_HARDWARE, 0x6300000001), "cpu_atom");
}

static bool refuse_core(void *trials, const struct attr *attr)
{
	++*(int *)trials;
	return attr->config != 0x400000000;
}

TEST(extended_types_need_the_kernels_consent)
{
	MADE_UP_MACHINE(machine, HYBRID_CORES);
	int trials = 0;

	machine.options.can_open = refuse_core;
	machine.options.context = &trials;
	made_up_machine_reboot(&machine);
	assert_string_equal(pmu_of(machine.pmus, PERF_TYPE_HARDWARE, 0x400000001), "cpu_atom");
	assert_string_equal(pmu_of(machine.pmus, PERF_TYPE_HW_CACHE, 0x400000001), "cpu_atom");
	assert_int_equal(trials, 2);
}

TEST(a_raw_attr_falls_to_the_first_core)
{
	MADE_UP_MACHINE(machine, "armv8_pmuv3_0/type=8 armv8_pmuv3_0/cpus=0-3");

	assert_string_equal(pmu_of(machine.pmus, PERF_TYPE_RAW, 0x11), "armv8_pmuv3_0");
}

TEST(a_recording_keeps_its_own_pmus)
{
	MADE_UP_MACHINE(machine, "big/type=8 big/cpus=0-1 big/caps/slots=8 little/type=9 "
				 "little/cpus=2-3 cs_etm/type=7 cs_etm/caps/depth=2");
	CLEANUP(features_deinit) struct features features = { 0 };
	AUTO(pmus) *recorded = NULL;
	AUTO_TEXT name = { 0 };

	assert_ok(pmus_describe(machine.pmus, &features));
	assert_int_equal(features.present, BIT(FEATURE_PMU_MAPPINGS) | BIT(FEATURE_PMU_CAPS) |
						   BIT(FEATURE_HYBRID_TOPOLOGY));
	assert_int_equal(features.pmus.count, 3);
	assert_string_equal(features.hybrid_pmus.items[1].cpus, "2-3");
	assert_ok(pmus_create_recorded(&features, &recorded));
	assert_string_equal(pmu_of(recorded, 7, 0), "cs_etm");
	assert_string_equal(pmu_of(recorded, 6, 0), "none");
	assert_string_equal(pmu_of(recorded, PERF_TYPE_HARDWARE, 0x900000000), "little");
	assert_string_equal(pmu_of(recorded, PERF_TYPE_RAW, 0), "big");
	assert_int_equal(count_caps(find(recorded, "cs_etm")), 1);
	assert_int_equal(count_caps(find(recorded, "little")), 0);
	assert_ok(attr_make_name(&(struct attr){ .config = 0x900000001, .precise_ip = 1 }, recorded,
				 &name));
	assert_string_equal(text_string(&name), "little/instructions/p");
}

/* The names are those that perf 7.3 gave to these attrs. */
TEST(nameless_attrs_get_perfs_names)
{
	const struct {
		struct attr attr;
		const char *name;
	} cases[] = {
		{ { .precise_ip = 2, .exclude_guest = true }, "cycles:ppH" },
		{ { .config = 4, .exclude_kernel = true, .exclude_hv = true }, "branches:u" },
		{ { .exclude_hv = true }, "cycles:ku" },
		{ { .exclude_host = true, .exclude_guest = true }, "cycles" },
		{ { .config = 10 }, "unknown-hardware" },
		{ { .type = 1, .config = 3, .exclude_host = true }, "context-switches:G" },
		{ { .type = 3, .config = 0x10200 }, "L1-dcache-prefetch-misses" },
		{ { .type = 3, .config = 0x102 }, "LLC-stores" },
		{ { .type = 3, .config = 0x104 }, "invalid-cache" },
		{ { .type = 4, .config = 0x1a, .exclude_user = true }, "raw 0x1a:kh" },
		{ { .type = 5, .bp_type = 3, .bp_addr = 0x1000 }, "mem:0x1000:rw" },
		{ { .type = 2, .config = 0xac9 }, "unknown tracepoint id=0xac9" },
		{ { .type = 77, .config = 5 }, "unknown event PMU=77 config=0x5" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		AUTO_TEXT name = { 0 };

		assert_ok(attr_make_name(&cases[i].attr, NULL, &name));
		assert_string_equal(text_string(&name), cases[i].name);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(cores_come_first_and_units_in_order),
		cmocka_unit_test(a_machine_without_a_core_pmu_gets_one),
		cmocka_unit_test(names_match_units_globs_and_aliases),
		cmocka_unit_test(caps_are_read_once),
		cmocka_unit_test(missing_caps_are_remembered_too),
		cmocka_unit_test(only_what_is_asked_for_is_read),
		cmocka_unit_test(an_attr_finds_its_pmu_by_type),
		cmocka_unit_test(a_generic_attr_finds_its_pmu_by_extended_type),
		cmocka_unit_test(extended_types_need_the_kernels_consent),
		cmocka_unit_test(a_raw_attr_falls_to_the_first_core),
		cmocka_unit_test(a_recording_keeps_its_own_pmus),
		cmocka_unit_test(nameless_attrs_get_perfs_names),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
