"""--wall in report, flame and export, on recordings whose times are known."""

import json
import random
import re
from collections import Counter

from support.flames import FIELDS, MS, NAMING, START, Page, Story
from support.harness import TestCase, brisk
from support.perfdata import Event

FAULTS, CLOCK, BLOCKED, PREEMPTED = range(4)
WAITS = [Event("offcpu-time", FIELDS, config=3, id=3),
         Event("offcpu-preempted", FIELDS, config=3, id=4)]
EVENTS = [Event("page-faults", FIELDS, config=2, id=1), Event("task-clock", FIELDS, config=1, id=2),
          *WAITS]


def server():
    """Runs for 10 ms, is blocked for 80, and preempted for 10."""
    story = Story(["main", "parse", "query", "idle"], *EVENTS)
    story.comm(10, "server")
    for number in range(1, 11):
        story.stack(["main", "parse"], START + number * MS - 1, MS, event=CLOCK)
        story.stack(["main", "parse"], START + number * MS - 1, 7, event=FAULTS)
        story.sample(0, START + number * MS - 1, story.addresses["idle"], period=MS, event=CLOCK)
    story.stack(["main", "query"], START + 90 * MS, 80 * MS, event=BLOCKED)
    story.stack(["main", "parse"], START + 100 * MS, 10 * MS, event=PREEMPTED)
    return story


def wall(command, *arguments):
    return brisk(command, "--wall", *NAMING, *arguments).stdout


def folded(*arguments):
    return wall("export", "--format", "folded", *arguments).splitlines()


def rows(*arguments):
    return [" ".join(line.split()) for line in wall("report", "-q", "-g", "none", *arguments)
            .splitlines() if line.strip()]


class Wall(TestCase):
    def test_report(self):
        server().write()
        self.assertEqual(re.findall(r"of event '(.*)'\n.*: (\d+)", wall("report")),
                         [("wall-time", str(100 * MS))])
        self.assertEqual(rows("-s", "sym"), ["100.00% 0.00% [k] main", "80.00% 80.00% [k] query",
                                             "20.00% 20.00% [k] parse"])
        self.assertCountEqual(rows("-s", "state,sym", "--no-children"), [
            "80.00% blocked [k] query", "10.00% running [k] parse", "10.00% preempted [k] parse"])

    def test_exports(self):
        server().write()
        self.assertEqual(folded(), [f"server;main;parse {10 * MS}",
                                    f"server;main;query;[blocked] {80 * MS}",
                                    f"server;main;parse;[preempted] {10 * MS}"])
        sums = Counter()
        for line in map(json.loads, wall("export", "--format", "jsonl").splitlines()):
            sums[line["event"], line.get("state")] += line["period"] // MS
        self.assertEqual(sums, {("wall-time", None): 10, ("wall-time", "blocked"): 80,
                                ("wall-time", "preempted"): 10})

    def test_a_time_range_takes_its_part_of_a_wait(self):
        server().write()
        window = ("--time", "1.03,1.049999999 1.02,1.04 1.085,1.094999999")
        self.assertEqual(folded(*window), [f"server;main;query;[blocked] {35 * MS}",
                                           f"server;main;parse;[preempted] {5 * MS}"])
        self.assertEqual([json.loads(line)["period"] for line in
                          wall("export", "--format", "jsonl", *window).splitlines()],
                         [35 * MS, 5 * MS])
        wall("flame", *window)
        self.assertEqual(sum(Page().periods().values()), 40 * MS)

    def test_the_flame_graph_marks_waits_and_spreads_them_over_its_timeline(self):
        server().write()
        wall("flame")
        page, by_step = Page(), Counter()
        self.assertEqual(page.periods(), {("server", "main", "parse"): 10 * MS,
                                          ("server", "main", "query", "[blocked]"): 80 * MS,
                                          ("server", "main", "parse", "[preempted]"): 10 * MS})
        for _, step, _, _, period in page.cells:
            by_step[step] += period
        self.assertEqual(by_step, dict.fromkeys(range(100), MS))
        self.assertEqual(sum(samples for *_, samples, _ in page.cells), 12)

    def test_the_timeline_is_the_same_with_any_number_of_workers(self):
        chance, story, time = random.Random(8), Story(["a", "b"], *EVENTS), START
        story.comm(10, "app")
        for _ in range(6000):
            length = int(10 ** chance.uniform(3, 8))
            time += length
            story.stack(chance.choices("ab", k=2), time, length, event=chance.choice([2, 3]))
        story.write()
        pages = []
        for jobs in (1, 3):
            wall("flame", "--jobs", jobs)
            pages.append(Page())
        self.assertEqual(pages[0].cells, pages[1].cells)
        self.assertEqual(sum(pages[0].periods().values()), time - START)

    def test_refusals(self):
        Story(["main"], Event("cycles", FIELDS, type=0), *WAITS).write()
        self.assertRefused(["report", "--wall"], "cycles, which does not convert", "-e cpu-clock")
        Story(["main"]).write()
        for command in (["report"], ["flame"], ["export", "--format", "pprof"]):
            self.assertRefused([*command, "--wall"], "no waits", "record with --off-cpu")
        server().write()
        self.assertRefused(["report", "--wall", "-D"], "--wall")
        self.assertRefused(["flame", "--wall", "-e", "cycles", "--", "true"], "choose one")
