#include <math.h>

#include "pmu/expression.h"
#include "pmu/metric_plan.h"
#include "support/made_up_machine.h"
#include "support/unit.h"

#define EVENTS(pmu) " " pmu "/events/a=event=1 " pmu "/events/b=event=2 " pmu "/events/c=event=3 "
#define TOPOLOGY                                                           \
	" /devices/system/cpu/online=0-1 /devices/system/cpu/present=0-3 " \
	"/devices/system/cpu/cpu0/topology/thread_siblings_list=0-1 "      \
	"/devices/system/cpu/cpu1/topology/thread_siblings_list=0-1 "      \
	"/devices/system/cpu/cpu0/topology/core_siblings_list=0-1 "

struct outcome {
	struct text events, values;
};

/* Each event counts ten times its config, except that config 9 is not counted. */
static struct error *plan(struct pmus *pmus, const char *earlier, const char *list,
			  struct metric_options options, struct outcome *outcome)
{
	CLEANUP(requests_deinit) struct requests requests = { 0 };
	AUTO(metric_plan) *planned = NULL;
	double counts[64], value;

	if (earlier)
		TRY(requests_parse(&requests, pmus, earlier));
	TRY(metric_plan_create(pmus, list, &options, &requests, &planned));
	vector_for_each(each, &requests) {
		const struct request *request = *each, *leader = requests.items[request->leader];
		const uint32_t config = (uint32_t)request->attr.config;

		counts[request->index] = config == 9 ? NAN : 10.0 * config;
		text_printf(&outcome->events, "%s%s%s%s", request->index ? " " : "",
			    request->group_size ? "{" : "", request->name,
			    request->index + 1 != leader->index + leader->group_size ? ""
			    : request->modifiers.weak_group			     ? "}W"
										     : "}");
	}
	for (size_t i = 0; i < metric_plan_count(planned); i++) {
		const struct planned_metric *metric = metric_plan_at(planned, i);

		text_printf(&outcome->values, "%s%s%s", i ? " " : "",
			    metric->core ? metric->core->name : "", metric->core ? ":" : "");
		if (metric_plan_evaluate(planned, i, counts, &value))
			text_printf(&outcome->values, "%g", value);
		else
			text_add(&outcome->values, "none");
	}
	return NULL;
}

static void outcome_deinit(struct outcome *outcome)
{
	text_deinit(&outcome->events);
	text_deinit(&outcome->values);
}

#define AUTO_OUTCOME CLEANUP(outcome_deinit) struct outcome

static void assert_plan_with(struct pmus *pmus, const char *earlier, struct metric_options options,
			     const char *list, const char *events, const char *values)
{
	AUTO_OUTCOME outcome = { 0 };

	assert_ok(plan(pmus, earlier, list, options, &outcome));
	assert_string_equal(text_string(&outcome.events), events);
	assert_string_equal(text_string(&outcome.values), values);
}

static void assert_plan(struct pmus *pmus, const char *list, const char *events, const char *values)
{
	assert_plan_with(pmus, NULL, (struct metric_options){ 0 }, list, events, values);
}

static struct error *refusal(struct pmus *pmus, const char *list)
{
	AUTO_OUTCOME outcome = { 0 };

	return plan(pmus, NULL, list, (struct metric_options){ 0 }, &outcome);
}

TEST(arithmetic)
{
	MADE_UP_MACHINE(machine, "");

	assert_plan(machine.pmus, "1+2*3, (1+2)*3, 8-3-2, 8/4/2, 7%4, -2*-3, 1e3+.5, 0x10+0", "",
		    "7 9 3 1 3 6 1000.5 16");
	assert_plan(machine.pmus, "1<2, 2<=1, 2>=2, 1|0&0, 1^1, !0, 1+1>1&3>2", "",
		    "1 0 1 1 0 1 1");
	assert_plan(machine.pmus, "min(1,2), max(1,2), d_ratio(1,0), d_ratio(1,4)", "",
		    "1 2 0 0.25");
	assert_plan(machine.pmus, "1 if 0 else 2 if 1 else 3, 1+1 if 1>0 else 5", "", "2 2");
}

