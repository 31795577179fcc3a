"""Arm SPE packets and the samples made of them, against perf and against known answers."""

import random
import re
import subprocess
from pathlib import Path

from support import spe
from support.harness import TestCase, brisk, corpus, perf
from support.perfdata import Event
from support.reports import tables
from support.spe import LOAD, STORE, Recording, operation, packet

MIDRS = (spe.NEOVERSE_N1, spe.NEOVERSE_V2, spe.AMPERE_ONE, spe.HISILICON, spe.OTHER_CPU)
MEMORY_FIELDS = "event,time,ip,addr,weight,data_src"
SNOOPED = 1 << 23
# Classes and payloads on which perf is right. The others have tests of their own.
KINDS = ([(0, payload) for payload in range(256) if payload < 8 or payload & 0x09 == 0x08]
         + [(1, payload) for payload in range(256)]
         + [(2, payload) for payload in (0, 1, 4, 24)] * 20)


def packet_lines(dump):
    starts = r"\.  [0-9a-f]{8}: |\. \.\.\. ARM| {2,4}[A-Z].{16,18}:"
    return "\n".join(re.findall(rf"(?m)^(?:{starts}).*", dump))


def random_operation(rng, ticks, context=None):
    def maybe(bits):
        return rng.choice((None, rng.getrandbits(bits), rng.getrandbits(bits)))

    kernel, kind = rng.choice((0, 0, spe.KERNEL_START)), rng.choice(KINDS)
    source = 8 if kind[0] == 1 and kind[1] & 1 else rng.randrange(20)
    return operation(kernel + 0x400000 + 4 * rng.getrandbits(6), kind, ticks=ticks,
                     events=rng.getrandbits(rng.choice((4, 12, 26, 64))) & rng.getrandbits(64),
                     latency=maybe(16), issue=maybe(8), translation=maybe(8), address=maybe(64),
                     physical=maybe(48) if kind[0] == 1 else None,
                     source=source, target=maybe(40),
                     previous=maybe(40), context=context, size=rng.choice((0, 0, 64, 96)))


def busy(seed, count, *, contexts=False, **options):
    """Threads of two processes take turns on the CPUs, whose buffers come late and out of step."""
    rng = random.Random(seed)
    recording = Recording(MIDRS, physical=True, **options)
    threads = [(100, 100), (100, 101), (200, 200), (200, 203)]
    for pid, tid in threads:
        recording.comm(pid, f"thread-{tid}", 1, tid)
        recording.mmap(pid, 0x400000, 0x1000, f"/nowhere/program-{pid}", 2)
    running, buffers = [(0, 0)] * len(MIDRS), [b""] * len(MIDRS)
    for step in range(count):
        cpu, ticks = rng.randrange(len(MIDRS)), 1000 * (step + 1)
        if running[cpu] == (0, 0) or rng.random() < 0.1:
            old, running[cpu] = running[cpu], rng.choice(threads)
            recording.switch(cpu, ticks - 500, old, running[cpu])
        buffers[cpu] += random_operation(rng, ticks, running[cpu][1] if contexts else None)
        if rng.random() < 0.01:
            recording.trace(buffers[cpu], cpu=cpu)
            buffers[cpu] = b""
        if rng.random() < 0.02:
            recording.round()
    for cpu, data in enumerate(buffers):
        recording.trace(data, cpu=cpu)
    return recording


def single(*records, **options):
    recording = Recording(**options)
    recording.comm(7, "seven", 1)
    recording.switch(0, 2, (0, 0), (7, 7))
    recording.trace(b"".join(records), cpu=0)
    return recording.write()


def words(*arguments):
    return [line.split() for line in brisk("script", *arguments).stdout.splitlines()]


