"""Real recordings show `mix` inlined in `spin`, with lines, however the program was built."""

import shutil

from object import sources
from object.sources import SCENARIOS, build, line_of
from support.harness import TESTS, TestCase, brisk, run, tool

CALL_OF_MIX = f"scenarios.c:{line_of(SCENARIOS, 'mix(', after='spin(void)')}"
LINES_OF_MIX = range(line_of(SCENARIOS, "void mix("), line_of(SCENARIOS, "void spin("))


def record(*command):
    brisk("record", "-N", "-e", "cpu-clock:u", "-F", 2000, "--call-graph", "dwarf,2048", *command)


def stacks():
    """Each as a list of (function, line), innermost first."""
    found = []
    for block in brisk("script", "-F", "ip,sym,srcline").stdout.strip().split("\n\n"):
        rows = [row.strip() for row in block.strip().splitlines()]
        found.append([(code.split(None, 1)[1], line) for code, line in zip(rows[::2], rows[1::2])])
    return found


def is_right(stack):
    functions = [function for function, _ in stack]
    return (stack[0] in [("mix", f"scenarios.c:{line} (inlined)") for line in LINES_OF_MIX]
            and stack[1] == ("spin", CALL_OF_MIX) and functions[2:9] == ["recurse"] * 6 + ["main"])


class Inlined(TestCase):
    def assertMostly(self, check, found):
        self.assertGreater(len(found), 50)
        self.assertGreater(sum(map(check, found)), 0.95 * len(found), found[len(found) // 2])

    def assertDeepStacksAreRight(self):
        record("./program", "deep", 5)
        self.assertMostly(is_right, stacks())

    def test_compilers_linkers_and_kinds_of_dwarf(self):
        for make in ("gcc -pie", "gcc -no-pie -gdwarf-4 -gz", "gcc -fuse-ld=lld -gsplit-dwarf",
                     "gcc -flto", "clang -fuse-ld=lld -no-pie", "clang -gsplit-dwarf",
                     "clang -flto -fuse-ld=lld -gdwarf-4"):
            with self.subTest(make):
                build(*make.split())
                self.assertDeepStacksAreRight()

    def test_as_distributions_ship_it(self):
        shutil.copy(build("gcc"), "twin")
        run(tool("dwz"), "-m", self.folder / "shared", "program", "twin")
        run("objcopy", "--only-keep-debug", "--compress-debug-sections", "program", "detached")
        run("objcopy", "--strip-all", "--add-gnu-debuglink=detached", "program")
        self.assertDeepStacksAreRight()

    def test_report_shows_them_and_explains_what_is_missing(self):
        record(build("gcc", "-gsplit-dwarf"), "deep", 5)
        self.assertIn("mix (inlined)", brisk("report", "--stdio").stdout)
        self.assertNotIn("mix", brisk("report", "--stdio", "--no-inline").stdout)

        (self.folder / "program-scenarios.dwo").unlink()
        self.assertIn("program-scenarios.dwo is missing", brisk("report", "--stdio").stderr)
        by_line = brisk("report", "-q", "--no-children", "-g", "none", "--sort", "srcline").stdout
        self.assertIn(by_line.split()[1], [f"scenarios.c:{line}" for line in LINES_OF_MIX])

    if sources.has_rustc():
        def test_rust(self):
            source = TESTS / "programs" / "spin.rs"
            sources.rustc("-O", "-g", source)
            record("./spin")
            calls = [("spin::mix", f"spin.rs:{line_of(source, '.fold(')} (inlined)"),
                     ("spin::spin", f"spin.rs:{line_of(source, '(mix(')}"),
                     ("spin::main", f"spin.rs:{line_of(source, '(spin()')}")]
            self.assertMostly(lambda stack: [frame for frame in stack if frame in calls] == calls,
                              stacks())