TEST(a_metric_has_a_finite_value_or_none)
{
	MADE_UP_MACHINE(machine, INTEL_CORE EVENTS("cpu"));

	assert_plan(machine.pmus, "a/(a-a), 5%0, 1e308*a, max(cpu@event=9@,1), 1 if a else cpu@r9@",
		    "{a cpu/event=9/}W", "none none none none 1");
}

TEST(events_of_a_metric_make_a_weak_group)
{
	MADE_UP_MACHINE(machine, INTEL_CORE EVENTS("cpu"));
	const char *list = "a/b, (a+b)/c, a/cs, x=c/instructions";

	assert_plan(machine.pmus, list, "{a b c}W cs {c instructions}W", "0.5 1 0.333333 3");
	assert_plan_with(machine.pmus, NULL, (struct metric_options){ .no_merge = true },
			 "a/b,a+b+c", "{a b}W {a b c}W", "0.5 60");
	assert_plan_with(machine.pmus, "cs,b,a:u", (struct metric_options){ .no_group = true },
			 list, "cs b a:u a c instructions", "0.5 1 0.333333 3");
}

TEST(topdown_events_share_the_one_slots)
{
	MADE_UP_MACHINE(machine, INTEL_CORE EVENTS("cpu") "cpu/events/slots=umask=4 "
							  "cpu/events/topdown-retiring=umask=0x80 "
							  "cpu/events/topdown-be-bound=umask=0x83");

	assert_plan(machine.pmus, "topdown-retiring/slots+a/b, topdown\\-be\\-bound/slots",
		    "{slots topdown-retiring topdown-be-bound} {a b}W", "32.5 32.75");
}

TEST(units_are_summed_and_times_are_seconds)
{
	MADE_UP_MACHINE(machine, INTEL_CORE MEMORY_UNIT(0) MEMORY_UNIT(1));

	assert_plan(machine.pmus, "reads*1, source_count(reads), imc@reads@/duration_time",
		    "reads reads duration_time", "80 2 8e+09");
}

TEST(constants_decide_which_events_are_needed)
{
	MADE_UP_MACHINE(machine, INTEL_CORE EVENTS("cpu") TOPOLOGY "cpu/caps/slots=0x08");

	assert_plan(machine.pmus, "a if #SMT_on else missing, missing if has_event(missing) else b",
		    "a b", "10 20");
	assert_plan(machine.pmus,
		    "#num_cpus, #num_cpus_online, num_cores*1, #num_dies, #slots, #has_pmem", "",
		    "4 2 1 1 8 0");
	assert_plan(machine.pmus, "tool@num_cpus@*1, num_cpus:u*1", "", "4 4");
	assert_plan(machine.pmus, "page_faults_per_second", "page-faults task-clock", "2e+09");
	assert_plan_with(machine.pmus, NULL, (struct metric_options){ .counts_cpus = true },
			 "page_faults_per_second", "page-faults cpu-clock", "none");
}

TEST(metrics_build_on_each_other)
{
	MADE_UP_MACHINE(machine, INTEL_CORE EVENTS("cpu"));

	assert_plan(machine.pmus, "x=y*y, y=a+b, c=c*2, page-faults-cs", "{a b}W c page-faults cs",
		    "900 30 60 -10");
	assert_fails("metric 'x': metric 'y': 'x' is defined by itself",
		     refusal(machine.pmus, "x=y+1,y=x+1"));
}

TEST(each_kind_of_core_has_its_own_value)
{
	MADE_UP_MACHINE(machine, HYBRID_CORES EVENTS("cpu_core") "cpu_atom/events/a=event=5");

	assert_plan(
		machine.pmus, "a/cpu@event\\=4@, b*1, cs*1",
		"{cpu_atom/a/ cpu_atom/event=4/}W {cpu_core/a/ cpu_core/event=4/}W cpu_core/b/ cs",
		"cpu_atom:1.25 cpu_core:0.25 cpu_core:20 30");
}

