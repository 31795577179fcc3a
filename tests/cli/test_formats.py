"""The forms that perf.data takes, made up here and confirmed by perf."""

import os
import random
import subprocess
from pathlib import Path

from support.harness import TestCase, brisk, perf, scenarios
from support.perfdata import (CONTEXT_DEFERRED, CONTEXT_KERNEL, CONTEXT_USER, GUEST_KERNEL,
                              GUEST_USER, KERNEL_START, READ_GROUP_WITH_IDS, SAMPLE_FIELDS, USER,
                              Event, Recording, padded)

BRIEF = ("script", "-F", "comm,pid,tid,time,period,event,ip,dso")
EVERY_FIELD = " ".join(field for field in SAMPLE_FIELDS if field not in ("read", "weight", "aux"))


def small(**options):
    recording = Recording(Event("a", "identifier ip tid time period callchain", id=5, precise=1),
                          Event("b", "identifier ip tid time cpu", id=6, config=1), **options)
    recording.comm(10, "first", time=1000)
    recording.mmap(10, 0x400000, 0x1000, "/no/such/program", time=2000)
    for n in range(50):
        recording.sample(10, 3000 + n * 1000, 0x400000 + n, tid=10 + n % 2, event=n % 2,
                         period=n + 1,
                         cpu=3, chain=(CONTEXT_USER, 0x400000 + n, 0x400800))
    return recording


def lines(*arguments):
    return [" ".join(line.split()) for line in brisk(*arguments).stdout.splitlines()]


