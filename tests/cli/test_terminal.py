"""The pager and the colours, on a pseudo-terminal."""

import contextlib
import fcntl
import os
import pty
import re
import select
import signal
import struct
import subprocess
import termios
import time
from pathlib import Path

from support import perfdata
from support.annotating import Program
from support.harness import BRISK, TestCase, brisk, program, tool

RED, GREEN, PLAIN = "\033[31m", "\033[32m", "\033[m"
REPORT = ("report", "--stdio", "--kallsyms", "kallsyms")
SCRIPT = ("script", "--kallsyms", "kallsyms")
MARK = "sed 's/^/paged:/'"
LOSS = "were lost while recording"


def without_colour(text):
    return re.sub(r"\033\[\d*m", "", text)


class Session:
    """brisk as the foreground job of a terminal of 100 by 24."""

    def __init__(self, *arguments, stderr=None, **variables):
        self.screen = ""
        self.terminal, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, 100, 0, 0))
        environment = {name: value for name, value in os.environ.items()
                       if not re.search("PAGER|^LESS|NO_COLOR", name)}
        self.process = subprocess.Popen(
            [BRISK, *arguments], stdin=theirs, stdout=theirs, stderr=stderr or theirs,
            env={**environment, "TERM": "xterm", **variables}, start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0))
        os.close(theirs)

    def read(self, until=None):
        """Reads until the text shows, or else to the end."""
        deadline = time.monotonic() + 60
        with contextlib.suppress(OSError):
            while until is None or until not in self.screen:
                if not select.select([self.terminal], [], [], deadline - time.monotonic())[0]:
                    self.process.kill()
                    raise AssertionError(f"stuck at:\n{self.screen[-2000:]}")
                self.screen += os.read(self.terminal, 65536).decode(errors="replace")
        return self.screen

    def type(self, keys):
        os.write(self.terminal, keys.encode())

    def finish(self, status=0):
        text = self.read().replace("\r\n", "\n")
        os.close(self.terminal)
        if self.process.wait() != status:
            raise AssertionError(f"exited with {self.process.returncode}:\n{text[-2000:]}")
        return text


def shown(*arguments, status=0, **variables):
    return Session(*arguments, **variables).finish(status)


class TerminalCase(TestCase):
    def write(self, counts):
        recording = perfdata.Recording(perfdata.Event(fields="ip tid time callchain period"))
        functions = recording.kernel([*counts, "caller"])
        for name, count in counts.items():
            for _ in range(count):
                recording.sample(1, 5, functions[name], chain=(
                    perfdata.CONTEXT_KERNEL, functions[name], functions["caller"] + 4))
        recording.lost(3, 6)
        recording.write()

    def write_long(self):
        """More text than a pipe holds."""
        self.write({f"function_{number}_{'x' * 100}": 1 for number in range(1500)})


class Paging(TerminalCase):
    def setUp(self):
        super().setUp()
        self.write({"work": 3})

    def test_text_for_people_is_paged_and_otherwise_the_same(self):
        for arguments in (REPORT, (*REPORT, "--header"), (*REPORT, "-D"), SCRIPT, ("evlist",),
                          ("--help",), ("help", "record"), ("stat", "--help")):
            with self.subTest(arguments):
                piped = brisk(*arguments)
                self.assertEqual(shown(*arguments, PAGER=MARK, NO_COLOR="1"),
                                 re.sub(r"(?m)^(?=.|\n)", "paged:", piped.stdout) + piped.stderr)
        self.assertRegex(shown("list", "sw", PAGER=MARK), "paged: +cpu-clock")

    def test_workloads_and_text_for_programs_are_not(self):
        for arguments in (("stat", "-e", "task-clock", "--", "test", "-t", "1"),
                          ("record", "-o", "new.data", "-e", "cpu-clock", "--", "test", "-t", "1"),
                          ("list", "--json", "sw"), ("version",),
                          ("export", "--format", "folded", "--kallsyms", "kallsyms")):
            with self.subTest(arguments):
                shown("--paginate", *arguments, PAGER="touch started; cat")
                self.assertFalse(Path("started").exists())

    def test_no_pager_starts_for_a_pipe_or_for_an_early_error(self):
        brisk("--paginate", *REPORT, env=dict(os.environ, TERM="xterm", PAGER="touch started"))
        self.assertIn("cannot open", shown(*REPORT, "-i", "none", PAGER="touch started", status=1))
        self.assertFalse(Path("started").exists())

    def test_who_chooses_the_pager(self):
        for variables, first in (({"PAGER": "echo 1"}, "1\n"),
                                 ({"PAGER": "echo 1", "PERF_PAGER": "echo 2"}, "2\n"),
                                 ({"PERF_PAGER": "echo 2", "BRISK_PAGER": "echo 3"}, "3\n"),
                                 ({"PAGER": "echo 1", "BRISK_PAGER": ""}, "cpu-clock\n"),
                                 ({"PAGER": "echo 1", "BRISK_PAGER": " cat "}, "cpu-clock\n"),
                                 ({"PAGER": "echo 1", "TERM": "dumb"}, "cpu-clock\n")):
            self.assertEqual(shown("evlist", **variables), first, variables)
        self.assertEqual(shown("--no-pager", "evlist", PAGER="echo 1"), "cpu-clock\n")
        self.assertEqual(shown("--no-pager", "-p", "evlist", PAGER="echo 1", TERM="dumb"), "1\n")

    def test_less_gets_defaults_and_always_passes_colours(self):
        self.assertEqual(shown("evlist", PAGER='echo "$LESS $LV"'), "FRSX -c\n")
        self.assertEqual(shown("evlist", PAGER='echo "$LESS $LV"', LESS="i", LV="-a"), "-R i -a\n")

    def test_a_missing_pager_is_reported(self):
        text = shown("evlist", PAGER="no-such-pager")
        self.assertRegex(text, "cannot run the pager 'no-such-pager'.*BRISK_PAGER.*\ncpu-clock\n")
        self.assertIn("--no-pager", shown("evlist", PAGER="no-such-pager -x", status=1))
        self.assertEqual(shown("evlist", PATH="/nowhere"), "cpu-clock\n")

    def test_redirected_notices_stay_redirected(self):
        with open("said", "w") as said:
            self.assertNotIn(LOSS, shown(*REPORT, PAGER=MARK, stderr=said))
        self.assertIn(LOSS, Path("said").read_text())