TEST(mistakes_are_explained)
{
	MADE_UP_MACHINE(machine, INTEL_CORE);
	AUTO(error) *misspelt = refusal(machine.pmus, "insn_per_cycel");
	AUTO(error) *wrong_event = refusal(machine.pmus, "x=1+cylces");
	AUTO_TEXT deep = { 0 };
	AUTO_TEXT long_sum = { 0 };

	assert_string_equal(misspelt->hint, "did you mean 'insn_per_cycle'?");
	assert_string_equal(wrong_event->message,
			    "metric 'x': unknown event 'cylces' (column 3)\n  1+cylces\n    ^");
	assert_string_equal(wrong_event->hint, "did you mean 'cycles'?");
	assert_fails("expected ')' (column 7)", refusal(machine.pmus, "x=(1 + 2"));
	assert_fails("expected 'else'", refusal(machine.pmus, "1 if 2"));
	assert_fails("unknown function 'mim'", refusal(machine.pmus, "mim(1,2)"));
	assert_fails("unknown constant '#cs'", refusal(machine.pmus, "#cs"));
	assert_fails("empty entry", refusal(machine.pmus, "Default,"));
	text_repeat(&deep, '(', 100000);
	assert_fails("nested over 200", refusal(machine.pmus, text_string(&deep)));
	for (int i = 0; i < 100000; i++)
		text_add(&long_sum, i ? "+1" : "1");
	assert_fails("over 2000 operations", refusal(machine.pmus, text_string(&long_sum)));
}

static void use_vendor_files(struct made_up_machine *machine, const char *cpu_id)
{
	machine->options.cpu_id = cpu_id;
	machine->options.vendor_folder = machine->vendor_folder;
	made_up_machine_reboot(machine);
}

TEST(intels_files_are_chosen_by_stepping)
{
	MADE_UP_MACHINE(machine, INTEL_CORE);

	made_up_machine_write(&machine, "/vendor/perfmon/mapfile.csv",
			      "\xef\xbb\xbf"
			      "Family-model,Version,Filename,EventType\r\n\r\n"
			      "GenuineIntel-6-FF-[01],V1,/OLD/events/core.json,core,,,\r\n"
			      "GenuineIntel-6-FF-[2A],V1,/NEW/events/core.json,core,,,\r\n"
			      "GenuineIntel-6-FF,V1,/NEW/events/absent.json,uncore,,,\r\n"
			      "GenuineIntel-6-FF,V1,/NEW/metrics/m.json,metrics,,,\r\n");
	made_up_machine_write(&machine, "/vendor/perfmon/OLD/events/core.json",
			      "[\n{\"EventName\": }]");
	made_up_machine_write(
		&machine, "/vendor/perfmon/NEW/events/core.json",
		"{\"Events\": [{\"EventName\": \"A.B\", \"EventCode\": \"0x2,0x3\"}]}");
	made_up_machine_write(
		&machine, "/vendor/perfmon/NEW/metrics/perf/m_perf.json",
		"[{\"MetricName\": \"m\", \"MetricExpr\": \"A.B\", \"MetricGroup\": \"G_1;H\","
		"  \"ScaleUnit\": \"100%\"},"
		" {\"MetricName\": \"n\", \"MetricExpr\": \"m / GONE\", \"MetricGroup\": \"H\"}]");
	use_vendor_files(&machine, "GenuineIntel-6-FF-A");
	assert_plan(machine.pmus, "g1,M", "A.B", "2000");
	assert_string_equal(text_string(&machine.said), "");
	assert_plan(machine.pmus, "H", "A.B", "2000");
	assert_non_null(
		strstr(text_string(&machine.said), "leaving out 1 of the 2 metrics of 'H'"));
	assert_fails("metric 'n': unknown event 'GONE'", refusal(machine.pmus, "n"));
	use_vendor_files(&machine, "GenuineIntel-6-FF-1");
	assert_fails("core.json is not valid JSON: unexpected character in line 2",
		     refusal(machine.pmus, "m"));
	use_vendor_files(&machine, "GenuineIntel-6-F-1");
	assert_fails("unknown metric", refusal(machine.pmus, "m"));
	assert_non_null(strstr(text_string(&machine.said), "no events for PMU 'cpu' of the CPU"));
}