class Packets(TestCase):
    def assertDumpsAsPerf(self, path, command="report"):
        theirs = packet_lines(perf(command, "-D", "-i", path, status=None).stdout)
        self.assertIn("ARM SPE data", theirs)
        self.assertSameLines(packet_lines(brisk(command, "-D", "-i", path).stdout), theirs)

    def test_every_payload_of_every_class(self):
        meaningless = [payload for payload in range(256) if payload >= 8 and payload & 0x09 != 0x08]
        self.assertDumpsAsPerf(single(*(
            operation(0x1000, (kind, payload), ticks=10) for kind in range(4)
            for payload in range(256) if kind or payload not in meaningless)))
        # Here perf prints the text of the packet before once more.
        single(*(packet(0x48, payload, 1) for payload in meaningless))
        self.assertEqual(re.findall(r"OP-TYPE 0x(\w+) \(0\)", brisk("report", "-D").stdout),
                         [f"{payload:x}" for payload in meaningless])

    def test_real_packets(self):
        paths = sorted((corpus() / "spe").glob("*.data"))
        self.assertTrue(paths)
        for path in paths:
            with self.subTest(path.name):
                self.assertDumpsAsPerf(path, "script")
                # perf splits a record at a bad byte into one without a time and one without an ip.
                # Without a data source packet, perf makes up that there was no snoop.
                fields = ("script", "-F", "tid,cpu,event,time,ip,data_src", "--ns", "-i", path)
                theirs = re.sub(r"(?m)^(.* 0\.0+:.*|.* 0)\n", "", perf(*fields).stdout)
                self.assertSameLines(*(re.sub(r"\w+ \|OP|SNP \w+/?A?| +", "", text)
                                       for text in (brisk(*fields).stdout, theirs)))

    def test_random_records(self):
        self.assertDumpsAsPerf(busy(1, 2000).write())
        self.assertDumpsAsPerf(busy(2, 100, version=1).write())

    def test_random_bytes(self):
        """Every header, extended ones, alignment, and packets that the buffer's end cuts short."""
        rng = random.Random(3)
        alphabet = [byte for byte in range(256) if byte not in (0x23, 0x48)]
        alphabet += [0, 0x20, 0x21, 0x22, 0x98, 0xb2, 0xb5] * 15
        recording = Recording()
        for _ in range(200):
            recording.trace(bytes(rng.choices(alphabet, k=104)), cpu=0)
        self.assertDumpsAsPerf(recording.write())

    def test_alignment_counts_from_the_start_of_the_buffer(self):
        single(b"\x01\x01\x01\x23\x00" + b"\xff" * 11 + b"\x01" * 8)
        self.assertRegex(brisk("report", "-D").stdout, r"00000003: .* ff +PAD\n\.  00000010: ")


