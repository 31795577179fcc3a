"""Writes the recordings of bench/scaling: longer copies of fp.data, and awkward shapes."""

import random
import struct
import sys
from pathlib import Path

from support.perfdata import CONTEXT_USER, Event, Recording

SAMPLE, ROUND = 9, 68
HAS_IDENTIFIER = 1 << 16
TEXT, TEXT_SIZE = 0x401000, 0x8000


def repeat(source, times, path):
    """The same samples again and again, each time later."""
    whole = Path(source).read_bytes()
    attrs, _, start, size = struct.unpack_from("<4Q", whole, 24)
    time_word = 3 + bool(struct.unpack_from("<Q", whole, attrs + 24)[0] & HAS_IDENTIFIER)
    again, stamps, at = bytearray(), [], start
    while at < start + size:
        kind, _, length = struct.unpack_from("<IHH", whole, at)
        if kind == SAMPLE:
            stamps.append(len(again) // 8 + time_word)
        if kind in (SAMPLE, ROUND):
            again += whole[at:at + length]
        at += length
    words = memoryview(again).cast("Q")
    span = max(words[stamp] for stamp in stamps) - min(words[stamp] for stamp in stamps) + 1
    added = (times - 1) * len(again)
    head, tail = bytearray(whole[:start + size]), bytearray(whole[start + size:])
    struct.pack_into("<Q", head, 48, size + added)
    for entry in range(bin(int.from_bytes(whole[72:104], "little")).count("1")):
        struct.pack_into("<Q", tail, 16 * entry,
                         struct.unpack_from("<Q", tail, 16 * entry)[0] + added)
    with open(path, "wb") as out:
        out.write(head)
        for _ in range(times - 1):
            for stamp in stamps:
                words[stamp] += span
            out.write(again)
        out.write(tail)


def start(program):
    made = Recording(Event(fields="ip tid time period callchain"))
    made.comm(1, "workload")
    made.mmap(1, TEXT, TEXT_SIZE, program, offset=0x1000)
    return made


def sample(made, pid, time, chain):
    made.add(SAMPLE, made.pack(f"QiiQQQ{len(chain) + 1}Q", chain[0], pid, pid, time, 1000,
                               len(chain) + 1, CONTEXT_USER, *chain), misc=2)
    if len(made.records) % 1000 == 0:
        made.round()


def main(program):
    rng = random.Random(1)
    places = [TEXT + rng.randrange(TEXT_SIZE) for _ in range(200)]

    made = start(program)
    for number in range(100_000):
        made.mmap(1, 2**40 + 0x2000 * number, 0x1000, program, time=10 * number, offset=0x1000)
        for time in (1, 2, 3):
            sample(made, 1, 10 * number + time, [
                2**40 + 0x2000 * rng.randrange(number + 1) + rng.choice(places) % 0x1000
                for _ in range(3)])
    made.write("mappings.data")

    made = start(program)
    for pid in range(2, 50_002):
        made.fork(pid, 1, time=100 * pid)
        made.comm(pid, f"job-{pid % 50}", time=100 * pid + 1, exec=True)
        for number in range(4):
            made.mmap(pid, TEXT + 2**30 * number, TEXT_SIZE, program, 100 * pid + 2, 0x1000)
        for time in range(3, 9):
            sample(made, pid, 100 * pid + time, rng.choices(places[:12], k=3))
        made.exit(pid, 100 * pid + 9)
    made.write("processes.data")

    made, stack = start(program), rng.choices(places, k=5000)
    for time in range(1, 2001):
        sample(made, 1, time, rng.choices(places, k=20) + stack[20:])
    made.write("deep.data")

    repeat("fp.data", 10, "fp-x10.data")
    repeat("fp.data", 1 + 2 * 2**30 // Path("fp.data").stat().st_size, "fp-2gb.data")


if __name__ == "__main__":
    main(str(Path(sys.argv[1]).resolve()))
