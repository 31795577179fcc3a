"""`brisk record` when things go wrong: it is killed, the disk fills, the output is a link."""

import os
import pty
import random
import re
import resource
import shutil
import signal
import stat
import struct
import time
from pathlib import Path

from support import recorder
from support.harness import BRISK, brisk, run, tool
from support.recorder import (NOBODY, count_samples, cpu_seconds, known_counts, private_mounts,
                              read, readers, record, samples_written, spin, wait_until)

COMPRESSIONS = ([], ["-z"])


def has_features():
    return any(struct.unpack_from("4Q", Path("perf.data").read_bytes(), 72))


class Crashes(recorder.TestCase):
    def agreed_samples(self):
        """All readers must find the same samples, and at most miss the header's features."""
        counts = set()
        for name, reader in readers().items():
            done = run(*reader, "script", "-F", "tid")
            if has_features() and done.stdout:
                self.assertEqual(done.stderr, "", name)
            counts.add(len(done.stdout.split()))
        self.assertEqual(len(counts), 1, counts)
        return counts.pop()

    def spinner(self):
        return self.start(*spin(120000)).pid

    def test_two_seconds_at_1_khz_survive_sigkill(self):
        target = self.spinner()
        running = [self.start_recorder("-F", 1000, "-p", target, "-o", index, *compression)
                   for index, compression in enumerate(COMPRESSIONS)]
        before = cpu_seconds(target)
        wait_until(lambda: cpu_seconds(target) >= before + 2, "it has run for 2 s")
        for process in running:
            process.kill()
        for index, process in enumerate(running):
            process.wait()
            os.rename(str(index), "perf.data")
            self.assertGreaterEqual(self.agreed_samples(), 1400)

    def test_the_file_is_whole_between_any_two_writes(self):
        """The header takes one write and each flush four. This kills at each of the first few."""
        target = self.spinner()
        for compression in COMPRESSIONS:
            states = []
            for writes in (2, 3, 4, 5, 14, 15, 16, 17):
                run(tool("strace"), "-o", "/dev/null", "-e", "trace=pwrite64", "-e",
                    f"inject=pwrite64:signal=KILL:when={writes}", BRISK, "record",
                    "--no-buffering", *compression, "-p", target, status=-signal.SIGKILL)
                states.append((has_features(), self.agreed_samples()))
            self.assertEqual({features for features, _ in states}, {False, True})
            self.assertTrue(any(samples for features, samples in states if not features))

    def test_the_file_is_whole_after_a_kill_at_any_moment(self):
        moments = random.Random(1)
        target = self.spinner()
        total = 0
        for attempt in range(12):
            running = self.start_recorder("-g", "--no-buffering", "-p", target,
                                          *COMPRESSIONS[attempt % 2])
            time.sleep(moments.uniform(0, 0.05))
            running.kill()
            running.wait()
            total += self.agreed_samples()
        self.assertGreater(total, 0)

    def test_a_cut_file_gives_most_of_its_samples(self):
        written = samples_written(record("-g", *spin(300)).stderr)
        os.truncate("perf.data", os.path.getsize("perf.data") * 3 // 4)
        self.assertGreater(count_samples("brisk"), written / 2)

    def test_a_full_disk_holds_all_the_samples_that_fit(self):
        os.mkdir("small")
        for compression, at_least in (([], 250), (["-z"], 500)):
            done = run(*private_mounts("mount -t tmpfs -o size=16k none small"), "sh", "-c",
                       '"$@"; status=$?; cp small/out perf.data; exit $status', "sh",
                       BRISK, "record", "-o", "small/out", *compression, *spin(120000), status=1)
            self.assertRegex(done.stderr, "No space left.*\n.*small/out is readable")
            self.assertGreater(self.agreed_samples(), at_least)

    def test_so_does_a_file_whose_size_is_limited(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (16001, 16001))

        for compression, at_least in (([], 250), (["-z"], 500)):
            done = record(*compression, *spin(120000), preexec_fn=limit, status=1)
            self.assertIn("File too large", done.stderr)
            self.assertGreater(self.agreed_samples(), at_least)

    def test_lost_samples_are_counted(self):
        """The workload stops the recorder, and then overfills its buffer."""
        faults = 20000
        # The kernel tells of an overflow with the next sample for which it has room.
        script = (f"kill -STOP $PPID; {known_counts()} faults {faults}; kill -CONT $PPID; "
                  "sleep 0.2; sleep 0.2; sleep 0")
        said = record("-e", "page-faults:u", "-c", 1, "-m", 1, "sh", "-c", script).stderr
        lost = int(re.search(r"lost (\d+) samples.*-m", said)[1])
        self.assertAlmostEqual(lost + samples_written(said), faults + 400, delta=400)
        self.assertIn(f"Total Lost Samples: {lost}\n", read("perf", "report", "--stdio"))

    def test_a_reader_that_goes_away_ends_the_recording(self):
        running = self.start(BRISK, "record", "-o", "-", *spin(120000))
        running.stdout.close()
        self.assertEqual(running.wait(60), 1)
        self.assertIn("cannot write standard output", running.stderr.read())


class Output(recorder.TestCase):
    def test_the_file_is_private_and_the_last_one_is_kept(self):
        Path("perf.data").write_text("earlier")
        record("true", umask=0)
        self.assertEqual(stat.S_IMODE(os.stat("perf.data").st_mode), 0o600)
        self.assertEqual(Path("perf.data.old").read_text(), "earlier")

    def test_a_command_that_cannot_run_costs_neither_earlier_file(self):
        files = {"perf.data": "earlier", "perf.data.old": "earliest"}
        for name, text in files.items():
            Path(name).write_text(text)
        brisk("record", "./absent", status=1)
        self.assertEqual({name: Path(name).read_text() for name in os.listdir()}, files)
        record("true")
        self.assertCountEqual(os.listdir(), files)
        self.assertEqual(Path("perf.data.old").read_text(), "earlier")

    def test_a_cut_file_still_names_the_kernel(self):
        record("-e", "page-faults", "-c", 1, "true")
        os.truncate("perf.data", os.path.getsize("perf.data") - 600)
        done = brisk("script", "-F", "ip,sym,dso")
        self.assertIn("cut short", done.stderr)
        self.assertRegex(done.stdout, r" \w+ \(\[kernel.kallsyms\]\)")

    def test_an_empty_file_of_ones_own_is_filled(self):
        with open("perf.data", "w+b") as held:
            record("true")
            self.assertEqual(held.read(8), b"PERFILE2")
        self.assertEqual(stat.S_IMODE(os.stat("perf.data").st_mode), 0o600)
        self.assertEqual(os.listdir(), ["perf.data"])

    def test_nothing_is_written_through_a_link_or_into_anothers_file(self):
        def give_away(victim, path):
            os.rename(victim, path)
            os.chown(path, NOBODY, NOBODY)

        for plant in (os.symlink, os.link, give_away):
            with open("victim", "w+b") as victim:
                plant("victim", "perf.data")
                record("true")
                self.assertEqual(victim.read(), b"")
            self.assertTrue(stat.S_ISREG(os.lstat("perf.data").st_mode))
            os.unlink("perf.data")
        os.symlink("absent", "perf.data")
        record("true")
        self.assertFalse(os.path.exists("absent"))

    def test_a_command_that_cannot_run_costs_no_recording(self):
        Path("perf.data").write_text("earlier")
        shutil.copy(known_counts(), "nearby")
        Path("script").write_bytes(b"#!/bin/sh\r\n")
        Path("script").chmod(0o755)
        self.assertRefused(["record", "nearby"], "cannot run nearby", "'./nearby'")
        self.assertRefused(["record", "./script"], "carriage return")
        self.assertRefused(["record", "./perf.data"], "Permission denied")
        self.assertEqual(Path("perf.data").read_text(), "earlier")

    def test_devices_and_fifos_are_written_to_and_left_in_place(self):
        os.mkdir("dev")
        run(*private_mounts("mount -t tmpfs none dev; mknod dev/null c 1 3"), "sh", "-ec",
            f"{BRISK} record -o dev/null true; test -c dev/null")
        os.mkfifo("fifo")
        running = self.start(BRISK, "record", "-o", "fifo", *spin(20))
        Path("perf.data").write_bytes(Path("fifo").read_bytes())
        self.assertEqual(count_samples("perf"), samples_written(self.finish(running)))

    def test_the_wait_for_a_fifos_reader_can_be_interrupted(self):
        os.mkfifo("fifo")
        running = self.start(BRISK, "record", "-v", "-o", "fifo", "touch", "ran")
        running.stderr.readline()
        running.terminate()
        running.communicate(timeout=60)
        self.assertEqual(os.listdir(), ["fifo"])

    def test_a_terminal_is_refused(self):
        ours, terminal = pty.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, terminal)
        self.assertRefused(["record", "-o", "-", "true"], "terminal", stdout=terminal)
