"""Branch stacks in script, report and -D, against perf."""

import random
import re
from collections import Counter
from pathlib import Path

from support import nest
from support.harness import TestCase, brisk, corpus, perf, run, tool
from support.perfdata import BRANCH_FLAGS, CONTEXT_KERNEL, CONTEXT_USER, KERNEL_START
from support.reports import tables

REPORT = ("report", "--stdio", "-f", "-n", "-t", "|")


def blocks(text):
    """The rows of --total-cycles, without the column that perf miscalculates."""
    return sorted((share, cycles, average, rest) for share, cycles, average, rest in re.findall(
        r"(?m)^ +([\d.]+%) +(\S+) +[\d.]+% +(\S+) +(\[.*\]) ", text))


def counts(text, keys):
    """By the labels. perf splits some rows by flags that are no key, and adds a column of IPC."""
    found = Counter()
    for row in tables(text)[0][2]:
        found[row[2:2 + keys]] += int(row[1])
    return found


def stand_in(path, build_id, start, end):
    """A program with a function for each 256 bytes, in place of one that was not kept."""
    Path("stand-in.s").write_text(".text\n" + "".join(
        f".type f{at:x}, @function\nf{at:x}: .fill 0x100, 1, 0x90\n.size f{at:x}, 0x100\n"
        for at in range(start, end, 0x100)))
    path.parent.mkdir(parents=True)
    run(tool("gcc"), "-nostdlib", "-shared", f"-Wl,--build-id=0x{build_id},-z,noseparate-code",
        f"-Wl,-Ttext={start:#x}", "-o", path, "stand-in.s")


class RealRecordings(TestCase):
    def paths(self):
        paths = sorted((corpus() / "lbr").glob("*.data"))
        self.assertGreaterEqual(len(paths), 8)
        return paths

    def test_brstack_equals_perfs(self):
        for path in self.paths():
            with self.subTest(path.name):
                arguments = ("script", "-f", "-F", "ip,brstack", "-i", path)
                expected = perf(*arguments).stdout
                self.assertIn("/-/", expected)
                self.assertSameLines(brisk(*arguments).stdout, expected)

    def test_report_counts_branches_and_cycles_as_perf_does(self):
        for path in self.paths():
            for keys in ("comm,cycles", "dso_from,dso_to"):
                with self.subTest(path.name, keys=keys):
                    arguments = (*REPORT, "-s", keys, "-w", "0,0,40,40", "-i", path)
                    # perf shows cycles as signed numbers of 16 bits.
                    expected = tables(re.sub(r"\|-(\d+)", lambda found: f"|{65536 - int(found[1])}",
                                             perf(*arguments).stdout))
                    self.assertTrue(expected[0][2])
                    self.assertEqual(tables(brisk(*arguments).stdout), expected)

    def test_total_cycles_agree_where_perf_has_symbols(self):
        for path in [path for path in self.paths() if "propeller" in path.name]:
            with self.subTest(path.name):
                build_id, name = re.search(r"(\w+) (/\S*propeller\S*)",
                                           perf("buildid-list", "-f", "-i", path).stdout).groups()
                stand_in(Path(path.stem + name), build_id[:16], 0x800, 0xc00)
                arguments = ("report", "--stdio", "-f", "--total-cycles", "--symfs", path.stem,
                             "-i", path)
                expected = blocks(perf(*arguments).stdout)
                self.assertGreater(len(expected), 8)
                # perf starts a block of one instruction with its function.
                text = re.sub(r"\[(\w+)\+(\d+) -> \1\+\2\]", r"[\1+0 -> \1+\2]",
                              brisk(*arguments, "-U").stdout)
                self.assertEqual(blocks(text), expected)

    def test_blocks_without_symbols_hold_all_the_cycles(self):
        for path in self.paths():
            with self.subTest(path.name):
                stacks = [[int(cycles) for cycles in re.findall(r"/[A-]/(\d+)/", line)] for line in
                          perf("script", "-f", "-F", "brstack", "-i", path).stdout.splitlines()]
                total = sum(sum(stack) for stack in stacks if stack and stack[0])
                arguments = ("report", "-f", "--total-cycles", "-i", path)
                if not total:
                    self.assertRefused(arguments, "no cycle counts", "brisk branches")
                    continue
                shown = [row[1] for row in blocks(brisk(*arguments).stdout)]
                self.assertAlmostEqual(sum(float(cycles.replace("K", "e3")) for cycles in shown),
                                       total, delta=50 * sum("K" in cycles for cycles in shown))