class Formats(TestCase):
    def assertLikePerf(self, *arguments):
        text = brisk(*arguments).stdout
        self.assertTrue(text)
        self.assertSameLines(text, perf(*arguments).stdout)
        return text

    def test_both_byte_orders_and_word_sizes_read_alike(self):
        expected = self.assertLikePerf(*BRIEF, "-i", small().write())
        attrs = brisk("evlist", "-v").stdout
        self.assertIn("precise_ip: 1", attrs)
        for long_size in (8, 4):
            small(order=">").write(long_size=long_size)
            self.assertEqual(self.assertLikePerf(*BRIEF), expected)
            self.assertEqual(brisk("evlist", "-v").stdout, attrs)
        self.assertEqual(brisk(*BRIEF, "-i", small(order=">").write_pipe()).stdout, expected)

    def test_every_sample_field_is_found(self):
        fields = ("tid,cpu,period,addr,data_src,weight,ins_lat,retire_lat,iregs,uregs,phys_addr,"
                  "data_page_size,code_page_size")
        texts = set()
        for order in "<>":
            recording = Recording(Event(fields=EVERY_FIELD, registers=0b10000101), order=order)
            recording.sample(7, 1000, 0x1234, cpu=2, period=9, chain=(1, 2), addr=0xabc,
                             data_src=0x268100142, phys_addr=0xdef)
            texts.add(brisk("script", "-F", fields, "-i", recording.write(order)).stdout)
        self.assertEqual(texts, {perf("script", "-F", fields, "-i", "<").stdout})
        self.assertRegex(texts.pop(),
                         r"7 \[002\] +9 +abc .*L1 hit.* 1 +2 +3 ABI:2 +AX:0x1 .* def 4K 2M")

    def test_data_sources_are_spelled_as_perf_does(self):
        rng = random.Random(1)
        recording = Recording(Event(fields="ip tid time data_src"))
        for n in range(500):
            parts = {0: 1 << rng.randrange(5), 5: rng.choice((2, 4)) | 8 << rng.randrange(11),
                     19: 1 << rng.randrange(5), 24: rng.randrange(3),
                     26: rng.choice((1, 2 | 8, 2 | 24, 4 | 32)), 33: rng.choice((1, 2, 3, 13, 15)),
                     37: rng.randrange(2), 38: rng.randrange(3), 40: rng.choice((0, 1, 2, 4, 6))}
            recording.sample(1, 1000 + n, 1, data_src=sum(v << at for at, v in parts.items()))
        arguments = ("script", "-F", "data_src", "-i", recording.write())
        # perf cuts the longest short.
        self.assertEqual(*([line[:95].rstrip() for line in tool(*arguments).stdout.splitlines()]
                           for tool in (brisk, perf)))

    def test_attrs_of_any_size_and_unknown_parts_are_read(self):
        expected = brisk(*BRIEF, "-i", small().write()).stdout
        for size in (64, 72, 144, 200):
            recording = small(attr_size=size)
            recording.features.update({50: b"12345678", 200: b"12345678"})
            recording.sideband(50, bytes(8), 0, 10, 10, 5000)
            recording.add(500, bytes(12))
            for path in (recording.write(), recording.write_pipe("pipe")):
                done = brisk(*BRIEF, "-i", path)
                self.assertEqual(done.stdout, expected)
                self.assertIn("skipped 2 records of unknown types", done.stderr)

    def test_compressed_records_may_be_cut_anywhere(self):
        expected = brisk(*BRIEF, "-i", small().write()).stdout
        for type, piece in ((81, 1001), (83, 1001), (83, 7)):
            recording = small()
            recording.compress(type, piece)
            self.assertEqual(self.assertLikePerf(*BRIEF, "-i", recording.write()), expected)

    def test_a_pipe_is_read_from_standard_input_by_default(self):
        self.assertLikePerf("script", "-F", "tid,time,event", "-G", "-i",
                            small().write_pipe("pipe"))
        expected = brisk(*BRIEF, "-i", small().write("file")).stdout
        with subprocess.Popen(["cat", "pipe"], stdout=subprocess.PIPE) as cat:
            self.assertEqual(brisk(*BRIEF, stdin=cat.stdout).stdout, expected)
        with subprocess.Popen(["cat", small().write()], stdout=subprocess.PIPE) as cat:
            self.assertRefused(BRIEF, "is a pipe", "-o -", stdin=cat.stdout)

    def test_the_files_of_a_directory_are_merged_by_time(self):
        recording = small()
        expected = brisk(*BRIEF, "-i", recording.write()).stdout
        os.mkdir("folder")
        for n in range(3):
            Path(f"folder/data.{n}").write_bytes(b"".join(recording.records[1 + n::3]))
        Path("folder/data.3").touch()
        del recording.records[1:]
        recording.features[24] = recording.words(1)
        recording.write("folder/data")
        self.assertEqual(self.assertLikePerf(*BRIEF, "-i", "folder"), expected)

    def test_a_leaders_sample_stands_for_each_counter_that_grew(self):
        fields = "ip tid time id read"
        recording = Recording(Event("a", fields, id=1, read_format=READ_GROUP_WITH_IDS),
                              Event("b", fields, id=2, read_format=READ_GROUP_WITH_IDS, config=1))
        recording.group()
        for time, counts in ((3000, (25, 7)), (1000, (10, 3)), (2000, (15, 3))):
            recording.sample(1, time, 0x10, counts=counts)
        self.assertLikePerf("script", "-F", "period,event", "-i", recording.write())
        self.assertEqual(lines("script", "-F", "period,event"),
                         ["10 a:", "3 b:", "5 a:", "10 a:", "4 b:"])
        self.assertEqual(lines("report", "-q", "-F", "period,sample,pid")[0], "25 7 3 2 1::1")

    def test_deferred_stacks_are_joined_by_thread_and_cookie(self):
        recording = Recording(Event(fields="ip tid time callchain",
                                    flags="sample_id_all defer_callchain"))
        for pid, time, cookie in ((1, 1000, 7), (2, 2000, 7), (1, 3000, 7), (1, 6000, 8)):
            recording.sample(pid, time, KERNEL_START,
                             chain=(CONTEXT_KERNEL, KERNEL_START, CONTEXT_DEFERRED, cookie))
        recording.deferred(1, 7, (0xa, 0xb), 4000)
        recording.round()
        recording.deferred(2, 7, (0xc,), 5000)
        text = " ".join(brisk("script", "-F", "tid,ip", "-i", recording.write()).stdout.split())
        self.assertEqual(text.replace(f"{KERNEL_START:x}", "k"), "1 k a b 1 k a b 2 k c 1 k")

    def test_guests_are_not_named_from_the_host(self):
        recording = Recording()
        at = recording.kernel(["on_host"])["on_host"]
        recording.mmap(0, KERNEL_START, 0x1000, "[guest.kernel.kallsyms]_text", mode=GUEST_KERNEL)
        recording.mmap(5, 0x400000, 0x1000, "/no/such/hypervisor")
        recording.sample(5, 1000, at, period=3)
        recording.sample(5, 2000, at, period=2, mode=GUEST_KERNEL)
        recording.sample(5, 3000, 0x400010, mode=GUEST_USER)
        self.assertEqual(
            lines("report", "-q", "-F", "dso,sym", "--kallsyms", "kallsyms", "-i",
                  recording.write()),
            [f"[guest.kernel.kallsyms] [g] {at:#x}", "[kernel.kallsyms] [k] on_host",
             "[unknown] [u] 0x0000000000400010", "", ""])

    def test_without_times_the_file_order_holds(self):
        recording = Recording(Event(fields="ip tid", flags=""))
        for name in ("one", "two"):
            recording.comm(1, name)
            recording.mmap(1, 0x1000, 0x1000, f"/{name}")
            recording.sample(1, 0, 0x1008)
        self.assertLikePerf("script", "-F", "comm,ip,dso", "-i", recording.write())
        self.assertEqual(lines("script", "-F", "comm,ip,dso"),
                         ["one 1008 (/one)", "two 1008 (/two)"])


