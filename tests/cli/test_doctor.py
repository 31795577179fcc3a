"""`brisk doctor` must promise exactly what `brisk record` then does."""

import os
import re

from support import recorder
from support.harness import BRISK, brisk, run
from support.recorder import NOBODY, TRACEFS, as_nobody, with_tracefs, without_tracefs

RECORDINGS = {
    "own programs": ["-e", "cpu-clock:u"],
    "kernel samples": ["-e", "cpu-clock:k"],
    "whole machine": ["-e", "cpu-clock", "-a"],
    "hardware counters": ["-e", "instructions:u"],
    "branch records": ["-e", "cycles:u", "-b", "--branch-source=hardware"],
    "tracepoints": ["-e", "sched:sched_switch"],
    "breakpoints": ["-e", "mem:0x2000:w"],
}


def findings(report):
    """For each topic: whether it works, and the rest of what is said of it."""
    found = re.findall(r"^(\S.*?)  +(yes|no)\b *(.*(?:\n .*)?)", report, re.MULTILINE)
    return {topic: (verdict == "yes", text) for topic, verdict, text in found}


class Doctor(recorder.TestCase):
    def test_each_verdict_and_cause_is_that_of_a_recording(self):
        os.chown(".", NOBODY, NOBODY)
        for user in (brisk, as_nobody):
            done = user("doctor", status=None)
            report = findings(done.stdout)
            self.assertEqual(done.returncode == 0, report["own programs"][0])
            for topic, flags in RECORDINGS.items():
                works, text = report[topic]
                recording = user("record", *flags, "true", status=0 if works else 1)
                if not works:
                    self.assertIn(text.splitlines()[0], recording.stderr)

    def test_it_says_how_to_mount_tracefs_and_mounts_nothing(self):
        report = run(*without_tracefs(), "sh", "-c", f"{BRISK} doctor; ls {TRACEFS} >&2")
        self.assertEqual(report.stderr, "")
        self.assertIn("sudo mount -t tracefs", findings(report.stdout)["tracepoints"][1])
        self.assertTrue(findings(run(*with_tracefs(), BRISK, "doctor").stdout)["tracepoints"][0])
        self.assertEqual(os.listdir(), [])
