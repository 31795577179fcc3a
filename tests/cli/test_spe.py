"""`brisk spe`, on recordings whose answers are known."""

import csv
import io
import math
import random
import re
import subprocess
from collections import Counter, defaultdict
from pathlib import Path

from cli.test_spe_decoding import single
from support import perfdata, planted, spe
from support.harness import TestCase, brisk, corpus, perf
from support.reports import tables
from support.spe import operation

RATES = ((spe.L1_ACCESS, spe.L1_REFILL), (spe.LLC_ACCESS, spe.LLC_REFILL),
         (spe.TLB_ACCESS, spe.TLB_REFILL))


def rows(*arguments, **options):
    table = brisk("spe", *arguments, **options).stdout.split("\n\n")[0]
    return [line.split() for line in table.splitlines() if not line.startswith("#")]


def records(*arguments):
    return list(csv.DictReader(io.StringIO(brisk("spe", "--records", *arguments).stdout)))


def latency_cells(operations):
    ordered = sorted(each.values["latency"] for each in operations)
    return [f"{sum(ordered) / len(ordered):.1f}",
            *(str(ordered[math.ceil(len(ordered) * percent / 100) - 1]) for percent in (50, 99))]


def expected_cells(operations, all_cycles):
    def share(part, whole):
        return f"{100 * part / whole:.1f}%" if whole else "-"

    def having(bits):
        return sum(bool(each.values["events"] & bits) for each in operations)

    branches = sum(each.instruction.kind[0] == 2 for each in operations)
    return [share(sum(each.values["latency"] for each in operations), all_cycles),
            str(len(operations)), *latency_cells(operations),
            *(share(having(miss), having(access)) for access, miss in RATES),
            share(having(spe.MISPREDICTED), branches)]


class Planted(TestCase):
    def setUp(self):
        super().setUp()
        self.operations = planted.record(3000)

    def test_report_agrees_with_perf(self):
        report = ("report", "--stdio", "--no-children", "-n", "-t", "|", "-s", "comm,cpu,dso,sym")
        ours = tables(brisk(*report).stdout)
        self.assertEqual(ours, tables(perf(*report).stdout))
        self.assertEqual({row[-1] for row in ours[-1][2]},
                         {f"[.] {name}" for name in ("add_up", *planted.FUNCTIONS.values())})

    def test_views_of_one_event_show_all_operations(self):
        def total(*flags):
            folded = brisk("export", "--format", "folded", *flags).stdout
            return sum(int(line.split()[-1]) for line in folded.splitlines())

        self.assertEqual(total(), len(self.operations))
        self.assertEqual(total("-e", "llc-miss"),
                         sum(each.values.get("source") == spe.FROM_RAM for each in self.operations))
        brisk("flame", "-i", "perf.data", "-o", "flame.svg")
        self.assertIn("instructions", Path("flame.svg").read_text())

    def test_the_planted_lines_come_first(self):
        first, *next_two = [row[9:11] for row in rows("--by", "line")[:3]]
        self.assertEqual(first, ["RAM", f"planted.c:{planted.line_of('slow load')}"])
        self.assertCountEqual(next_two, [["peer", f"planted.c:{planted.line_of(mark)}"]
                                         for mark in ("producer", "consumer")])

    def test_every_figure(self):
        all_cycles = sum(each.values["latency"] for each in self.operations)
        starts = planted.program()[2]
        for grain, form in (("function", "{}"), ("Instruction", "{}+0x{:x}")):
            groups = defaultdict(list)
            for each in self.operations:
                address, function, *_ = each.instruction
                groups[form.format(function, address - starts[function])].append(each)
            for jobs in (1, 3):
                self.assertEqual(
                    {row[-2]: row[:9] for row in rows("--by", grain, "--top", 0, "--jobs", jobs)},
                    {name: expected_cells(group, all_cycles) for name, group in groups.items()})

    def test_histogram(self):
        head, *lines = [line.lstrip("#").split() for line in
                        brisk("spe").stdout.split("came from\n#\n")[1].splitlines() if line]
        self.assertEqual(head, ["Cycles", "L1", "L2", "peer", "RAM"])
        sources = (spe.FROM_L1, spe.FROM_L2, spe.FROM_PEER_CORE, spe.FROM_RAM)
        for column, source in enumerate(sources, 1):
            loads = [each for each in self.operations if each.values.get("source") == source]
            bits = Counter(each.values["latency"].bit_length() for each in loads)
            self.assertEqual({line[0]: line[column] for line in lines if line[column] != "0"},
                             {**{f"{2**n // 2}-{2**n - 1}": str(bits[n]) for n in bits},
                              **dict(zip(("Loads", "Mean", "Median", "P99"),
                                         (str(len(loads)), *latency_cells(loads))))})

    def test_filters_and_letters(self):
        for arguments, holds in (
                (["-S", "chase"], lambda each: each.instruction.function == "chase"),
                (["--tid", 101, "-C", "0,1"], lambda each: each.thread[1] == 101 and each.cpu < 2),
                (["--itrace=fM"], lambda each: each.instruction.kind[0] == 1)):
            count = sum(map(holds, self.operations))
            self.assertEqual(sum(int(row[1]) for row in rows(*arguments)), count)
            self.assertEqual(len(records(*arguments)), count)
        self.assertEqual(len(rows("--top", 2)), 2)
        self.assertIn("# and 2 more", brisk("spe", "--top", 2).stdout)
        for arguments in ([], ["--records"]):
            self.assertRefused(["spe", "-S", "nothing", *arguments], "none of the operations")

    def test_a_record_for_each_operation(self):
        found = records("--jobs", 3)
        self.assertEqual(len(found), len(self.operations))
        for row, (instruction, thread, cpu, ticks, values) in zip(found, self.operations):
            self.assertEqual([int(row[name]) for name in ("cpu", "pid", "tid", "latency")],
                             [cpu, *thread, values["latency"]])
            self.assertEqual([row["time"], row["pc"], row["symbol"]],
                             [f"0.{ticks:09}", hex(instruction.address), instruction.function])
            if "address" in values:
                self.assertEqual([row["address"], row["file"], row["line"]],
                                 [hex(values["address"]), "planted.c", str(instruction.line)])