class MadeUp(TestCase):
    def assertAgrees(self, *arguments):
        self.assertSameLines(brisk(*arguments).stdout, perf(*arguments).stdout)

    def random_stacks(self):
        """Every flag but not_taken, and only the new types that have names."""
        rng, places = random.Random(3), list(nest.program()[1].values()) + [0, 0x12345]
        widths = {**BRANCH_FLAGS, "new_type": 3, "not_taken": 0, "counters": 8}
        first = [(places[0], nest.program()[1]["leaf"], {})]  # so that perf loads the program
        return [first] + [[(rng.choice(places), rng.choice(places),
                            {name: rng.getrandbits(width) for name, width in widths.items()})
                           for _ in range(rng.randrange(1, 33))] for _ in range(60)]

    def test_every_flag_in_both_byte_orders(self):
        for order in "<>":
            nest.write(self.random_stacks(), order=order, branch_type="any save_type hw_index")
            for fields in ("brstack", "ip,brstacksym", "brstackoff", "brstack,dso",
                           "ip,brstacksym,dsoff"):
                with self.subTest(order=order, fields=fields):
                    self.assertAgrees("script", "-F", fields)

    def test_dump_shows_flags_and_counters_in_both_byte_orders(self):
        def entries(text):
            return re.findall(r"(?m)^\.{5} .*", text)

        stacks, dumps = self.random_stacks(), {}
        for order in "><":
            made = nest.recording(order=order, branch_type="any save_type counter")
            made.features[28] = made.pack("I", 2) + b"".join(map(made.string, (
                "branch_counter_nr", "4", "branch_counter_width", "2")))
            made.features[16] = made.pack("II", 1, 0) + made.string("cpu")
            for time, stack in enumerate(stacks):
                made.sample(nest.PID, time, stack[0][1], branches=stack)
            made.write()
            dumps[order] = entries(brisk("report", "-D").stdout)
            with self.subTest(order=order):
                expected = entries(perf("report", "-D", "--no-branch-stack").stdout)
                self.assertEqual(len(expected), 2 * sum(map(len, stacks)))
                self.assertEqual(dumps[order], expected)
        self.assertEqual(dumps[">"], dumps["<"])

    def test_not_taken_does_not_make_a_branch_mispredicted(self):
        nest.write([[(1, 2, dict(not_taken=1, predicted=1)), (3, 4, dict(not_taken=1)),
                     (5, 6, dict(not_taken=1, mispredicted=1))]])
        self.assertEqual(re.findall(r"/(.N)/", brisk("script", "-F", "brstack").stdout),
                         ["PN", "-N", "MN"])

    def test_every_key_gives_perfs_rows(self):
        stacks = nest.windows(200)
        for flag, stack in zip(("in_tx", "abort"), stacks):
            stack[:] = [(source, target, {**flags, flag: 1}) for source, target, flags in stack]
        for order in "<>":
            nest.write(stacks, order=order)
            for keys in ("dso_from,dso_to,symbol_to,cycles", "addr_from,addr_to,mispredict",
                         "srcline_from,srcline_to", "in_tx,abort,symbol_from", "sym,dso"):
                with self.subTest(order=order, keys=keys):
                    ours, theirs = (counts(program(*REPORT, "-s", keys).stdout, keys.count(",") + 1)
                                    for program in (brisk, perf))
                    self.assertGreater(len(theirs), 1)
                    self.assertEqual(ours, theirs)

    def test_the_statistics_of_types_are_perfs(self):
        nest.write(nest.windows(200))
        expected = perf("report", "--stdio").stdout.split("Branch Statistics")[1]
        self.assertEqual(brisk("report").stdout.split("Branch Statistics")[1].split(),
                         expected.split())

    def test_total_cycles(self):
        nest.write(nest.windows(200))
        text = brisk("report", "--total-cycles").stdout
        self.assertEqual(blocks(text), blocks(perf("report", "--stdio", "--total-cycles").stdout))
        self.assertEqual(len(blocks(text)), 9)
        averages = re.findall(r"(?m)^ +[\d.]+% +\S+ +([\d.]+)%", text)
        self.assertAlmostEqual(sum(map(float, averages)), 100, delta=0.1)

    def test_a_filter_takes_a_branch_by_either_end(self):
        stacks = nest.windows(50)
        nest.write(stacks)
        start = nest.program()[1]["_start"]
        rows = tables(brisk(*REPORT, "-S", "leaf", "-s", "comm").stdout)[0][2]
        self.assertEqual(int(rows[0][1]), sum(min(source, target) < start for stack in stacks
                                              for source, target, _ in stack))

    def test_history_folds_loops_and_sums_up_each_step(self):
        at = nest.program()[1]
        turn = (at["inner_latch"], at["inner"], dict(type=nest.COND, cycles=5, predicted=1))
        nest.write([[turn] * turns + [(at["odd_return"], at["returned"], dict(
            type=nest.RET, cycles=cycles, predicted=turns > 2, mispredicted=turns == 2))]
                    for turns, cycles in ((2, 10), (4, 20), (6, 30), (4, 20))])
        line = {name: f"nest.s:{nest.line_of(name)}" for name in
                ("inner", "inner_latch", "returned", "odd_return")}
        text = brisk("report", "--branch-history", "-q").stdout
        self.assertEqual([" ".join(row.split()) for row in text.strip().splitlines()], [
            f"100.00% {line['inner']} [.] _start nest 87.5% 0 12", "|",
            f"---_start {line['inner']} (COND_BWD)",
            f"_start {line['inner_latch']} (cycles:5 iter:4 avg_cycles:5)",
            f"_start {line['returned']} (RET predicted:75.0%)",
            f"leaf {line['odd_return']} (cycles:20)"])

    def test_a_history_without_loops_is_perfs(self):
        nest.write([stack[:3] for stack in nest.windows(400) if len(set(
            source for source, _, _ in stack[:3])) == 3 and stack[0][2]["type"] == nest.CALL][:1])

        def steps(text):
            return re.findall(r"(?m)^ +-*(\w+ nest.s:\d+.*)", text)
        expected = steps(perf("report", "--stdio", "--branch-history", "-g", "callee").stdout)
        self.assertEqual(len(expected), 6)
        self.assertEqual(steps(brisk("report", "--branch-history").stdout), expected)

    def test_the_mode_follows_the_options(self):
        made = nest.recording("callchain branches")
        for time, stack in enumerate(nest.windows(5)):
            made.sample(nest.PID, time, stack[0][1], period=100, branches=stack,
                        chain=[CONTEXT_USER, stack[0][1]])
        made.write()
        for options, count in (((), 160), (("--no-branch-stack",), 500), (("-g", "callee"), 500),
                               (("-g", "none"), 160), (("--branch-history",), 500)):
            self.assertIn(f"(approx.): {count}\n", brisk("report", *options).stdout)
        self.assertIn("--no-branch-stack shows the call graphs", brisk("report").stderr)
        for options in (("-b", "-g"), ("--no-branch-stack", "-s", "symbol_to"),
                        ("-b", "--mem-mode"), ("--total-cycles", "--branch-history")):
            self.assertRefused(("report", *options), "either branches or samples")
        self.assertRefused(("report", "--total-cycles", "-s", "sym"), "fixed columns")

    def test_without_branch_stacks_the_cure_is_named(self):
        made = nest.recording("", "")
        made.sample(nest.PID, 1, 0x401000)
        made.write()
        for arguments in (("report", "-b"), ("report", "-s", "mispredict"), ("branches",),
                          ("report", "--branch-history"), ("report", "--total-cycles"),
                          ("script", "-F", "brstack")):
            self.assertRefused(arguments, "no branch stacks", "record with -b")

    def test_output_does_not_depend_on_the_threads(self):
        nest.write(nest.windows(3000))
        for arguments in (("report", "-s", "+mispredict"), ("report", "--branch-history"),
                          ("report", "--total-cycles"), ("branches",)):
            self.assertSameLines(brisk(*arguments, "--jobs", 4).stdout,
                                 brisk(*arguments, "--jobs", 1).stdout)


