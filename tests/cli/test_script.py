"""`script` on what perf records here, byte for byte against perf's own."""

import functools
import re

from support.harness import SCRATCH, TestCase, brisk, perf, scenarios
from support.perfdata import Event, Recording


@functools.cache
def recorded(options):
    path = SCRATCH / f"{abs(hash(options))}.data"
    perf("record", "-q", "-N", "--no-bpf-event", "-o", path, *options.split(), "--", "sh", "-c",
         f"{scenarios()} phases 5 & {scenarios()} choose 5; wait")
    return path


class Script(TestCase):
    def assertLikePerf(self, options, *cases):
        for case in cases:
            with self.subTest(case):
                arguments = ("script", "--no-inline", "-i", recorded(options), *case.split())
                text = brisk(*arguments).stdout
                self.assertTrue(text)
                self.assertSameLines(text, perf(*arguments).stdout)

    def test_stacks(self):
        self.assertLikePerf(
            "-e task-clock:u -F 500 -g --sample-cpu --switch-events -k monotonic", "", "-G --ns",
            "-F +pid,+misc,+tod", "-F -comm,-period,-dso", "-F comm,pid", "-F ip,sym --max-stack 1",
            "-F ip,sym,symoff,dsoff", "-F sw:tid,event", "-F pid,event,ip -S render",
            "-F comm,pid,tid,cpu,time,event,ip,sym,dso,trace",
            "--show-mmap-events --show-task-events --show-switch-events --show-lost-events")

    def test_several_events_and_compression(self):
        self.assertLikePerf("-e {cpu-clock,task-clock}:Su -e page-faults:u -F 200 -d -z", "",
                            "-F event,addr", "--show-task-events --no-itrace")

    def test_a_directory(self):
        self.assertLikePerf("-e cpu-clock:u -F 500 --threads", "--show-task-events")

    def test_the_dump_has_perfs_records_in_perfs_order(self):
        arguments = ("script", "-D", "-i", recorded("-e cpu-clock:u -F 100 -g"))
        wanted = re.compile(
            r"(?m)^(?:0x\w+@.*|\.  \w+: .*|\.\.\.\.\. .*|.*_RECORD_(?:SAMPLE|MMAP2).*)$")
        ours = wanted.findall(brisk(*arguments).stdout)
        self.assertGreater(len(ours), 100)
        self.assertSameLines("\n".join(ours), "\n".join(wanted.findall(perf(*arguments).stdout)))

    def test_fields_that_cannot_be_shown_are_refused(self):
        recording = Recording(Event("cycles"))
        recording.sample(1, 1000, 1)
        recording.write()
        for fields, message in (
                ("pid,event,addr,ip", "Samples for 'cycles' event do not have ADDR attribute set. "
                                      "Cannot print 'addr' field."),
                ("srcline", "needs the field 'ip'"), ("ip,symoff", "needs the field 'sym'"),
                ("perod", "did you mean 'period'"), ("ip,+sym", "cannot follow"), ("", "empty"),
                ("+tod", "-k"), ("insn", "brisk lacks"), ("sw:trace", "only tracepoints")):
            with self.subTest(fields):
                self.assertRefused(["script", "-F", fields], message)
        self.assertEqual(brisk("script", "-F", "sw:").stdout, "")
