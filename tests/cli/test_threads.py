"""The number of threads never changes the output."""

import random

from cli.test_spe_decoding import busy
from support.harness import TestCase, brisk
from support.perfdata import CONTEXT_KERNEL, CONTEXT_USER, Event, Recording


class Threads(TestCase):
    def test_any_number_of_jobs_gives_the_same_output(self):
        rng = random.Random(3)
        recording = Recording(Event(fields="ip tid time cpu period callchain data_src"))
        kernel = list(recording.kernel([f"k{n}" for n in range(20)]).values())
        for round in range(30):
            for cpu in range(3):
                for time in sorted(rng.sample(range(round * 10**5 + 1, (round + 2) * 10**5), 150)):
                    pid, roll = rng.randrange(1, 9), rng.random()
                    user = [0x1000 * rng.randrange(8) + rng.randrange(3) for _ in range(3)]
                    if roll < 0.02:
                        recording.mmap(pid, user[0] & ~0xfff, 0x2000, f"/lib{cpu}", time=time)
                    elif roll < 0.03:
                        recording.comm(pid, f"name{round % 4}", time=time)
                    elif roll < 0.04:
                        recording.fork(pid, rng.randrange(1, 9), time=time)
                    else:
                        leaf = rng.choice(kernel)
                        recording.sample(pid, time, leaf, cpu=cpu, data_src=1 << time % 20,
                                         chain=(CONTEXT_KERNEL, leaf, CONTEXT_USER, *user))
            recording.round()
        recording.write()
        self.assertSameForAnyJobs("--kallsyms kallsyms", "report -g graph,0.05",
                                  "report -H -s pid,dso,sym -g folded,0", "report -D",
                                  "script --show-mmap-events -F +data_src", "report --stats")

    def test_arm_spe(self):
        busy(1, 3000).write()
        self.assertSameForAnyJobs("", "report -s comm,cpu,sym", "report -s time", "report -D",
                                  "script --itrace=i2iM", "spe --by line --top 0", "spe --records")

    def assertSameForAnyJobs(self, flags, *commands):
        for command in commands:
            with self.subTest(command):
                one, *others = (brisk(*command.split(), *flags.split(), "--jobs", jobs)
                                for jobs in (1, 2, 7))
                self.assertGreater(len(one.stdout), 200)
                for other in others:
                    self.assertSameLines(other.stdout, one.stdout)
                    self.assertEqual(other.stderr, one.stderr)
