"""`brisk stat` beside perf, with both given the same counts."""

import os
import random
import re

from support import counting, harness, machines
from support.counting import (GROWING, MULTIPLEXED, SILENT, STARVED, UNSUPPORTED, csv_rows, hybrid,
                              json_rows, printed_by, server, stat, values, without_times)

FORMS = ([], ["-x,"], ["-j"])
SUMS = ("--per-core", "--per-cluster", "--per-cache", "--per-cache=L2", "--per-die", "--per-socket",
        "--per-node")
ONE_INTERVAL = ["-I", 5, "--interval-count", 1]


def with_perfs_digits(text):
    """perf gives a frequency one decimal, however small it is."""
    return re.sub(r"( ?)(0\.\d\d)(?=.GHz)", lambda found: f"{found[1] * 2}{float(found[2]):.1f}",
                  text)


class SameAsPerf(harness.TestCase):
    def assertSame(self, *arguments, env=None, tidy=without_times):
        with self.subTest(" ".join(map(str, arguments))):
            ours, theirs = (tidy(printed_by(tool, *arguments, env=env or server()))
                            for tool in ("brisk", "perf"))
            self.assertRegex(theirs, r"\d|TIME")
            self.assertSameLines(ours, theirs)

    def test_every_state_of_a_row_in_every_form(self):
        events = f"r1,{MULTIPLEXED},{STARVED},{UNSUPPORTED},{SILENT},{GROWING},task-clock,cycles:u"
        for form in FORMS:
            self.assertSame(*form, "-e", events, "true")
            self.assertSame(*form, "-e", events, "-r", 3, "true")
        self.assertSame("-e", events, "--no-scale", "true")
        self.assertSame("-e", f"r1,{SILENT}", "--hide-zero-events", "true")
        self.assertSame("--null", "true")

    def test_every_way_to_sum(self):
        events = ["-e", "cpu/event=0x50/,{cycles,cs},task-clock"]
        for way in (*SUMS, "-A", "--no-merge"):
            for form in FORMS:
                self.assertSame(*form, "-a", way, *events, *ONE_INTERVAL, "--summary")

    def test_columns_of_summaries_and_repeated_intervals(self):
        self.assertSame("-x,", "--summary", "-e", "r1", "true")
        self.assertSame("-x,", "--summary", "--no-csv-summary", "-e", "r1", "true")
        rows = csv_rows(stat("-x,", "-I", 1000, "-r", 2, "--summary", "-e", "r1", "true",
                             env=server()))
        self.assertEqual([row[4] for row in rows], ["0.00%"] * 3)

    def test_targets(self):
        me = os.getpid()
        for target in (["-a"], ["-C", 1], ["-C", "0-1"], ["-p", me], ["-t", me]):
            self.assertSame(*target, "-e", "r1", "true")
        for form in FORMS:
            self.assertSame(*form, "--per-thread", "-p", me, "-e", "r1,cs", *ONE_INTERVAL)

    def test_units_scales_packages_and_snapshots(self):
        events = "cas,imc/event=1/,imc/event=2,name=two/,power/pkg/,power/level/,power/lines/"
        for form in FORMS:
            self.assertSame(*form, "-a", "-e", events, "true")
            self.assertSame(*form, "-a", "-A", "-e", "cas,imc/event=2,name=two/", "true")
        self.assertSame("-a", "-e", events, "-I", 20, "--interval-count", 2)
        self.assertSame("-e", "cas", "true")
        self.assertSame("-e", "cas,cs", "true")

    def test_events_that_are_counted_by_the_core(self):
        events = ["-a", "-A", "-e", "cpu/event=1,percore/,cs"]
        for form in FORMS:
            self.assertSame(*form, *events, "true", env=server(shares_core=True))
        self.assertSame(*events, "--percore-show-thread", "true", env=server(shares_core=True))

    def test_hybrid_machine(self):
        for flags in ([], ["-a"], ["-a", "-A"], ["-a", "--per-core"], ["--cputype", "atom"],
                      ["-C", 0], ["-a", "--hybrid-merge"]):
            self.assertSame(*flags, "-e", "cycles,cs,{instructions,branches}", "true", env=hybrid())

    def test_cgroups(self):
        for form in FORMS:
            self.assertSame(*form, "-a", "-e", f"r1,{MULTIPLEXED}", "-G", "/", "-r", 2, "true")
            self.assertSame(*form, "-a", "-e", "r1,r2", "-G", ",/", "-e", "r3", "true")

    def test_metrics(self):
        for form in FORMS:
            self.assertSame(*form, "-M", "cs_per_second", "true")
            self.assertSame(*form, "-M", "cs_per_second", "-a", "--per-core", *ONE_INTERVAL)
        for form in FORMS[1:]:
            # No command for an interval: perf prints nothing if that ends too soon.
            for flags in (["true"], ["-a", "-A", "true"], ["-a", "--per-die", *ONE_INTERVAL]):
                self.assertSame(*form, "--metric-only", "-M", "cs_per_second", *flags)

    def test_default_set(self):
        def rows(text):
            # CPUs_utilized depends on the time, and perf repeats an event for the last metric.
            return "\n".join(re.sub(r"#.*CPUs_utilized.*", "", line)
                             for line in with_perfs_digits(without_times(text)).splitlines()
                             if "stalled_cycles_per_instruction" not in line)

        self.assertSame("true", tidy=rows)
        self.assertSame("-a", "true", tidy=rows)

    def test_detailed_sets_have_perfs_metrics(self):
        for flag in ("-d", "-dd", "-ddd"):
            ours, theirs = ({row[6]: row[5] for row in csv_rows(with_perfs_digits(text))
                             if "_" in row[6] and "CPUs" not in row[6]}
                            for text in (printed_by(tool, "-x,", flag, "true", env=server())
                                         for tool in ("brisk", "perf")))
            self.assertEqual(ours, theirs)

    def test_attrs(self):
        def attrs(text):
            lines = re.findall(r"(?m)^  (\w+) +(\S+)", text)
            return [line for line in lines if line[0] != "size"]

        for flags in (["-e", "{r1,r2},cs:u"], ["-i", "--all-user", "-e", "r1"],
                      ["-a", "--all-kernel", "-C", 0, "-e", "r1"], ["-D", 1, "-e", "r1"]):
            ours, theirs = (attrs(tool("stat", "-vv", *flags, "true", env=server()).stderr)
                            for tool in (harness.brisk, harness.perf))
            self.assertEqual(ours, theirs, flags)
            self.assertIn("read_format", dict(ours))

    def test_random_command_lines(self):
        chance = random.Random(3)
        events = ["cs", "task-clock", "cycles", "cpu/event=0x50/", "cpu/event=7,name=seven/",
                  "{instructions,branches}", "cas", "power/lines/", "cpu/event=0x53/"]
        for _ in range(15):
            self.assertSame("-a", *chance.choice(FORMS), chance.choice([*SUMS, "-A", "--scale"]),
                            *chance.choice([[], ["-r", 2], ["--no-scale"]]),
                            "-e", ",".join(chance.sample(events, chance.randint(1, 5))), "true")