class CallStacks(TestCase):
    DEPTH = 8

    def record(self, paths, hw_index=True, kernel=()):
        """Each path is a thread and its calls from the outermost, kept in a ring as an LBR does."""
        made = nest.recording("callchain branches",
                              "u stack no_flags no_cycles" + " hw_index" * hw_index)
        made.features[28] = made.pack("I", 1) + made.string("branches") + made.string("8")
        chain = [CONTEXT_KERNEL] * bool(kernel) + [*kernel, CONTEXT_USER, 0x401004, 0xbad]
        for time, (tid, calls) in enumerate(paths, 1):
            kept = [(0x401100 + 8 * call, 0x401800 + call) for call in calls[::-1][:self.DEPTH]]
            made.sample(nest.PID, time, chain[1], tid=tid, branches=kept, chain=chain,
                        hw_index=(len(calls) - 1) % self.DEPTH)
        made.write()

    def calls(self, program, *options):
        text = program("script", "-F", "ip",  *options).stdout
        stacks = [[int(word, 16) for word in part.split()] for part in text.split("\n\n")
                  if part.strip()]
        self.assertEqual({stack[0] for stack in stacks}, {0x401004})
        return [[(address - 0x401100) // 8 for address in stack[:0:-1]] for stack in stacks]

    def test_stitching_restores_what_the_ring_lost(self):
        rng, paths, stacks = random.Random(4), [], {5: [0, 1], 6: [2, 3]}
        for number in range(4, 200, 3):
            tid = rng.choice((5, 6))
            returns = rng.randrange(2)
            stacks[tid] = stacks[tid][:len(stacks[tid]) - returns] + [
                number + n for n in range(rng.randrange(1, 4))]
            paths.append((tid, stacks[tid]))
        self.record(paths)
        self.assertGreater(len(paths[-1][1]), 3 * self.DEPTH)
        self.assertEqual(self.calls(brisk), [calls[-self.DEPTH:] for _, calls in paths])
        self.assertEqual(self.calls(brisk), self.calls(perf))
        self.assertEqual(self.calls(brisk, "--stitch-lbr"), [calls for _, calls in paths])
        self.assertEqual(self.calls(perf, "--stitch-lbr"), [calls for _, calls in paths])
        self.assertIn("--stitch-lbr recovers", brisk("report").stderr)
        self.assertNotIn("were cut", brisk("report", "--stitch-lbr").stderr)

    def test_nothing_is_borrowed_from_another_path(self):
        self.record([(5, list(range(8))), (5, list(range(20, 30)))])
        self.assertEqual(self.calls(brisk, "--stitch-lbr")[1], list(range(22, 30)))

    def test_the_kernels_frames_come_first(self):
        self.record([(5, [1])], kernel=[KERNEL_START])
        self.assertEqual(brisk("script", "-F", "ip").stdout.split(),
                         [f"{KERNEL_START:x}", "401004", "401108"])

    def test_refusals(self):
        self.record([(5, [1])], hw_index=False)
        self.assertRefused(("report", "--stitch-lbr"), "where in the LBR")
        self.assertRefused(("report", "-b"), "holds call stacks")
        nest.write(nest.windows(1))
        self.assertRefused(("script", "--stitch-lbr"), "--call-graph lbr")
