"""`diff --stream`: real branch stacks, made-up ones, and programs that are built twice."""

import json
import re
from collections import defaultdict
from pathlib import Path

from support.harness import TESTS, TestCase, brisk, corpus, perf, run, tool
from support.perfdata import Event, Recording

START = 0x400000
UNMATCHED = ("changed", "old_only", "new_only")


def streams(*arguments):
    return json.loads(brisk("diff", "--stream", "--json", *arguments).stdout)["events"]


def unmatched(event):
    return [match for fate in UNMATCHED for match in event[fate]]


def ends(stream):
    return [step[end] for step in reversed(stream["steps"]) for end in ("from", "to")]


def least_rotation(steps):
    return min(steps[at:] + steps[:at] for at in range(len(steps)))


def branch_event(name="cycles", **attr):
    return Event(name, "ip tid time period id branches", **{"type": 0, **attr})


def write(path, *paths, events=None, start=START, program="prog"):
    """Each path is (letters, samples), or has an event too. Letter n takes n cycles."""
    recording = Recording(*(events or [branch_event()]))
    recording.comm(1, program)
    recording.mmap(1, start, 0x10000, f"/opt/{program}")
    for letters, samples, *event in paths:
        numbers = [ord(letter) - ord("a") + 1 for letter in reversed(letters)]
        branches = [(start + 0x100 * n, start + 0x100 * n + 8, {"cycles": n}) for n in numbers]
        recording.sample(1, 1, start, branches=branches + [(0, 0)], event=sum(event))
        recording.records += [recording.records.pop()] * samples
    return recording.write(path)