class Clients(harness.TestCase):
    """The command lines of other programs give the columns that perf gives."""

    def both(self, *arguments):
        return [without_times(printed_by(tool, *arguments, env=server()))
                for tool in ("brisk", "perf")]

    def test_toplev(self):
        groups = ("{cpu/event=0x3c,umask=0x0,name=cpu_clk_unhalted_thread/,cpu/event=0x50/},"
                  "{instructions,cycles:u},duration_time")
        asked = ["cpu_clk_unhalted_thread", "cpu/event=0x50/", "instructions", "cycles:u",
                 "duration_time"]
        for flags, before in (([], 0), (["-a", "-A"], 1), (["-a", "--per-core"], 2),
                              (["-a", "--per-socket"], 2)):
            for interval in ([], ONE_INTERVAL):
                command = [] if interval else ["true"]
                ours, theirs = (csv_rows(text, ";") for text in
                                self.both("-x;", *interval, "-e", groups, *flags, *command))
                name = before + bool(interval) + 2
                self.assertEqual(list(dict.fromkeys(row[name] for row in ours)), asked)
                self.assertEqual([len(row) for row in ours], [len(row) for row in theirs])
                for row, expected in zip(ours, theirs):
                    if row[name] == "duration_time":
                        self.assertGreater(int(row[name - 2]), 0)
                        self.assertEqual(row[:name - 2], expected[:name - 2])
                    else:
                        self.assertEqual(row, expected)

    def test_perfspect(self):
        events = "{cpu/event=0x3c,name='CPU_CLK.THREAD'/,cpu/event=0x50,name='INST.ANY'/},cs"
        for flags, keys in ((["-a"], []), (["-a", "-A"], ["cpu"]), (["-C", "0,1"], []),
                            (["-p", os.getpid()], []), (["--for-each-cgroup", "/"], ["cgroup"])):
            ours, theirs = self.both("-I", 20, "--interval-count", 2, "-j", *flags, "-e", events)
            self.assertSameLines(ours, theirs)
            for row in json_rows(ours.replace("TIME", "0")):
                self.assertEqual(set(row), {"interval", "counter-value", "unit", "event",
                                            "event-runtime", "pcnt-running", *keys})

    def test_arm_topdown_tool(self):
        for separator, flags in ((";", ["--per-core", "-C", "0,1", "--timeout", 10]),
                                 (";", ["-p", os.getpid(), "--timeout", 10]),
                                 (";", ["--per-core", "-C", 1, *ONE_INTERVAL]),
                                 ("\\t", ["true"])):
            texts = []
            for tool in (harness.brisk, harness.perf):
                tool("stat", "-x", separator, "-o", "out", "-e", "{r11,r8},r50", *flags,
                     env=server())
                first, rest = (self.folder / "out").read_text().split("\n", 1)
                self.assertRegex(first, r"^# started on \w{3} \w{3} [ \d]\d \d\d:\d\d:\d\d \d{4}$")
                texts.append(without_times(rest))
            self.assertSameLines(*texts)
        self.assertIn("\tr11\t", texts[0])


