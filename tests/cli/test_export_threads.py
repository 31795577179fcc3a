"""The number of threads never changes an export or a flame graph."""

import random
from pathlib import Path

from support.harness import TestCase, brisk
from support.perfdata import CONTEXT_KERNEL, CONTEXT_USER, Event, Recording


class Threads(TestCase):
    def test_any_number_of_jobs_gives_the_same_bytes(self):
        rng = random.Random(5)
        recording = Recording(Event(fields="ip tid time cpu period callchain"))
        kernel = list(recording.kernel([f"k{n}" for n in range(20)]).values())
        for time in range(1, 8000):
            pid, leaf = rng.randrange(1, 9), rng.choice(kernel)
            user = [0x1000 * rng.randrange(8) + rng.randrange(3) for _ in range(12)]
            if time % 97 == 0:
                recording.mmap(pid, user[0] & ~0xfff, 0x2000, f"/lib{time % 5}", time=time)
                recording.comm(pid, f"name{time % 4}", time=time)
                recording.round()
            recording.sample(pid, time, leaf, period=time,
                             chain=(CONTEXT_KERNEL, leaf, CONTEXT_USER, *user))
        recording.write()
        for command in ("export --format folded", "export --format pprof", "export --format jsonl",
                        "flame", "flame --diff perf.data"):
            outputs = set()
            for jobs in (1, 5):
                brisk(*command.split(), "--kallsyms", "kallsyms", "--jobs", jobs, "-o", "out")
                outputs.add(Path("out").read_bytes())
            self.assertEqual(len(outputs), 1, command)
            self.assertGreater(len(outputs.pop()), 10000)