class Samples(TestCase):
    def assertAsPerf(self, *arguments):
        theirs = perf("script", *arguments).stdout
        self.assertTrue(theirs)
        self.assertSameLines(brisk("script", *arguments).stdout, theirs)

    def test_memory_fields_of_random_records(self):
        busy(4, 3000).write()
        self.assertAsPerf("-F", MEMORY_FIELDS + ",phys_addr", "--ns")
        busy(5, 500, event_filter=SNOOPED).write()
        self.assertAsPerf("-F", MEMORY_FIELDS, "--itrace=i1i")
        busy(6, 300, version=1).write()
        self.assertAsPerf("-F", MEMORY_FIELDS, "--itrace=i1i")

    def test_threads_come_from_switches_or_contexts(self):
        for options in ({}, {"contexts": True}, {"order": ">"}):
            busy(7, 500, **options).write()
            self.assertAsPerf("-F", "+pid", "--ns")

    def test_report_agrees_with_perf(self):
        busy(8, 2000).write()
        for flags in ("-s comm,cpu,dso", "-s pid,dso --itrace=i3ifb --show-total-period",
                      "-s dso -C 1,3 --time 0.0005,0.0015", "-s time,comm --time-quantum 500us"):
            report = ("report", "--stdio", "--no-children", "-n", "-t", "|", *flags.split())
            self.assertEqual(tables(brisk(*report).stdout), tables(perf(*report).stdout))

    def test_blocks_of_operations_count_as_their_samples_do(self):
        """Sorting by time, even if it is all one, takes the operations sample by sample."""
        busy(13, 2000).write()
        for flags in ([], ["-c", "thread-101"], ["--pid", 200, "--percentage", "relative"]):
            report = ("report", "-n", "-t", "|", *flags, "-s")
            by_sample = tables(brisk(*report, "tid,sym,time").stdout)
            self.assertEqual(tables(brisk(*report, "tid,sym").stdout),
                             [(*totals, [row[:-1] for row in rows]) for *totals, rows in by_sample])

    def test_diff_compares_each_event_with_its_like(self):
        single(operation(0x1000, ticks=10, events=spe.L1_ACCESS),
               operation(0x2000, spe.JUMP, ticks=11))
        output = brisk("diff", "perf.data", "perf.data").stdout
        self.assertEqual(re.findall(r"Event '(.*)'", output),
                         ["l1d-access", "branch", "memory", "instructions"])

    def test_letters_and_periods(self):
        busy(9, 600).write()
        for letters in ("i1if", "i1imt", "aMi1i", "bi7i"):
            self.assertAsPerf(f"--itrace={letters}", "--ns")
        self.assertEqual({tuple(line) for line in words("--itrace=tM", "-F", "period,event")},
                         {("1", "tlb-miss:"), ("1", "tlb-access:"), ("1", "memory:")})
        self.assertEqual(len(words("--itrace=i")), 600)
        self.assertEqual(words("--no-itrace"), [])
        for letters, cause in (("i100us", "not time"), ("i100", "not time"), ("g", "'g' means"),
                               ("l", "no event"), ("bl0", "no branch"), ("i" + "9" * 30, "999")):
            self.assertRefused(["script", f"--itrace={letters}"], "--itrace", cause)

    def test_flags_and_entries_of_branches(self):
        single(*(operation(0x1000, kind, ticks=10, events=events, latency=3, target=0x2000,
                           previous=previous)
                 for kind in (spe.JUMP, spe.CONDITIONAL, spe.CALL, spe.RETURN, (2, 10), (2, 24),
                              LOAD)
                 for events in (0, spe.NOT_TAKEN, spe.MISPREDICTED, 0xc0)
                 for previous in (None, 0x500)))
        self.assertAsPerf("--itrace=bl", "-F", "pid,brstack")
        self.assertAsPerf("--itrace=i1il", "-F", "flags,addr,ip,brstack")

    def test_only_a_return_is_called_one(self):
        single(*(operation(0x10 * n, kind, ticks=10, events=n // 4 << 16) for n, kind in
                 enumerate((spe.INDIRECT, spe.CALL, spe.RETURN, (2, 26)), 1)))
        self.assertEqual(words("--itrace=b", "-F", "flags"),
                         [["jmp"], ["call"], ["return"], ["jmp", "(x)"]])
        self.assertEqual(words("--itrace=c", "-F", "ip"), [["20"]])
        self.assertEqual(words("--itrace=rl", "-F", "brstack"), [["0x30/0x0/P/-/-/0/RET/-"]])

    def test_clock(self):
        for clock in ((23, 335544320, 10**12), (31, 2**31 + 12345, 2**64 - 10**9),
                      (4, 100, 5, 2**45 + 77, 2**40 - 1)):
            single(*(operation(0x1000, ticks=ticks) for ticks in (2**39, 2**39 + 1, 2**40 - 1)),
                   clock=clock)
            self.assertAsPerf("-F", "time", "--ns")

    def test_buffers_of_threads_have_no_times(self):
        recording = Recording(per_cpu=False)
        recording.comm(10, "worker", tid=11)
        recording.trace(operation(0x1004, context=99) + operation(0x1008), tid=11)
        recording.mmap(10, 0x1000, 0x1000, "/nowhere/drained-later")
        recording.round()
        recording.trace(operation(0x100c), tid=11)
        recording.write()
        arguments = ("script", "--itrace=i1i", "-F", "comm,pid,tid,ip,dso")
        ours = brisk(*arguments).stdout.splitlines()
        self.assertEqual([line.split() for line in ours],
                         [["worker", "10/11", ip, "(/nowhere/drained-later)"]
                          for ip in ("1004", "1008", "100c")])
        self.assertEqual(ours, perf(*arguments).stdout.splitlines()[1:])

    def test_a_recording_of_some_processes_has_only_their_own_switches(self):
        recording = Recording()
        for time, thread in ((10, (5, 6)), (30, (8, 8))):
            recording.switch_own(0, time, thread)
            recording.switch_own(0, time + 15, thread, out=True)
        recording.trace(b"".join(operation(0x1000, spe.OTHER, ticks=n) for n in (5, 10, 29, 30)),
                        cpu=0)
        recording.write()
        self.assertEqual(words("-F", "pid,tid"), [["-1/-1"], ["5/6"], ["5/6"], ["8/8"]])
        self.assertIn("threads of 1 of 4 SPE operations are unknown", brisk("report").stderr)

    def test_a_context_is_of_the_process_that_had_the_tid_then(self):
        recording = Recording()
        recording.fork(10, 10, 1, tid=50)
        recording.fork(20, 20, 100, tid=50)
        recording.trace(operation(0x1000, spe.OTHER, ticks=99, context=50)
                        + operation(0x1000, spe.OTHER, ticks=101), cpu=0)
        recording.write()
        self.assertEqual(words("-F", "pid,tid"), [["10/50"], ["20/50"]])

    def test_in_a_container_the_contexts_are_the_hosts(self):
        for has_switches, expected in ((True, ["seven", "7/7"]), (False, [":4321", "-1/4321"])):
            recording = Recording()
            recording.comm(7, "seven", 1)
            recording.on_cpu(12, recording.pack("ii", 7, 7), 0, 7, 7, 2, 0)  # ITRACE_START
            if has_switches:
                recording.switch_own(0, 3, (7, 7))
            recording.trace(operation(0x1000, spe.OTHER, ticks=10, context=4321), cpu=0)
            recording.write()
            self.assertEqual(words("-F", "comm,pid,tid"), [expected])

    def test_a_missing_data_source_is_not_taken_for_the_first_cache(self):
        single(operation(0x1000, LOAD, ticks=10, events=spe.L1_REFILL | spe.LLC_ACCESS),
               operation(0x1004, (0, 4), ticks=11), operation(0x1008, spe.CALL, ticks=12))
        self.assertEqual(re.findall(r"OP (.*)\|LVL (.*)\|SNP",
                                    brisk("script", "--itrace=M", "-F", "data_src").stdout),
                         [("LOAD", "L3 hit"), ("N/A", "N/A")])

    def test_other_events_are_merged_in_by_time(self):
        clock = Event("clock", "identifier ip tid time cpu period", id=3)
        recording = Recording(more_events=[clock])
        recording.sample(7, 20, 0x2000, event=2)
        recording.round()
        recording.round()
        recording.sample(7, 40, 0x4000, event=2)
        recording.trace(b"".join(operation(0x100 * n, spe.OTHER, ticks=n) for n in (10, 30, 50)),
                        cpu=0)
        recording.write()
        self.assertEqual([int(ip, 16) for ip, in words("-F", "ip")],
                         [0xa00, 0x2000, 0x1e00, 0x4000, 0x3200])

    def test_made_up_events_are_not_among_the_recorded(self):
        single(operation(0x1000, ticks=10))
        self.assertEqual(brisk("evlist").stdout, "arm_spe_0//\ndummy:u\n")
        self.assertEqual(brisk("report", "--header-only").stdout.count("# event :"), 2)
        self.assertNotIn("SAMPLE", brisk("report", "--stats").stdout)

    def test_why_there_are_none(self):
        single(operation(0x1000, spe.JUMP, ticks=10))
        self.assertRefused(["report", "--no-itrace"], "--no-itrace leaves out")
        self.assertRefused(["mem", "report"], "counts for --itrace=M")
        self.assertRefused(["spe", "--itrace=i5i"], "counts for --itrace=i5i")
        self.assertIn("counts for --itrace=a", brisk("script", "--itrace=a").stderr)
        single()
        self.assertRefused(["report"], "holds no operations", "shorter period")

    def test_shares_of_the_time(self):
        single(*(operation(ticks, spe.OTHER, ticks=ticks) for ticks in range(1000, 2001, 100)))
        self.assertEqual([int(ip, 16) for ip, in words("--time", "75%-100%", "-F", "ip")],
                         [1800, 1900, 2000])


class Containers(TestCase):
    def test_files_pipes_directories_and_threads_give_the_same(self):
        recording = busy(10, 4000)
        # One buffer is larger than any window through which it is read.
        recording.trace(b"".join(operation(0x400000 + 4 * (n % 7), STORE, ticks=10**7 + n)
                                 for n in range(15000)), cpu=0)
        recording.write()
        recording.write_pipe("pipe.data")
        Path("folder").mkdir()
        Path("folder/data.0").write_bytes(b"".join(recording.records[2:]))
        del recording.records[2:]
        recording.features[24] = recording.words(1)
        recording.write("folder/data")
        for command in (("script", "--itrace=i3iM"), ("report", "-n", "-s", "comm,cpu,sym")):
            expected = brisk(*command, "--jobs", 1).stdout
            with subprocess.Popen(["cat", "pipe.data"], stdout=subprocess.PIPE) as cat:
                self.assertSameLines(brisk(*command, stdin=cat.stdout).stdout, expected)
            self.assertSameLines(brisk(*command, "--jobs", 4).stdout, expected)
            self.assertSameLines(brisk(*command, "-i", "folder").stdout, expected)

    def test_compressed_records_around_the_buffers(self):
        recording = Recording()
        start, recording.records = recording.records, []
        recording.comm(7, "seven", 1)
        recording.switch(0, 2, (0, 0), (7, 7))
        recording.compress(83, 40)
        first, *rest = recording.records
        recording.records = [*start, first]
        recording.trace(operation(0x1000, spe.OTHER, ticks=10), cpu=0)
        recording.records += rest
        recording.write()
        self.assertEqual(words("-F", "comm,ip"), [["seven", "1000"]])

    def test_a_compressed_trace_or_description_is_named(self):
        recording = Recording()
        recording.compress(83, 40)
        recording.trace(operation(0x1000, ticks=10), cpu=0)
        recording.write()
        self.assertRefused(["report"], "(AUXTRACE_INFO) is missing, late or compressed")
        self.assertRefused(["spe"], "uncompressed description")
        recording = Recording()
        start, recording.records = recording.records, []
        recording.trace(operation(0x1000, ticks=10), cpu=0)
        recording.compress(83, 40)
        recording.records[:0] = start
        recording.write()
        self.assertRefused(["spe"], "can be read only uncompressed")


class Damage(TestCase):
    def test_only_sound_records_are_samples(self):
        def good(pc):
            return operation(pc, spe.OTHER, ticks=pc)

        single(good(0x10)[9:], good(0x20), good(0x30)[:11] + b"\xff" + good(0x30)[11:], good(0x40),
               good(0x50)[:-9], good(0x60), b"\xfe\xfe", good(0x70), good(0x80)[:-9])
        done = brisk("script", "-F", "ip")
        self.assertEqual(done.stdout.split(), ["20", "40", "60", "70"])
        self.assertIn("3 bad bytes; dropped 4 damaged or unfinished records, and kept 4",
                      done.stderr)

    def test_the_kernels_flags_are_explained(self):
        recording = Recording()
        for flags in (0, spe.TRUNCATED | spe.COLLISION, spe.COLLISION, spe.PARTIAL):
            recording.aux(64, flags)
        recording.trace(operation(0x1000, ticks=10, context=1), cpu=0)
        recording.write()
        notices = brisk("report").stderr
        for part in ("1 of 4 SPE buffers were truncated", "1 of 4 SPE buffers have gaps",
                     "2 of 4 SPE buffers had collisions"):
            self.assertIn(part, notices)
        self.assertNotIn("skipped", notices)

    def test_a_buffer_that_is_cut_short_gives_its_whole_records(self):
        recording = Recording()
        recording.trace(b"".join(operation(0x1000, spe.OTHER, ticks=n, size=32) for n in range(9)),
                        cpu=0)
        data = Path(recording.write_pipe()).read_bytes()[:-40]
        Path("perf.data").write_bytes(data)
        with subprocess.Popen(["cat", "perf.data"], stdout=subprocess.PIPE) as cat:
            for done in (brisk("script"), brisk("script", stdin=cat.stdout)):
                self.assertEqual(done.stdout.count("instructions"), 7)
                self.assertIn("cut short", done.stderr)

    def test_bad_metadata_is_an_error(self):
        for damaged, cause in (((2, 4, 42, 2**60), "list of CPUs"), ((2, 3, 42, 0), "header"),
                               ((2, 4, 42, 1, 5, 0, 0), "0x5 where a CPU")):
            recording = Recording()
            del recording.records[1]
            recording.add(70, recording.words(4, *damaged))
            recording.write()
            self.assertRefused(["report"], "perf.data", "SPE metadata", cause)

    def test_random_damage_never_crashes(self):
        rng = random.Random(11)
        sound = Path(busy(12, 60).write()).read_bytes()
        for attempt in range(30):
            data = bytearray(sound)
            for _ in range(8):
                data[rng.randrange(400, len(data))] = rng.choice((0, 0xff, rng.getrandbits(8)))
            Path("perf.data").write_bytes(data)
            command = (["report"], ["script", "--itrace=i2ibl"], ["report", "-D"])[attempt % 3]
            self.assertIn(brisk(*command, status=None).returncode, (0, 1))