class OurOwnWay(harness.TestCase):
    """Where perf is wrong, or has nothing to compare with."""

    def test_the_rest_of_a_group_counts_without_an_unsupported_member(self):
        counted = values("-e", f"{{r1,{UNSUPPORTED},r2}},{{{UNSUPPORTED}:u,r3}}", "true",
                         env=server())
        alone = values("-e", "r1,r2,r3", "true", env=server())
        self.assertEqual(counted, {**alone, UNSUPPORTED: "<not supported>",
                                   f"{UNSUPPORTED}:u": "<not supported>"})

    def test_small_metrics_keep_two_digits(self):
        metrics = ["-M", "a=0.000123,b=0-0.0456,c=0.5,d=0,e=0.00000000789", "true"]
        expected = ["0.00012", "-0.046", "0.50", "0.00", "0.0000000079"]
        self.assertEqual(re.findall(r"# +(\S+)", stat(*metrics)), expected)
        self.assertEqual([row[-2] for row in csv_rows(stat("-x,", *metrics))], expected)
        self.assertEqual(json_rows(stat("-j", *metrics))[-1]["metric-value"], expected[-1])
        self.assertEqual(csv_rows(stat("-x,", "--metric-only", *metrics))[1][:-1], expected)
        self.assertEqual(list(json_rows(stat("-j", "--metric-only", *metrics))[0].values()),
                         expected)

    def test_cputype_spares_only_the_event_that_names_its_pmu(self):
        for kind, events, rows in (
                ("atom", "cycles,cpu_core/instructions/",
                 ["cpu_atom/cycles/", "cpu_core/instructions/"]),
                ("atom", "{cycles,cs}", ["cpu_atom/cycles/", "cs"]),
                ("core", "{cycles,cs}", ["cpu_core/cycles/", "cs"]),
                ("core", "{cs,cycles}", ["cs", "cpu_core/cycles/"])):
            self.assertEqual(list(values("--cputype", kind, "-e", events, "true", env=hybrid())),
                             rows)

    def test_what_no_thread_has_is_given_to_none(self):
        for flags in (["-a", "-e", "cas"], ["-p", os.getpid(), "-e", "cs,cas"],
                      ["-a", "-e", "cs,duration_time"]):
            self.assertRefused(["stat", "--per-thread", *flags, "true"], "belongs to no thread",
                               env=server())

    def test_an_unknown_event_may_be_the_vendors(self):
        for name in ("no_such_thing.at_all", "br_misp_retired.all_branchez"):
            self.assertRefused(["stat", "-e", name, "true"], "--vendor-events",
                               env=machines.intel().env)

    def test_an_event_that_never_ran_is_explained(self):
        self.assertIn(f"{STARVED} never got a counter", stat("-e", f"r1,{STARVED}", "true",
                                                             env=server()))
        self.assertNotIn("never", stat("-e", MULTIPLEXED, "true", env=server()))

    def test_details_join_named_events_and_metrics(self):
        for flags, first in ((["-e", "cs"], ["cs"]), (["-M", "x=r1"], [])):
            rows = csv_rows(stat("-x,", "-d", *flags, "true", env=server()))
            self.assertEqual([row[2] for row in rows if row[2] != "r1"],
                             [*first, "L1-dcache-load-misses", "L1-dcache-loads", "LLC-load-misses",
                              "LLC-loads"])

    def test_a_package_is_counted_once_in_every_sum(self):
        once = values("-C", 0, "-e", "power/pkg/", "true", env=server())
        for flags in ([], ["--per-socket"], ["-A"]):
            self.assertEqual(values("-a", *flags, "-e", "power/pkg/", "true", env=server()), once)

    def test_units_of_a_pmu_are_told_apart_beside_a_command_too(self):
        apart = values("--no-merge", "-e", "imc/event=1/,cs", "true", env=server())
        merged = values("-e", "imc/event=1/,cs", "true", env=server())
        self.assertEqual(list(apart), ["uncore_imc_0/event=1/", "uncore_imc_1/event=1/", "cs"])
        self.assertEqual(sum(apart.values()), sum(merged.values()))

    def test_own_expressions(self):
        text = stat("-x,", "-M", f"ratio={MULTIPLEXED}/r1,twice=2*{MULTIPLEXED}", "-M", "reads=cas",
                    "-a", "true", env=server())
        rows = csv_rows(text)
        count = {row[2]: float(row[0]) for row in rows if row[0]}
        figure = {row[6]: float(row[5]) for row in rows if row[5]}
        self.assertEqual(rows[1][:5], [""] * 5)
        self.assertAlmostEqual(figure["ratio"], count[MULTIPLEXED] / count["r1"], 2)
        self.assertEqual(figure["twice"], 2 * count[MULTIPLEXED])
        self.assertAlmostEqual(figure["reads"] * 6.103515625e-5, count["cas"], 2)

    def test_a_figure_without_a_value_is_never_nan(self):
        metrics = f"by_zero=r1/{SILENT},starved=r1/{STARVED},missing=r1+{UNSUPPORTED},fine=r1/r1"
        for form in FORMS:
            for flags in ([], ["--metric-only"], ["-r", 2]):
                text = stat(*form, *flags, "--metric-no-group", "-M", metrics, "true", env=server())
                self.assertNotRegex(text, "nan|inf")
                self.assertRegex(text, r"\b1\.00")
        self.assertEqual(json_rows(stat("-j", "--metric-only", "--metric-no-group", "-M", metrics,
                                        "true", env=server())),
                         [{"by_zero": "none", "starved": "none", "missing": "none",
                           "fine": "1.00"}])

    def test_figures_stand_under_their_titles(self):
        lines = stat("-a", "--per-core", "--metric-only", "--for-each-cgroup", "/", *ONE_INTERVAL,
                     "-M", "insn_per_cycle,a=r1/r2,branch_miss_rate", env=server()).splitlines()
        ends = [[match.end() for match in re.finditer(r"insn_per_cycle|\ba\b|_rate|\d\.\d\d?\b",
                                                      line)] for line in lines]
        self.assertEqual(len(ends[0]), 3)
        self.assertEqual(ends, [ends[0]] * 3)

    def test_metrics_of_a_hybrid_machine(self):
        def figures(*flags):
            return json_rows(stat("-j", "--metric-only", "-M", "x=1000*instructions/cycles", "-a",
                                  *flags, "true", env=hybrid()))[0]

        count = values("-a", "-e", "instructions,cycles", "true", env=hybrid())
        pairs = {kind: (count[f"{kind}/instructions/"], count[f"{kind}/cycles/"])
                 for kind in ("cpu_atom", "cpu_core")}
        each = {f"x [{kind}]": f"{1000 * a / b:.2f}" for kind, (a, b) in pairs.items()}
        instructions, cycles = map(sum, zip(*pairs.values()))
        self.assertEqual(figures(), each)
        self.assertEqual(figures("--cputype", "core"), {"x [cpu_core]": each["x [cpu_core]"]})
        self.assertEqual(figures("--hybrid-merge"), {"x": f"{1000 * instructions / cycles:.2f}"})

    def test_vendor_metrics(self):
        env = counting.played(machines.arm().pmus, cpu_id="0x00000000410fd4f0")
        rows = json_rows(stat("-j", "--vendor-events", harness.outside("BRISK_TEST_VENDOR_EVENTS"),
                              "-M", "ipc,Topdown_L1", "true", env=env))
        count = {row["event"].upper(): float(row["counter-value"]) for row in rows
                 if "event" in row}
        figure = {row["metric-unit"].split()[-1]: float(row["metric-value"]) for row in rows
                  if "metric-unit" in row}
        self.assertEqual(set(figure), {"ipc", "frontend_bound", "backend_bound", "retiring",
                                       "bad_speculation"})
        self.assertAlmostEqual(figure["ipc"], count["INST_RETIRED"] / count["CPU_CYCLES"], 5)

    def test_headings_return_among_intervals(self):
        text = stat("-a", "-e", "r1", "-I", 1, "--interval-count", 27, env=server())
        self.assertEqual([number for number, line in enumerate(text.splitlines()) if "#" in line],
                         [0, 26])
        text = stat("-a", "-e", "r1", "-I", 1, "--interval-count", 3, "--interval-clear",
                    env=server())
        self.assertEqual(text.count("\033[H\033[2J#"), 3)

    def test_only_text_follows_the_locale(self):
        (self.folder / "commas").write_text(
            'LC_NUMERIC\ndecimal_point ","\nthousands_sep "."\ngrouping 3;3\nEND LC_NUMERIC\n')
        (self.folder / "ascii").write_text(
            "CHARMAP\n" + "".join(f"<U{code:04X}> \\x{code:02x}\n" for code in range(128))
            + "END CHARMAP\n")
        harness.run(harness.tool("localedef"), "-c", "-f", "./ascii", "-i", "./commas", "./xx_XX",
                    status=None)
        local = dict(server(), LOCPATH=str(self.folder), LC_ALL="xx_XX")
        local["ASAN_OPTIONS"] += ":detect_leaks=0"  # glibc's newlocale() leaks its copy of LOCPATH
        arguments = ["-e", f"{MULTIPLEXED},task-clock", "-M", "x=0.5*r1", "-r", 2, "true"]
        self.assertRegex(stat(*arguments, env=local), r"5\.521\.000 .*\(25,00%\)\n +1,43 msec")
        self.assertIn(" 5521000 ", stat("--no-big-num", *arguments, env=local))
        for form in FORMS[1:]:
            self.assertEqual(stat(*form, *arguments, env=local), stat(*form, *arguments,
                                                                      env=server()))