class Processes(TestCase):
    def places(self, recording):
        return lines("script", "-F", "comm,ip,dso", "-i", recording.write())

    def test_a_sample_sees_a_mapping_that_comes_later_in_the_file(self):
        recording = Recording()
        recording.sample(1, 3000, 0x1008)
        recording.round()
        recording.mmap(1, 0x1000, 0x1000, "/old", time=1000)
        recording.mmap(1, 0x1000, 0x1000, "/new", time=2500)
        recording.sample(1, 2000, 0x1010)
        recording.round()
        self.assertEqual(self.places(recording), [":1 1010 (/old)", ":1 1008 (/new)"])

    def test_a_child_has_its_parents_mappings_as_of_the_fork(self):
        recording = Recording()
        recording.comm(1, "parent", time=100)
        recording.mmap(1, 0x1000, 0x3000, "/shared", time=200)
        recording.fork(2, 1, time=300)
        recording.mmap(1, 0x2000, 0x1000, "/later", time=400)
        for pid, address in ((2, 0x2008), (1, 0x2008), (1, 0x3008)):
            recording.sample(pid, 500, address)
        recording.exit(2, 600)
        recording.fork(2, 9, time=700)
        recording.sample(2, 800, 0x2008)
        self.assertEqual(self.places(recording), ["parent 2008 (/shared)", "parent 2008 (/later)",
                                                  "parent 3008 (/shared)", ":2 2008 ([unknown])"])

    def test_processes_that_were_already_running_keep_their_own_mappings(self):
        recording = Recording()
        recording.mmap(1, 0x1000, 0x2000, "/parent")
        recording.fork(2, 1, made_up=True)
        recording.mmap(2, 0x1000, 0x1000, "/child")
        for pid, address in ((1, 0x1008), (2, 0x1008), (2, 0x2008)):
            recording.sample(pid, 500, address)
        self.assertEqual(self.places(recording),
                         [":1 1008 (/parent)", ":2 1008 (/child)", ":2 2008 ([unknown])"])

    def test_a_build_id_record_refutes_a_file_whether_it_comes_early_or_late(self):
        for samples_before in (0, 9000):
            recording = Recording()
            recording.features[3] = recording.string(os.uname().nodename)
            recording.mmap(1, 0x400000, 0x10000, str(scenarios()), time=1000)
            for n in range(20000):
                if n == samples_before:
                    recording.add(67, recording.pack("i", -1) + b"\x11" * 24
                                  + padded(str(scenarios())), misc=USER)
                recording.sample(1, 2000 + n, 0x401000 + n % 0x500)
                if n % 1000 == 999:
                    recording.round()
            recording.write_pipe()
            one, many = (brisk("script", "-F", "ip,sym", "--jobs", jobs) for jobs in (1, 8))
            self.assertSameLines(many.stdout, one.stdout)
            self.assertEqual(" main\n" in one.stdout, samples_before > 0)
            self.assertEqual({line.split()[1] for line in one.stdout.splitlines()[samples_before:]},
                             {"[unknown]"})
            self.assertEqual(brisk("buildid-list").stdout, f"{'11' * 20} {scenarios()}\n")

    def test_no_control_character_reaches_the_output(self):
        recording = Recording(Event("e\033"))
        recording.comm(1, "a\nb\033[2J")
        recording.mmap(1, 0x1000, 0x1000, "/x\ry")
        recording.sample(1, 500, 0x1008)
        recording.write()
        for arguments in (("script", "--show-mmap-events", "--show-task-events", "--header"),
                          ("report", "-s", "comm,pid,dso"), ("report", "-D"), ("evlist", "-v")):
            done = brisk(*arguments)
            self.assertNotRegex(done.stdout + done.stderr, "[\033\r]|a\nb")
        self.assertEqual(lines("script", "-F", "comm,ip,dso"), ["a?b?[2J 1008 (/x?y)"])
