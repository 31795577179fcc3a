"""The real pprof reads the export, and shows what perf's report does."""

import re

from support.harness import TestCase, brisk, perf, program, run, tool


def pprof(*arguments):
    return run(tool("go"), "tool", "pprof", *arguments, "out.pb.gz").stdout


def top(*arguments):
    """The flat and the cumulative value of each function, and the total."""
    text = pprof("-top", "-nodefraction=0", "-unit=ns", *arguments)
    rows = re.findall(r"(?m)^ *(\d+)\w* +\S+% +\S+% +(\d+)\w* +\S+% +(.*)$", text)
    return ({name: (int(flat), int(cumulative)) for flat, cumulative, name in rows},
            int(re.search(r"of (\d+)\w* total", text)[1]))


class Pprof(TestCase):
    def setUp(self):
        super().setUp()
        # Go's pprof disassembles only programs with a fixed address.
        path = program("scenarios.c", "-fno-omit-frame-pointer", "-no-pie")
        brisk("record", "-e", "cpu-clock:u", "-c", "100000", "-g", "sh", "-c",
              f"{path} choose 30; {path} spin")
        brisk("export", "--format", "pprof", "-o", "out.pb.gz")

    def test_the_top_functions_are_those_of_perf(self):
        report = perf("report", "--stdio", "--no-children", "-g", "none", "-F", "period,dso,sym",
                      "-t", "|").stdout
        expected = {name: int(period) for period, name in
                    re.findall(r"(?m)^ *(\d+) *\|scenarios *\|\[\.\] (\w+) *$", report)}
        functions, total = top("-noinlines")
        self.assertGreater(len(expected), 1)
        self.assertEqual({name: functions[name][0] for name in expected}, expected)
        self.assertEqual(total, int(re.search(r"approx.\): (\d+)", report)[1]))
        self.assertEqual(next(iter(functions)), max(expected, key=expected.get))

    def test_inlined_calls_source_lines_labels_and_code(self):
        functions, _ = top("-tagfocus=comm=scenarios")
        self.assertGreater(functions["mix (inline)"][0], 0)
        self.assertRegex(pprof("-tags"), r"(?s)comm: .*scenarios.*pid: .*tid: ")
        self.assertRegex(pprof("-list", "^mix$"), r"(?m)^ +[\d.]+\w?s +[\d.]+\w?s +\d+:.*\w")
        self.assertRegex(pprof("-disasm", "spin"), r"(?m)^ +[\d.]+\w?s +[\d.]+\w?s +\w+: \w")
