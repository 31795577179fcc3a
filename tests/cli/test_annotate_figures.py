"""annotate: what branch stacks and memory samples add."""

import random
import re
from pathlib import Path

from support import perfdata, planted, spe
from support.annotating import PID, Program, annotate, instructions
from support.harness import TestCase, run, tool
from support.tmux import TmuxCase

LOOP = """
.type work, @function
work: nop
top: test %eax, %eax
skip: je over
inc %ebx
over: dec %ecx
back: jne top
last: ret
.size work, . - work
.type caller, @function; caller: call work; after: nop; .size caller, . - caller
"""
LOAD, HIT, MISS = 2, 2 << 5, 4 << 5
L1, FILL_BUFFER, L2, L3, RAM = (8 << 5 + level for level in range(5))
TLB_HIT, TLB_MISS = 2 << 26, 4 << 26


def figures(text):
    """Each instruction's figures by its address, as {"runs": "12", "taken": "75.0%"}."""
    return {at: dict(figure.rsplit(" ", 1) for figure in rest.split(" // ")[1].split(", "))
            for at, rest in instructions(text).items() if " // " in rest}


class LoopCase(TestCase):
    def setUp(self):
        super().setUp()
        Path("loop.s").write_text(LOOP)
        run(tool("gcc"), "-nostdlib", "-static", "-Wl,-e0", "loop.s", "-o", "loop")
        self.labels = Program("loop").symbols
        run(tool("strip"), "-K", "work", "-K", "caller", "loop")
        self.app = Program("loop")

    def at(self, label):
        return self.app.at(self.labels[label])

    def figures(self, *arguments):
        found = figures(annotate(*arguments).stdout)
        return {label: found[at] for label, at in self.labels.items() if at in found}


class Branches(LoopCase):
    def write(self, *stacks, branch_type="any", sampled="top"):
        """Each stack is of (from, to, flags), oldest first."""
        recording = self.app.map_into(perfdata.Recording(
            perfdata.Event(fields="ip tid time period branches", branch_type=branch_type)))
        for stack in stacks:
            recording.sample(PID, 5, self.at(sampled), branches=[
                (self.at(source), self.at(target), flags) for source, target, flags in stack[::-1]])
        recording.write()

    def test_taken_shares_and_block_cycles(self):
        skip = ("skip", "over", dict(cycles=2, predicted=1))
        self.write([("caller", "work", dict(cycles=9)), skip,
                    ("back", "top", dict(cycles=3, predicted=1)),
                    ("back", "top", dict(cycles=8, mispredicted=1)), skip,
                    ("back", "top", dict(cycles=4, predicted=1)), skip,
                    ("last", "after", dict(cycles=20))])
        self.assertEqual(self.figures("work"), {
            "work": {"runs": "1"}, "top": {"runs": "4"}, "over": {"runs": "4"},
            "skip": {"runs": "4", "taken": "75.0%", "mispredicted": "0.0%", "block cycles": "2.0"},
            "back": {"runs": "4", "taken": "75.0%", "mispredicted": "33.3%", "block cycles": "5.0"},
            "last": {"runs": "1", "block cycles": "20.0"}})
        text = annotate("--stdio2").stdout
        self.assertIn("\n Percent     Runs    Taken  Mispred   Cycles\n", text)
        self.assertRegex(text, r"\n {16}4    75.0%    33.3%      5.0 +↑ jne +1\n")

    def test_a_walk_cut_into_stacks_anywhere_gives_fair_shares(self):
        rng, trace = random.Random(3), []
        for _ in range(20000):
            trace += [("skip", "over", {})] * (rng.random() < 0.3) + [("back", "top", {})]
        self.write(*(trace[at:at + 4] for at in range(0, len(trace), 4)))
        found = self.figures("--jobs", 1)
        self.assertAlmostEqual(float(found["skip"]["taken"][:-1]), 30, delta=1.5)
        self.assertEqual(list(found["back"].items())[1:], [("taken", "100.0%")])
        self.assertEqual(self.figures("--jobs", 3), found)

    def test_stacks_with_gaps_and_impossible_runs_tell_no_shares(self):
        self.write([("back", "top", {})] * 3, branch_type="cond")
        self.assertEqual(self.figures(), {})
        self.write([("caller", "last", {}), ("skip", "after", {}), ("back", "top", {})])
        self.assertEqual(self.figures(), {})

    def test_a_function_that_only_the_stacks_saw_can_be_named(self):
        self.write([("caller", "work", {}), ("last", "after", {})], sampled="after")
        self.assertEqual(self.figures("work")["skip"], {"runs": "1", "taken": "0.0%"})
        self.assertNotIn("<work>:", annotate().stdout)