class Records(TestCase):
    def test_every_column(self):
        single(operation(0x1000, (1, 0x16), ticks=1500000000, events=0x6002, latency=9, issue=0,
                         translation=2, address=0x5aff000000001234, physical=0x9000, source=13,
                         target=0x2000, previous=0x500), operation(0x1004, None, events=0))
        self.assertEqual(brisk("spe", "--records").stdout, (
            "time,cpu,pid,tid,comm,pc,dso,symbol,file,line,operation,latency,issue_latency,"
            "translation_latency,address,physical_address,target,previous_target,source,level,"
            "ticks,events\n"
            "1.500000000,0,7,7,seven,0x1000,,,,,LD AT AR,9,0,2,0xffff000000001234,0x9000,0x2000,"
            '0x500,13,remote,1500000000,"RETIRED IMPDEF:13,14"\n'
            ",0,7,7,seven,0x1004,,,,,,,,,,,,,,,,\n"))

    def test_names_stay_text(self):
        names = {'=SUM(A1,"x")': '\'=SUM(A1,"x")', "-1": "'-1", "two\nlines": "two?lines"}
        recording = spe.Recording()
        for tid, name in enumerate(names, 1):
            recording.comm(tid, name, 1)
            recording.trace(operation(0x1000, ticks=10 + tid, context=tid), cpu=0)
        recording.write()
        self.assertEqual([row["comm"] for row in records()], list(names.values()))


class Inputs(TestCase):
    def test_real_buffers_give_what_their_recordings_do(self):
        paths = sorted((corpus() / "spe").glob("*.spe"))
        self.assertTrue(paths)
        for path in paths:
            wrapped = path.with_suffix(".wrapped.data")
            dump = perf("report", "-D", "-i", wrapped).stdout
            sound = [text for text in dump.split(" PC 0x")[1:] if "Bad packet" not in text]
            self.assertEqual([(row["latency"], row["ticks"]) for row in records("-i", path)],
                             [re.search(r"(?s)LAT (\d+) TOT.*TS (\d+)", text).groups()
                              for text in sound])
            self.assertEqual(rows("-i", path), rows("-i", wrapped))

    def test_a_raw_buffer_through_a_pipe_may_start_anywhere(self):
        data = b"".join(operation(0x4000, ticks=n, events=spe.L1_REFILL, latency=n % 100)
                        for n in range(10000))
        Path("raw").write_bytes(data[5:])
        with subprocess.Popen(["cat", "raw"], stdout=subprocess.PIPE) as cat:
            self.assertEqual(rows(stdin=cat.stdout),
                             ["100.0% 9999 49.5 50 99 100.0% - - - L1-miss 0x4000".split()])
        self.assertRefused(["report", "-i", "raw"], "not a perf.data file")

    def test_operations_without_latencies(self):
        single(operation(0x1000, ticks=10))
        self.assertEqual(rows(), [["-", "1", *"--------", "0x1000"]])

    def test_mistakes(self):
        Path("noise").write_bytes(random.Random(1).randbytes(100000))
        self.assertRefused(["spe", "-i", "noise"], "nor with SPE packets")
        self.assertRefused(["spe", "-i", perfdata.Recording().write()], "no Arm SPE", "-e arm")
        single()
        for arguments, cause in (([], "holds no operations"), (["--by", "file"], "--by"),
                                 (["--top", "x"], "--top"), (["--no-itrace"], "nothing"),
                                 (["--records", "--top", 3], "takes no")):
            self.assertRefused(["spe", *arguments], cause)