TEST(a_malformed_number_names_its_entry)
{
	static const char *const members[] = { "\"EventCode\": \"c5\"", "\"UMask\": \"O1\"",
					       "\"UMask\": \"0x1g\"",	"\"MSRIndex\": \"0x1a6,x\"",
					       "\"CounterMask\": -1",	"\"Invert\": true" };
	MADE_UP_MACHINE(machine, INTEL_CORE);

	made_up_machine_write(&machine, "/vendor/mapfile.csv",
			      "Family-model,Version,Filename,EventType\n"
			      "GenuineIntel-6-FF,V1,/X/events/core.json,core,,,\n");
	for (size_t i = 0; i < COUNT_OF(members); i++) {
		AUTO_TEXT file = { 0 };

		text_printf(&file, "[{\"EventName\": \"A.B\", \"EventCode\": \"1\", %s}]",
			    members[i]);
		made_up_machine_write(&machine, "/vendor/X/events/core.json", text_string(&file));
		use_vendor_files(&machine, "GenuineIntel-6-FF-1");
		assert_fails("core.json, entry 1: A.B: ", refusal(machine.pmus, "m"));
	}
}

#define ARM_FILE(part, revision, code)                                                     \
	"{\"product_configuration\":{\"implementer\":\"0x41\",\"part_num\":\"" part "\","  \
	"\"minor_revision\":\"" revision "\"},\"events\":{\"E\":{\"code\":\"" code "\"}}," \
	"\"metrics\":{\"m\":{\"formula\":\"E\"}}}"

TEST(arms_files_are_chosen_by_each_cores_midr)
{
	MADE_UP_MACHINE(
		machine,
		"big/type=8 big/cpus=0 big/format/event=config:0-15 "
		"little/type=9 little/cpus=1 little/format/event=config:0-15 "
		"/devices/system/cpu/cpu0/regs/identification/midr_el1=0x00000000410fd494 "
		"/devices/system/cpu/cpu1/regs/identification/midr_el1=0x00000000410fd460 "
		"/vendor/a.json=" ARM_FILE("0xd49", "0", "0x1") " /vendor/b.json=" ARM_FILE(
			"0xd49", "3",
			"0x2") " /vendor/c.json=" ARM_FILE("0xd49", "5",
							   "0x3") " /vendor/deeper/"
								  "d.json=" ARM_FILE("0xD46", "1",
										     "0x4"));

	use_vendor_files(&machine, NULL);
	assert_plan(machine.pmus, "m", "big/E/ little/E/", "big:20 little:40");
}

TEST(any_jumble_parses_or_gives_an_error)
{
	static const char *const pieces[] = { "1",    "a",	    "+", "-",	 "/",
					      "(",    ")",	    ",", " if ", " else ",
					      "min(", "has_event(", "#", "@",	 "\\",
					      "!",    "<",	    "=", "." };
	uint64_t seed = 2;
	int parsed = 0;

	for (int round = 0; round < 50000; round++) {
		CLEANUP(arena_deinit) struct arena arena = { 0 };
		CLEANUP(free_indirect) struct expression expression = { 0 };
		AUTO_TEXT text = { 0 };

		for (uint64_t count = random_below(&seed, 8); count; count--)
			text_add(&text, pieces[random_below(&seed, COUNT_OF(pieces))]);

		AUTO(error) *error =
			expression_parse(text_string(&text), NULL, &arena, &expression);

		parsed += !error;
		for (size_t i = 0; !error && i < expression.count; i++)
			for (size_t j = 0; j < operation_arity(expression.items[i].operation); j++)
				assert_true(expression.items[i].operands[j] < i);
	}
	assert_true(parsed > 1000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(arithmetic),
		cmocka_unit_test(a_metric_has_a_finite_value_or_none),
		cmocka_unit_test(events_of_a_metric_make_a_weak_group),
		cmocka_unit_test(topdown_events_share_the_one_slots),
		cmocka_unit_test(units_are_summed_and_times_are_seconds),
		cmocka_unit_test(constants_decide_which_events_are_needed),
		cmocka_unit_test(metrics_build_on_each_other),
		cmocka_unit_test(each_kind_of_core_has_its_own_value),
		cmocka_unit_test(mistakes_are_explained),
		cmocka_unit_test(intels_files_are_chosen_by_stepping),
		cmocka_unit_test(a_malformed_number_names_its_entry),
		cmocka_unit_test(arms_files_are_chosen_by_each_cores_midr),
		cmocka_unit_test(any_jumble_parses_or_gives_an_error),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