class Memory(LoopCase):
    def test_latency_and_misses(self):
        accesses = [(4, L1 | HIT | TLB_HIT), (4, L1 | HIT), (10, FILL_BUFFER | HIT),
                    (14, L2 | HIT | TLB_HIT), (40, L3 | HIT | TLB_HIT), (0, L1 | MISS),
                    (200, RAM | HIT | TLB_MISS), (218, L3 | MISS)]
        for field in ("weight", "weight_struct"):
            recording = self.app.map_into(perfdata.Recording(
                perfdata.Event(fields=f"ip tid time period {field} data_src")))
            for weight, source in accesses * 2:
                recording.sample(PID, 5, self.at("top"), data_src=LOAD | source, **{field: weight})
            recording.sample(PID, 5, self.at("over"), data_src=1, **{field: 7})
            recording.write()
            self.assertEqual(self.figures(), {
                "top": {"latency": "70.0", "L1 misses": "75.0%", "LLC misses": "25.0%",
                        "TLB misses": "25.0%"}, "over": {"latency": "7.0"}})
        self.assertIn("Percent  Latency  L1 miss LLC miss TLB miss\n", annotate("--stdio2").stdout)


class Browser(LoopCase, TmuxCase):
    def test_report_has_the_figures_in_every_mode(self):
        recording = self.app.map_into(perfdata.Recording(perfdata.Event(
            fields="ip tid time addr period branches weight data_src", branch_type="any")))
        recording.sample(PID, 5, self.at("top"), weight=37, data_src=LOAD | L2 | HIT,
                         branches=[(self.at("back"), self.at("top"))] * 3)
        recording.write()
        for mode, pattern in (("--no-branch-stack", r"2 +37.0 +100.0% +0.0%.*test"),
                              ("--mem-mode", r"37.0 +100.0% +0.0%.*test"),
                              ("--branch-stack", r"2 +100.0% .*jne")):
            self.start("report", "--symfs", "/", mode, size=(160, 24))
            self.press("a", until=pattern)
            self.press("C-c", without=r"\? keys")

    def test_a_function_that_only_the_stacks_saw(self):
        recording = self.app.map_into(perfdata.Recording(perfdata.Event(
            fields="ip tid time period branches", branch_type="any")))
        recording.sample(PID, 5, self.at("after"), branches=[(self.at("back"), self.at("top"))] * 3)
        recording.write()
        self.start("annotate", "--symfs", "/", "work", until=r"2 +100.0% .*jne")
        self.press("q")
        self.assertEnded()


class Spe(TestCase):
    def test_the_planted_slow_load(self):
        loads = [operation for operation in planted.record(3000)
                 if operation.instruction.line == planted.line_of("slow load")
                 and operation.instruction.kind == spe.LOAD]
        walks = sum(bool(load.values["events"] & spe.TLB_REFILL) for load in loads)
        text = annotate("chase").stdout
        self.assertEqual(re.findall(r" for (\S+) \(\d+ samples", text), ["instructions"])
        self.assertEqual(figures(text)[loads[0].instruction.address], {
            "latency": f"{sum(load.values['latency'] for load in loads) / len(loads):.1f}",
            "L1 misses": "100.0%", "LLC misses": "100.0%",
            "TLB misses": f"{100 * walks / len(loads):.1f}%"})
        self.assertRegex(text, r"node = node->next;.*\n.*: ldr ")
        self.assertIn(" for tlb-miss ", annotate("chase", "--itrace=t").stdout)

    def test_a_load_from_another_socket_missed_though_it_has_no_level(self):
        path, code, _ = planted.program()
        load = next(each for each in code if each.kind == spe.LOAD)
        recording = spe.Recording(per_cpu=False)
        recording.comm(PID, "planted")
        planted.map_program(recording, PID, path)
        recording.trace(b"".join(spe.operation(load.address, source=source)
                                 for source in (spe.FROM_L1, spe.FROM_L2, *[spe.FROM_REMOTE] * 2)),
                        tid=PID)
        recording.write()
        self.assertEqual(figures(annotate(load.function).stdout)[load.address],
                         {"L1 misses": "75.0%", "LLC misses": "50.0%"})

    def test_branches_say_for_themselves_whether_they_were_taken(self):
        path, code, _ = planted.program()
        jump = next(each for each in code if each.kind == spe.CONDITIONAL)
        recording = spe.Recording(per_cpu=False)
        recording.comm(PID, "planted")
        planted.map_program(recording, PID, path)
        recording.trace(b"".join(
            spe.operation(jump.address, jump.kind, events=spe.RETIRED | events,
                          target=jump.address + 8, latency=3)
            for events in (0, 0, spe.MISPREDICTED, spe.NOT_TAKEN, spe.NOT_TAKEN)), tid=PID)
        recording.write()
        self.assertEqual(figures(annotate().stdout), {jump.address: {
            "runs": "5", "taken": "60.0%", "mispredicted": "20.0%", "latency": "3.0"}})
