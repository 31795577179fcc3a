"""The number of threads never changes a report of contended lines."""

import random

from support.contention import MAP_SHARED, SOURCES, Machine
from support.harness import TestCase, brisk


class Threads(TestCase):
    def test_any_number_of_jobs_gives_the_same_output(self):
        rng, machine = random.Random(7), Machine("callchain phys_addr")
        for n in range(9000):
            pid = 10 * rng.randrange(1, 4)
            if n % 200 == 0:
                machine.map(pid, 0x20000000 + 4096 * rng.randrange(2), f"/shm{n % 3}",
                            rng.choice((MAP_SHARED, 2)), inode=n % 3)
                machine.round()
            machine.access(4096 * rng.randrange(2) + 8 * rng.randrange(32), rng.choice(SOURCES),
                           pid=pid, tid=rng.randrange(3), code=rng.randrange(3),
                           cpu=rng.randrange(8), weight=rng.randrange(300),
                           phys_addr=rng.randrange(8) << 27, callers=rng.sample(range(64, 68), 2))
        machine.write()
        for arguments in ("-N", "--show-all -c pid,dso -d peer -g none"):
            one, many = (brisk("c2c", "report", *arguments.split(), "--jobs", jobs).stdout
                         for jobs in (1, 5))
            self.assertGreater(len(one), 20000)
            self.assertSameLines(many, one)
