"""Recordings that are cut, unfinished or wrong."""

import os
import random
import subprocess
from pathlib import Path

from cli.test_formats import small
from fuzz import damaged_copies
from support.harness import SANITIZED, TestCase, brisk, corpus
from support.perfdata import Event, Recording


class Damage(TestCase):
    def setUp(self):
        super().setUp()
        self.whole = brisk("script", "-F", "time", "-i", small().write()).stdout.splitlines()

    def times(self, notice):
        done = brisk("script", "-F", "time")
        self.assertIn(notice, done.stderr)
        return done.stdout.splitlines()

    def test_a_cut_gives_exactly_the_whole_records(self):
        recording = small()
        for write in (recording.write, recording.write_pipe):
            data = Path(write()).read_bytes()
            last = data.index(recording.records[2 + 30])
            Path("perf.data").write_bytes(data[:last + 12])
            self.assertEqual(self.times("cut short"), self.whole[:30])

    def test_a_cut_in_the_features_costs_no_sample(self):
        os.truncate("perf.data", os.path.getsize("perf.data") - 20)
        self.assertEqual(self.times("1 of the header's sections"), self.whole)

    def test_an_unfinished_file_is_read_even_if_compressed_or_ending_in_zeros(self):
        recording = small()
        recording.compress(83, 500)
        with open(recording.write(finished=False), "ab") as file:
            file.write(bytes(4096))
        self.assertEqual(self.times("never finished"), self.whole)

    def test_a_bad_record_is_located_and_what_precedes_it_is_used(self):
        recording = small()
        recording.records[2 + 20] = bad = recording.pack("IHH", 9, 0, 4)
        offset = Path(recording.write()).read_bytes().index(bad)
        done = brisk("script", "-F", "time", status=1)
        self.assertEqual(done.stdout.splitlines(), self.whole[:20])
        self.assertIn(f"perf.data: at offset {offset:#x}: a record claims 4 bytes", done.stderr)
        self.assertIn("Samples: 10 ", brisk("report", status=1).stdout)

    def test_a_sample_whose_stack_outruns_it_costs_only_itself(self):
        recording = small()
        sample = recording.records[2]
        recording.records[2] = sample[:48] + recording.words(2**61) + sample[56:]
        done = brisk("script", "-F", "time", "-i", recording.write(), status=1)
        self.assertEqual(done.stdout.splitlines(), self.whole[1:])
        self.assertIn("a SAMPLE record of 80 bytes is too short", done.stderr)

    def test_what_is_no_recording_is_named(self):
        for contents, message in ((b"", "is empty"),
                                  (b"hello, world, hello", "not a perf.data file"),
                                  (b"\x1f\x8b\x08" + bytes(30), "gzip"),
                                  (b"PERFILE2\x68" + bytes(20), "ends inside its header")):
            Path("perf.data").write_bytes(contents)
            self.assertRefused(["report"], "perf.data", message)
        self.assertRefused(["report", "-i", "absent"], "absent", "No such file")
        self.assertRefused(["report", "-i", Recording().write(finished=False)], "has no samples")

    def test_lost_samples_are_counted(self):
        recording = small()
        recording.lost(50, 9000)
        done = brisk("report", "-i", recording.write())
        self.assertIn("# Total Lost Samples: 50\n", done.stdout)
        self.assertIn("50 samples (50.0%) were lost", done.stderr)
        self.assertIn("PERF_RECORD_LOST lost 50\n", brisk("script", "--show-lost-events").stdout)

    def test_a_tracepoint_format_that_crashes_the_library_costs_only_its_fields(self):
        def with_expression(expression):
            text = ("name: tick\nID: 7\nformat:\n"
                    "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n"
                    "\tfield:int zero;\toffset:8;\tsize:4;\tsigned:1;\n\n"
                    f'print fmt: "is %d", {expression}\n').encode()
            recording = Recording(Event("clock:tick", "ip tid time raw", type=2, config=7))
            recording.features[1] = (
                b"\027\010\104tracing0.6\0\0\x08" + recording.pack("I", 4096)
                + b"header_page\0" + bytes(8) + b"header_event\0" + bytes(8)
                + recording.pack("II", 0, 1) + b"clock\0" + recording.pack("IQ", 1, len(text))
                + text + recording.pack("II", 0, 6) + b'0x1 :"')
            recording.sample(5, 1000, 1, raw=7)
            # What the library had allocated when it crashed is lost.
            return brisk("script", "-F", "tid,trace", "-i", recording.write(),
                         env={**os.environ, "ASAN_OPTIONS": "detect_leaks=0"}).stdout.split()

        self.assertEqual(with_expression("REC->zero + 3"), ["5", "is", "3"])
        for expression in ("1 / 0", "1 / REC->zero", "(" * 30000):
            self.assertEqual(with_expression(expression)[0], "5")

    def test_more_than_memory_should_hold_waits_in_a_file(self):
        recording = Recording()
        recording.sample(1, 2000, 1)
        filler = recording.pack("IHH", 500, 0, 0x8000) + bytes(0x8000 - 8)
        recording.records += [filler] * 4500
        recording.sample(1, 1000, 2)
        recording.write_pipe("pipe")
        for folder, status in ((self.folder, 0), ("absent", 1)):
            with subprocess.Popen(["cat", "pipe"], stdout=subprocess.PIPE) as cat:
                done = brisk("script", "-F", "ip", stdin=cat.stdout, status=status,
                             env={**os.environ, "TMPDIR": str(folder)})
            if status:
                self.assertIn("TMPDIR", done.stderr)
            else:
                self.assertEqual(done.stdout.split(), ["2", "1"])

    def test_random_damage_gives_a_result_or_a_message(self):
        rng = random.Random(2)
        compressed = small()
        compressed.compress(81, 700)
        originals = [Path(write()).read_bytes()
                     for write in (small().write, small(order=">").write_pipe, compressed.write)]
        commands = (("report", "--header", "-I"), ("script", "--show-mmap-events"),
                    ("report", "-D"))
        for round in range(60 if SANITIZED else 150):
            data = bytearray(rng.choice(originals))
            for _ in range(rng.randint(1, 4)):
                at = rng.randrange(rng.choice((400, len(data))))
                value = rng.choice((b"\0", b"\xff", b"\xff" * 8, rng.randbytes(2)))
                data[at:at + len(value)] = value
            Path("perf.data").write_bytes(data)
            done = brisk(*rng.choice(commands), status=None, timeout=20)
            self.assertIn(done.returncode, (0, 1), f"round {round}: {done.stderr}")
            if done.returncode:
                self.assertRegex(done.stderr, "brisk: .*perf.data")

    def test_so_do_damaged_copies_of_other_machines_recordings(self):
        paths = damaged_copies.small_recordings(corpus())
        self.assertGreater(len(paths), 30)
        for what, done in damaged_copies.outcomes(paths, 2, random.Random(3)):
            self.assertTrue(damaged_copies.is_sound(done), f"{what}: {done.stderr}")