def letters(stream):
    return stream and "".join(chr(ord("a") - 1 + int(end["offset"], 16) // 0x100)
                              for end in ends(stream)[::2])


def pairs(matches):
    return [(letters(match["old"]), letters(match["new"])) for match in matches]


def squeeze(steps):
    """Drops the repeat that ends first, until there is none. A step is (branch, its cycles)."""
    for end in range(2, len(steps) + 1):
        for length in range(1, end // 2 + 1):
            first, second = steps[end - 2 * length:end - length], steps[end - length:end]
            if all(a[0] == b[0] for a, b in zip(first, second)):
                merged = [(a[0], a[1] + b[1]) for a, b in zip(first, second)]
                return squeeze(steps[:end - 2 * length] + merged + steps[end:])
    return steps


def fold(steps):
    """The manual's rules, taken literally. Returns the steps, and whether they are a loop."""
    names, count = [name for name, _ in steps], len(steps)
    period = next(p for p in range(1, count + 1) if names[p:] == names[:-p])
    if 2 * period <= count:
        turn = [(names[at], sum((cycles for _, cycles in steps[at::period]), []))
                for at in range(period)]
        cut = min(range(period), key=lambda at: names[:period].count(names[at]))
        turn = squeeze(turn[cut:] + turn[:cut])
        if 3 * period <= count or len(dict(turn)) == len(turn):
            return turn, True
    if count > 1 and all(set(names[:cut]) & set(names[cut:]) for cut in range(1, count)):
        start = max(at for at in range(count) if names[at] in names[at + 1:])
        return steps[start + 1:names.index(names[start], start + 1) + 1], True
    return squeeze(steps), False


def folded_by_perf_script(path):
    for line in perf("script", "-F", "period,brstackoff", "-i", path).stdout.splitlines():
        period, *entries = line.split()
        fields = [entry.split("/") for entry in reversed(entries)]
        steps = [((int(f[0], 16), int(f[1], 16)), [int(f[5])] * (f[5] != "0"))
                 for f in fields if f[:2] != ["0x0", "0x0"]]
        if steps:
            yield int(period), *fold(steps)


class Corpus(TestCase):
    def test_every_recording_matches_itself(self):
        for path in sorted((corpus() / "lbr").iterdir()):
            with self.subTest(path.name):
                event, = streams(path, path)
                self.assertIn(len(event["matched"]), range(3, 6))
                self.assertEqual(unmatched(event), [])
                for match in event["matched"]:
                    self.assertEqual(match["old"], match["new"])

    def test_the_skylake_pair_has_the_figures_that_perf_scripts_output_gives(self):
        paths = [corpus() / f"lbr/skylake-propeller1-{name}.data"
                 for name in ("fastbuild-A", "opt-B")]
        event, = streams(*paths)
        self.assertEqual(unmatched(event), [])
        samples = [list(folded_by_perf_script(path)) for path in paths]
        loops = {least_rotation(tuple(name for name, _ in steps))
                 for side in samples for _, steps, is_loop in side if is_loop}
        for side, folded in zip(("old", "new"), samples):
            periods, cycles = defaultdict(int), defaultdict(lambda: defaultdict(list))
            for period, steps, _ in folded:
                names = tuple(name for name, _ in steps)
                key = least_rotation(names) if least_rotation(names) in loops else names
                cut = next(at for at in range(len(key)) if names[at:] + names[:at] == key)
                periods[key] += period
                for at, (_, visits) in enumerate(steps[cut:] + steps[:cut]):
                    cycles[key][at] += visits
            found = set()
            for stream in (match[side] for match in event["matched"]):
                offsets = [int(end["offset"], 16) for end in ends(stream)]
                key = tuple(zip(offsets[::2], offsets[1::2]))
                key = least_rotation(key) if stream["loop"] else key
                found.add(key)
                self.assertAlmostEqual(stream["hits"], 100 * periods[key] / sum(periods.values()),
                                       places=3)
                self.assertAlmostEqual(stream["cycles"], sum(
                    sum(visits) / len(visits) for visits in cycles[key].values() if visits),
                    places=2)
            self.assertLessEqual(set(sorted(periods, key=periods.get)[-5:]), found)

    def test_the_output_does_not_depend_on_the_threads(self):
        paths = [corpus() / f"lbr/sandybridge-{name}.data"
                 for name in ("callgraph-branch-3.8", "raw-callgraph-branch-3.4")]
        one, many = (brisk("diff", "--stream", "--top", "40", "--jobs", jobs, *paths).stdout
                     for jobs in (1, 5))
        self.assertSameLines(many, one)


class MadeUp(TestCase):
    def test_the_layout(self):
        write("perf.data.old", ("aaaa", 60), ("bcd", 30), ("x", 10))
        write("perf.data", ("aa", 50), ("bce", 30), ("y", 20), start=2 * START)
        text = brisk("diff", "--stream").stdout
        self.assertIn(f"\n{'cycles: 1, hits: 60.00%':>35}\t{'cycles: 1, hits: 50.00%':>35}\n"
                      f"{'-' * 27:>35}\t{'-' * 26:>35}\n", text)
        self.assertEqual(re.sub(r" *\t *", "|", re.sub(r"(?m)^ +|-{26,}", "", text)), (
            "# Event 'cycles'\n# Samples: 100 old, 100 new\n"
            "#\n[ Matched hot streams ]\n\nhot chain pair 1:\n"
            "cycles: 1, hits: 60.00%|cycles: 1, hits: 50.00%\n|\n"
            "prog+0x108|prog+0x108\nprog+0x100|prog+0x100\n(loop)|(loop)\n"
            "\n[ Hot streams in old perf data only ]\n\nhot chain 1:\n"
            "cycles: 24, hits: 10.00%\n\nprog+0x1808\nprog+0x1800\n"
            "\n[ Hot streams in new perf data only ]\n\nhot chain 1:\n"
            "|cycles: 25, hits: 20.00%\n|\n|prog+0x1908\n|prog+0x1900\n"
            "\n[ Changed hot streams ]\n\nchanged chain pair 1:\n"
            "cycles: 9, hits: 30.00%|cycles: 10, hits: 30.00%\n|\n"
            "- prog+0x408|\n- prog+0x400|\n|+ prog+0x508\n|+ prog+0x500\n"
            "prog+0x308|prog+0x308\nprog+0x300|prog+0x300\n"
            "prog+0x208|prog+0x208\nprog+0x200|prog+0x200\n"))

    def test_a_hot_stream_is_found_among_the_cold_ones(self):
        write("perf.data.old", ("abc", 900), ("xyz", 99), ("k", 1))
        write("perf.data", ("xyz", 998), ("abc", 1), ("k", 1))
        event, = streams("--top", "1")
        self.assertEqual((pairs(event["matched"]), unmatched(event)),
                         ([("xyz", "xyz"), ("abc", "abc")], []))
        self.assertEqual([match["trend"] for match in event["matched"]], ["hotter", "colder"])
        self.assertEqual(streams()[0]["matched"][2]["old"]["hits"], 0.1)

    def test_a_flip_between_two_known_ways_is_a_change(self):
        write("perf.data.old", ("habhab", 90), ("hxyhxy", 10))
        write("perf.data", ("habhab", 10), ("hxyhxy", 90))
        event, = streams()
        self.assertEqual([match["trend"] for match in event["matched"] + event["changed"]],
                         ["colder", "hotter", "swapped"])
        self.assertEqual(pairs(event["changed"]), [("hab", "hxy")])
        self.assertIn("# Matched pair 1 is colder: from 90.00% to 10.00%\n"
                      "# Matched pair 2 is hotter: from 10.00% to 90.00%\n"
                      "# A branch now mostly goes another way: see changed pair 1\n",
                      brisk("diff", "--stream").stdout)
        painted = brisk("diff", "--stream", "--stdio-color", "always").stdout
        self.assertRegex(painted, r"\x1b\[[\d;]+m +cycles: \d+, hits: 90.00% \(hotter\)")

    def test_what_chance_explains_is_not_taken_for_a_change(self):
        write("perf.data.old", ("a", 180), ("b", 18), ("c", 2))
        write("perf.data", ("a", 200))
        self.assertEqual([match["trend"] for match in streams()[0]["old_only"]],
                         [None, "uncertain"])
        self.assertEqual(brisk("diff", "--stream").stderr.count("mostly chance"), 0)

        recording = Recording(branch_event())
        recording.mmap(1, START, 0x10000, "/opt/prog")
        for step, period in [(0x100, 1)] * 199 + [(0x200, 150)]:
            recording.sample(1, 1, START, period=period,
                             branches=[(START + step, START + step + 8)])
        recording.write()
        self.assertEqual([match["trend"] for match in streams()[0]["matched"]], [None, None])
        self.assertRegex(brisk("diff", "--stream").stderr, "perf.data: .* weight of 5 samples")

    def test_trips_and_phases_of_loops_do_not_matter(self):
        write("perf.data.old", ("abbbbc", 3), ("xyzxyzx", 1), ("zxyzxyz", 1), ("pqpq", 1))
        write("perf.data", ("abc", 3), ("yzxyzxyzxy", 2), ("qp", 1), program="renamed")
        event, = streams()
        self.assertEqual(pairs(event["matched"]), [("abc", "abc"), ("xyz", "xyz"), ("pq", "pq")])
        self.assertEqual([match["old"]["cycles"] for match in event["matched"]], [6, 75, 33])

    def test_a_changed_loop_is_aligned_and_a_shifted_window_is_no_change(self):
        write("perf.data.old", ("abcde" * 2, 2), ("pqrstu", 1))
        write("perf.data", ("zbcde" * 2, 2), ("qrstuv", 1))
        event, = streams()
        self.assertEqual([pairs(event[fate]) for fate in UNMATCHED],
                         [[("bcdea", "bcdez")], [("pqrstu", None)], [(None, "qrstuv")]])
        self.assertEqual([end["differs"] for end in ends(event["changed"][0]["new"])],
                         [False] * 8 + [True] * 2)

    def test_unknown_code_is_not_all_the_same(self):
        for path, address in (("perf.data.old", 0x1000), ("perf.data", 0x2000)):
            recording = Recording(branch_event())
            recording.sample(1, 1, address, branches=[(address, address + 8)])
            recording.write(path)
        event, = streams()
        self.assertEqual([len(event[fate]) for fate in ("matched", *UNMATCHED)], [0, 0, 1, 1])

    def test_each_event_has_its_own_streams(self):
        write("perf.data.old", ("a", 1, 0), ("b", 1, 1), ("c", 1, 2),
              events=[branch_event(), branch_event("instructions", config=1, id=2),
                      branch_event("branches", config=4, id=3)])
        write("perf.data", ("b", 1, 0), ("a", 1, 1),
              events=[branch_event("instructions", config=1), branch_event(id=2)])
        self.assertEqual([(event["event"], event["only_in"], pairs(event["matched"]))
                          for event in streams()],
                         [("cycles", None, [("a", "a")]), ("instructions", None, [("b", "b")]),
                          ("branches", "old", [])])
        self.assertIn("'branches'\n# Samples: 1 old, 0 new\n"
                      "# Its streams are only in perf.data.old",
                      brisk("diff", "--stream").stdout)

    def test_filters(self):
        write("perf.data.old", ("ab", 3), ("c", 1))
        for options, hits in (("-S 0x0000000000000300", [25]), ("-C prog", [75, 25]),
                              ("-S 0x0000000000000300 --percentage relative", [100]),
                              ("-C other", []), ("-d other", [])):
            event, = streams(*options.split(), "perf.data.old")
            self.assertEqual([match["old"]["hits"] for match in event["matched"]], hits)

    def test_a_stack_of_any_depth(self):
        write("perf.data.old", ("a" * 2000 + "b", 1))
        self.assertEqual(pairs(streams("perf.data.old")[0]["matched"]), [("ab", "ab")])

    def test_refusals(self):
        write("perf.data.old", ("a", 1))
        write("empty.data", ("", 1))
        write("calls.data", ("a", 1), events=[branch_event(branch_type="stack")])
        plain = Recording()
        plain.sample(1, 1, START)
        plain.write()
        for options, message in (("", "perf.data has no branch stacks"), ("", "record -b"),
                                 ("calls.data", "no branch stacks"), ("empty.data", "no sample"),
                                 ("a b c", "two files"), ("-c ratio", "shape a table"),
                                 ("--top 0", "more than 0")):
            self.assertRefused(["diff", "--stream", *options.split()], message)


class Rebuilt(TestCase):
    SOURCE = (TESTS / "programs" / "paths.c").read_text()
    MOVED = SOURCE.replace("/* More code may go here. */",
                           "\n" * 40 + "static __attribute__((used)) void added(void)\n"
                           "{\n\tsink *= limit;\n}")

    def record(self, name, source, *flags, compiler=("gcc", "-fno-toplevel-reorder")):
        Path(f"{name}.c").write_text(source)
        run(tool(compiler[0]), *compiler[1:], "-O1", *flags, "-o", name, f"{name}.c")
        brisk("record", "-b", "--branch-source", "software", "-F", "300", "-o", f"{name}.data",
              f"./{name}")
        return f"{name}.data"

    def hottest(self, *files):
        event, = streams("--top", "1", "-S", "account", *files)
        return event

    def test_streams_survive_moved_lines_but_not_a_flipped_condition(self):
        old = self.record("old", self.SOURCE, "-g")
        match, = self.hottest(old, self.record("moved", self.MOVED, "-g"))["matched"]
        self.assertTrue(match["old"]["loop"])
        self.assertIsNone(match["old"]["cycles"])
        self.assertIn("step", {end["inlined"] for end in ends(match["old"])})
        for before, after in zip(ends(match["old"]), ends(match["new"])):
            self.assertEqual(after["line"] - before["line"], 43)
            self.assertNotEqual(after["offset"], before["offset"])

        event = self.hottest(old, self.record("flipped", self.MOVED.replace(">=", "<"), "-g"))
        self.assertEqual(event["matched"], [])
        new, = (match["new"] for match in unmatched(event) if match["new"])
        self.assertIn("reject", {end["symbol"] for end in ends(new)})

        match, = self.hottest(old, self.record("lineless", self.MOVED))["matched"]
        self.assertEqual({end["line"] for end in ends(match["new"])}, {None})

        stripped = self.record("stripped", self.SOURCE, "-s", "-Wl,--build-id=none")
        match, = self.hottest(old, stripped)["matched"]
        self.assertEqual({end["symbol"] for end in ends(match["new"])}, {None})

    def test_lines_alone_will_do(self):
        builds = (self.record(name, source, "-gline-tables-only", compiler=["clang"])
                  for name, source in (("old", self.SOURCE), ("moved", self.MOVED)))
        event = self.hottest(*builds)
        self.assertEqual((len(event["matched"]), unmatched(event)), (1, []))
