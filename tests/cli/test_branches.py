"""`branches`, on a program whose answers are known."""

from support import nest, spe
from support.harness import TestCase, brisk


def rows(*options):
    """The two tables, as lists of cells."""
    parts = brisk("branches", *options).stdout.split("# Hottest loops")
    return [[line.split() for line in part.splitlines() if line.startswith(" ")] for part in parts]


def number(cell):
    return float(cell.rstrip("%"))


def lines(first, last):
    return f"nest.s:{nest.line_of(first)}-{nest.line_of(last)}"


class Branches(TestCase):
    def check_trips(self, loops):
        middle, inner = loops[-2:]
        self.assertAlmostEqual(number(middle[1]), nest.MIDDLE_TRIPS, delta=0.3)
        self.assertAlmostEqual(number(inner[1]), nest.INNER_TRIPS, delta=0.05)

    def test_misses_shares_and_trips(self):
        nest.write(nest.windows(1000))
        (rare, odd), loops = rows()
        self.assertEqual((rare[4], odd[4]), (f"nest.s:{nest.line_of('rare_test')}",
                                             f"nest.s:{nest.line_of('odd_test')}"))
        self.assertAlmostEqual(number(rare[1]), 100 * nest.RARE_MISS_RATE, delta=3)
        self.assertAlmostEqual(number(rare[2]), 100 * nest.RARE_SHARE, delta=2)
        self.assertAlmostEqual(number(odd[2]), 50, delta=3)
        self.assertAlmostEqual(number(rare[0]) + number(odd[0]), 100, delta=0.11)
        self.check_trips(loops)
        self.assertRegex(loops[0][1], r"^>\d+$")
        self.assertEqual([loop[4] for loop in loops], [
            lines("outer", "outer_latch"), lines("middle", "middle_latch"),
            lines("inner", "inner_latch")])
        # Two of three turns end in the latch, and a quarter go through the slow block out of line.
        self.assertAlmostEqual(number(loops[2][3]), 5.5 * 2 / 3 + (3.5 + 50.5) / 4, delta=1)

    def test_it_needs_neither_types_nor_symbols(self):
        # With neither, the outer loop's unconditional jump back could as well be a call.
        for path, count in ((None, 3), ("/no/such/program", 2)):
            with self.subTest(path):
                nest.write(nest.windows(1000, without=("type",)), path=path)
                loops = rows()[1]
                self.assertEqual(len(loops), count)
                self.check_trips(loops)

    def test_nothing_is_invented_without_predictions_or_cycles(self):
        nest.write(nest.windows(1000, without=("cycles", "predicted", "mispredicted")))
        text = brisk("branches").stdout
        self.assertNotRegex(text, "Miss|Cycles|mispredicted")
        branches, loops = rows()
        self.assertEqual(branches[0][3], f"nest.s:{nest.line_of('inner_latch')}")
        self.check_trips(loops)

    def test_filtered_stacks_give_no_shares(self):
        nest.write([[branch for branch in stack if branch[2]["type"] == nest.COND]
                    for stack in nest.windows(100)], branch_type="cond save_type")
        branches, loops = rows()
        self.assertEqual({row[2] for row in branches} | {row[1] for row in loops}, {"-"})
        self.assertIn("-b records all", brisk("branches").stdout)

    def test_top_and_filters(self):
        nest.write(nest.windows(100))
        self.assertEqual([len(table) for table in rows("--top", 1)], [1, 1])
        self.assertEqual([len(table) for table in rows("-S", "leaf")], [1, 0])
        self.assertEqual(brisk("branches", "-d", "typo").stdout.count("matches the filters"), 2)
        self.assertRefused(("branches", "--pid", 99), "no sample")

    def test_spe_counts_the_branches_that_were_not_taken(self):
        at, made = nest.program()[1], spe.Recording()
        made.comm(nest.PID, "nest")
        made.mmap(nest.PID, 0x401000, 0x1000, str(nest.program()[0]), offset=0x1000)
        made.trace(b"".join(
            spe.operation(at["inner_latch"], spe.CONDITIONAL, ticks=100 + n, context=nest.PID,
                          target=at["middle_latch" if n % 5 == 0 else "inner"],
                          events=spe.RETIRED | (spe.NOT_TAKEN | spe.MISPREDICTED) * (n % 5 == 0))
            for n in range(100)), cpu=0)
        made.write()
        (latch,), (loop,) = rows()
        self.assertEqual(latch[1:4], ["20.0%", "80.0%", "100"])
        self.assertEqual(loop[1:3], ["5.0", "100"])
        self.assertIn("20.00% mispredicted", brisk("branches").stdout)
