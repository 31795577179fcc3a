"""Runs brisk in a terminal of tmux's, types at it, and reads the screen."""

import contextlib
import os
import re
import shlex
import signal
import time
from pathlib import Path

from support.harness import BRISK, TestCase, run, tool

PATIENCE = 60
# brisk is a job of an interactive shell, as it is for a user.
SHELL = "env PS1='$ ' HISTFILE= bash --norc --noprofile -i"


class TmuxCase(TestCase):
    """Each test has a server of its own, with its socket in the test's folder."""

    def tmux(self, *arguments, **options):
        environment = {name: value for name, value in os.environ.items()
                       if not re.search("TMUX|NO_COLOR|PAGER|^LINES$|^COLUMNS$", name)}
        return run(tool("tmux"), "-u", "-f", "/dev/null", "-S", self.folder / "tmux", *arguments,
                   env={**environment, "LC_ALL": "C.UTF-8", "SHELL": "/bin/sh"}, **options).stdout

    def start(self, *arguments, size=(80, 24), before="", until=r"\? keys"):
        """`before` is shell text to put ahead of the command."""
        if not (self.folder / "tmux").exists():
            self.tmux("set", "-g", "default-terminal", "screen-256color", ";", "set", "-g",
                      "status", "off", ";", "new", "-d", "-x", size[0], "-y", size[1], SHELL)
            self.addCleanup(self.close, int(self.tmux("display", "-p", "#{pane_pid}")))
        words = shlex.join([BRISK, *map(str, arguments)])
        Path("command").write_text(f"clear; stty -g >modes\necho $$ >pid\n{before} exec {words}\n")
        Path("pid").unlink(missing_ok=True)
        self.wait(r"(?m)^\$\s*\Z")
        return self.press("bash command", "Enter", until=until)

    def close(self, shell):
        """Kills all that runs in the terminal: a hang-up can leave LeakSanitizer spinning."""
        for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):
            with contextlib.suppress(ProcessLookupError):
                if os.getsid(pid) == shell:
                    os.kill(pid, signal.SIGKILL)
        self.tmux("kill-server", status=None)

    def pid(self):
        return int(Path("pid").read_text())

    def screen(self, colours=False):
        return self.tmux("capture-pane", "-p", *["-e"] * colours)

    def modes(self):
        """Three flags: the alternate screen, the cursor, and the arrow keys' mode."""
        return self.tmux("display", "-p", "#{alternate_on} #{cursor_flag} #{keypad_cursor_flag}")

    def wait_for(self, look, until=None, without=None):
        """Returns the first result of look() that matches the one pattern, and not the other."""
        deadline = time.monotonic() + PATIENCE
        while True:
            text = look()
            if re.search(until or "", text) and not (without and re.search(without, text)):
                return text
            if time.monotonic() > deadline:
                self.fail(f"waited for {until!r} without {without!r}, at:\n{text}")
            time.sleep(0.005)

    def wait(self, until=None, without=None):
        return self.wait_for(self.screen, until, without)

    def press(self, *keys, **wanted):
        self.tmux("send-keys", *keys)
        return self.wait(**wanted)

    def resize(self, columns, lines, **wanted):
        self.tmux("resize-window", "-x", columns, "-y", lines)
        return self.wait(**wanted)

    def assertSelected(self, pattern):
        """The selection is the text in reverse video."""
        self.wait_for(lambda: self.screen(colours=True),
                      rf"\033\[(?:\d+;)*7m(?:\033\[[\d;]*m)*[^\033\n]*{pattern}")

    def assertEnded(self, status=0):
        """The shell is back, on a terminal that is as it was."""
        self.wait(r"(?m)^\$\s*\Z", without=r"\? keys")
        screen = self.press("echo status=$? modes=$(stty -g | cmp - modes).", "Enter",
                            until=r"modes\)\.\nstatus=.*\n\$\s*\Z")
        self.assertRegex(screen, rf"\nstatus={status} modes=\.\n\$\s*\Z")
        self.press("clear", "Enter", until=r"\A\$\s*\Z")
        self.assertEqual(self.modes(), "0 1 0\n")
        return screen