class Quitting(TerminalCase):
    def test_early_is_no_error_and_loses_no_notice(self):
        self.write_long()
        for arguments in (REPORT, (*REPORT, "--header"), SCRIPT, (*REPORT, "-D")):
            with self.subTest(arguments):
                first, *rest = shown(*arguments, PAGER="head -n 1").splitlines()
                self.assertEqual(first, brisk(*arguments).stdout.split("\n")[0])
                self.assertTrue(all(LOSS in line for line in rest), rest)
                self.assertTrue(rest or arguments != REPORT)

    def test_less_holds_long_text_and_lets_short_text_through(self):
        tool("less")
        self.assertIn("Usage: brisk", shown("version", "--help"))
        self.write_long()
        session = Session(*REPORT, LESS="-P at-the-prompt")
        self.assertIn(f"{RED} 100.00%", session.read(until="at-the-prompt"))
        self.assertNotIn(LOSS, session.screen)
        session.type("q")
        self.assertIn(LOSS, session.finish())

    def test_an_interrupt_waits_for_the_pager(self):
        self.write_long()
        session = Session(*REPORT, PAGER="trap '' INT; read line; echo ready; read key </dev/tty; "
                                         "echo pager ends")
        session.read(until="ready")
        session.type("\x03")
        session.read(until="^C")
        session.type("\n")
        self.assertIn("pager ends", session.finish(-signal.SIGINT))


class Colours(TerminalCase):
    def setUp(self):
        super().setUp()
        self.write({"rest": 888, "hot": 50, "warm": 49, "mild": 6, "cold": 5, "colder": 2})

    def test_hot_shares_are_red_and_warm_ones_green(self):
        text = shown(*REPORT, PAGER="cat")
        for part in (f"{RED}   5.00%{PLAIN}", f"{GREEN}   4.90%{PLAIN}", f"{GREEN}   0.60%{PLAIN}",
                     "     0.50%     0.50%", f"--{RED}88.80%{PLAIN}--rest"):
            self.assertIn(part, text)

    def test_colours_change_no_layout(self):
        for more in ((), ("-H",), ("-w", "5,20,3"), ("-t", ","), ("-n", "-g", "flat")):
            painted = brisk(*REPORT, *more, "--stdio-color").stdout
            self.assertIn(RED, painted)
            self.assertEqual(without_colour(painted), brisk(*REPORT, *more).stdout)

    def test_when_there_are_colours(self):
        for more, variables, wanted in (((), {"PAGER": MARK}, True), ((), {"NO_COLOR": "1"}, False),
                                        ((), {"NO_COLOR": ""}, True), ((), {"TERM": "dumb"}, False),
                                        (("--stdio-color", "never"), {}, False),
                                        (("--stdio-color=always",), {"NO_COLOR": "1"}, True)):
            text = shown(*REPORT, *more, **{"PAGER": "", **variables})
            self.assertEqual("\033" in text, wanted, (more, variables))
        self.assertNotIn("\033", brisk(*REPORT, env=dict(os.environ, TERM="xterm")).stdout)
        self.assertRefused([*REPORT, "--stdio-color=blue"], "'always', 'never' or 'auto'")

    def test_changes(self):
        os.rename("perf.data", "perf.data.old")
        self.write({"rest": 888, "hot": 650, "warm": 5, "mild": 6, "cold": 5, "colder": 2})
        for arguments, red, green in ((("diff",), r"\+36.77%", "-4.58%"),
                                      (("compare", "--old", "perf.data.old", "--new", "perf.data"),
                                       "slower", "faster")):
            arguments = (*arguments, "-q", "--kallsyms", "kallsyms")
            text = shown(*arguments, PAGER=MARK)
            self.assertRegex(text, f"paged:.*{re.escape(RED)} *{red}")
            self.assertRegex(text, f"paged:.*{re.escape(GREEN)} *{green}")
            self.assertEqual(without_colour(text).replace("paged:", ""), brisk(*arguments).stdout)

    def test_annotations(self):
        Program(program("scenarios.c")).write("spin")
        for layout in ("--stdio", "--stdio2"):
            arguments = ("annotate", layout, "-l", "-q", "--symfs", "/")
            text = shown(*arguments, PAGER=MARK)
            self.assertIn(f"paged:{RED}  100.00{PLAIN}", text)
            self.assertEqual(without_colour(text).replace("paged:", ""), brisk(*arguments).stdout)
