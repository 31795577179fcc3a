"""Real recordings from other machines, read by brisk and by perf."""

import re
from concurrent.futures import ThreadPoolExecutor

from support.harness import TestCase, brisk, corpus, old_perf, perf
from support.reports import tables

SCRIPT = ("script", "-f", "-F", "comm,tid,time,period,ip", "-G", "--no-itrace")
REPORT = ("report", "--stdio", "-f", "--no-itrace", "--no-branch-stack", "--no-children", "-g",
          "none", "-n", "--show-total-period", "-t", "|")
# Neither perf reads it. It holds a trace and no samples.
TRACE_ONLY = "simpleperf-coresight-etm.data"
# Its kernel mapping spans all addresses, and perf drops those that this machine's kernel lacks.
ENDLESS_KERNEL = "simpleperf-arm64-no-unwind.data"


def recordings():
    return sorted(path for path in corpus().glob("*/*.data")
                  if path.parent.name != "spe" and path.name != TRACE_ONLY)


def either_perf(*arguments):
    """The output of the current perf, or of the older one where that refuses the file."""
    done = perf(*arguments, status=None)
    if done.returncode == 0 and "aborting" not in done.stderr:
        return done.stdout, False
    return old_perf(*arguments).stdout, True


class Corpus(TestCase):
    def for_each(self, check):
        paths = recordings()
        self.assertGreater(len(paths), 35)
        with ThreadPoolExecutor(2) as pool:
            for path, result in [(path, pool.submit(check, path)) for path in paths]:
                with self.subTest(path.name):
                    result.result()

    def test_script_gives_perfs_lines(self):
        def check(path):
            expected, is_old = either_perf(*SCRIPT, "-i", path)
            text = brisk(*SCRIPT, "-i", path).stdout
            if is_old:  # it gave the tid five columns, and kept a thread's name past its exit
                expected = re.sub(r"(?m)^(.{17})(?=[ \d]{5} )", r"\1  ", expected)
                for line in re.findall(r"(?m)^ +:\d+ .*", text):
                    expected = re.sub(rf"(?m)^.{{16}}{re.escape(line[16:])}$", line, expected)
            self.assertTrue(expected)
            self.assertSameLines(text, expected)
        self.for_each(check)

    def test_report_gives_perfs_totals_and_rows(self):
        def check(path):
            keys = "comm" if path.name == ENDLESS_KERNEL else "comm,dso"
            # perf cuts a command's name to a width that it has miscalculated.
            arguments = (*REPORT, "--no-group", "-s", keys, "-w", "0,0,0,16", "-i", path)
            expected = tables(either_perf(*arguments)[0])
            self.assertTrue(expected)
            self.assertEqual(tables(brisk(*arguments).stdout), expected)
        self.for_each(check)

    def test_rows_of_addresses_agree(self):
        for name, filters in (("misc/remmap-3.2.data", ("-d", "libfoo.so,libbar.so")),
                              ("lbr/simpleperf-x86-lbr.data", ("-d", "lbr_test_loop"))):
            arguments = (*REPORT, "-s", "dso,sym", *filters, "-i", corpus() / name)
            expected = tables(perf(*arguments).stdout)
            self.assertGreater(len(expected[0][2]), 1)
            self.assertEqual(tables(brisk(*arguments).stdout), expected)

    def test_side_band_records_are_printed_as_perf_does(self):
        for name in ("arch/i686-3.4.data", "misc/ctx-switch-namespaces-4.14.data",
                     "auxtrace/intel-pt-4.14.data", "zstd/sleep-compressed2-6.16.data",
                     "misc/callgraph-fp-3.8.data", "lbr/simpleperf-x86-lbr.data"):
            with self.subTest(name):
                arguments = ("script", "-f", "-F", "-sym,-symoff", "--no-itrace", "--no-inline",
                             "--show-mmap-events", "--show-task-events", "--show-switch-events",
                             "--show-namespace-events", "-i", corpus() / name)
                self.assertSameLines(brisk(*arguments).stdout, perf(*arguments).stdout)

    def test_tracepoints_and_memory_samples_have_perfs_default_fields(self):
        for name in ("tracepoint/user-events-6.6.data", "tracepoint/user-events.pipe.data",
                     "mem/skylake-pebs-load-latency-weight-struct.data"):
            with self.subTest(name):
                arguments = ("script", "-f", "-F", "-sym,-symoff", "-i", corpus() / name)
                self.assertSameLines(brisk(*arguments).stdout, perf(*arguments).stdout)

    def test_a_foreign_kernel_is_not_named_from_this_one(self):
        done = brisk("script", "-f", "-F", "ip,sym,dso", "-i", corpus() / "misc/throttle-3.8.data")
        names = set(re.findall(r" (\S+) \(\[kernel.kallsyms\]\)", done.stdout))
        self.assertEqual(names, {"[unknown]"})
        self.assertIn("kernel", done.stderr)

    def test_a_trace_is_skipped_with_a_notice(self):
        done = brisk(*SCRIPT, "-i", corpus() / "auxtrace" / TRACE_ONLY)
        self.assertEqual(done.stdout, "")
        self.assertIn("skipped the AUX area trace", done.stderr)

    def test_counts_headers_and_lists_agree(self):
        path = corpus() / "misc/lost-samples-4.4.data"
        for arguments in (("report", "--stats"), ("evlist",), ("evlist", "-F"), ("evlist", "-g")):
            self.assertSameLines(brisk(*arguments, "-f", "-i", path).stdout,
                                 perf(*arguments, "-f", "-i", path).stdout.partition("# Tip")[0])
        for name in ("misc/group-desc-4.14.data", "misc/callgraph-fp-3.8.data"):
            arguments = ("-f", "-i", corpus() / name)
            self.assertSameLines(brisk("report", "--header-only", "-I", *arguments).stdout,
                                 perf("report", "--header-only", "-I", *arguments).stdout)
            self.assertCountEqual(brisk("buildid-list", *arguments).stdout.splitlines(),
                                  perf("buildid-list", *arguments).stdout.splitlines())

    def test_a_header_names_types_from_its_own_pmus(self):
        text = brisk("evlist", "-vf", "-i",
                     corpus() / "lbr/arm64-etm-injected-hw-index.data").stdout
        self.assertIn("type: 8 (cs_etm)", text)
        text = brisk("report", "--header-only", "-f", "-i",
                     corpus() / "hybrid/raptorlake-hybrid-topology.data").stdout
        self.assertIn("# cpu_atom pmu capabilities: branches=32, max_precise=3, pmu_name=", text)
