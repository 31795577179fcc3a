"""Usage: python3 -m fuzz.damaged_copies SEED COPIES FILE_OR_FOLDER...

Gives damaged copies of recordings to the commands that read one, within 2 GB and 5 s of CPU. Each
has to end with a result or a message. The copies that do not are kept, and listed.
"""

import itertools
import random
import struct
import sys
from pathlib import Path

from support.harness import BRISK, SANITIZED, run, tool

LARGEST = 1 << 20
# ASan reserves terabytes of addresses, and takes several times as long.
CAPS = ("--cpu=50",) if SANITIZED else ("--cpu=5", f"--as={2 << 30}")
ANY = ("report --stdio --header -I -i @", "script --show-mmap-events --show-task-events -i @",
       "report --stdio --no-branch-stack -H -s pid,time,srcline -i @", "report -D -i @",
       "script --time 20%-80% -F +symoff,+misc -i @", "flame -o - -i @", "annotate --stdio -i @",
       "export --format folded @", "export --format pprof @", "export --format jsonl @",
       "diff @ @", "compare --old @ --new @", "evlist -v -i @", "buildid-list -H -i @",
       "buildid-cache -M @", "archive @", "stat report -i @")
BRANCHES = ("report --stdio -b -i @", "report --stdio --branch-history -i @", "branches -i @",
            "report --stdio --total-cycles -i @", "script -F ip,brstacksym -i @",
            "diff --stream @ @", "diff -c cycles @ @")
MEMORY = ("mem report --stdio -i @", "mem report -D -i @", "c2c report --stdio -i @")
SPE = ("spe -i @", "spe --records -i @")
EXTREMES = (0, 1, 8, 0xff, 0xffff, 2**31 - 1, 2**31, 2**32 - 1, 2**32, 2**63 - 1, 2**63, 2**64 - 1)


def small_recordings(*places):
    paths = (path for place in map(Path, places) for path in (place, *sorted(place.rglob("*"))))
    return [path for path in paths
            if path.suffix in (".data", ".spe") and path.stat().st_size <= LARGEST]


def commands_for(path):
    if path.suffix == ".spe":
        return SPE
    attrs = run(BRISK, "evlist", "-v", "-f", "-i", path, status=None).stdout
    has_spe = "arm_spe" in attrs
    return (ANY + BRANCHES * (has_spe or "BRANCH_STACK" in attrs) + SPE * has_spe
            + MEMORY * (has_spe or "DATA_SRC" in attrs))


def landmarks(data):
    """Where the header, the records of each type, and the features' sections begin."""
    if not data.startswith(b"PERFILE2"):
        return [range(len(data))]
    size, _, attrs, _, at, length = struct.unpack_from("<6Q", data, 8)
    at, end = (16, len(data)) if size == 16 else (at, min(at + length, len(data)))
    table = range(end, end + 256, 16)
    places = {} if size == 16 else {"header": (8, 40, 72, attrs), "table": table}
    for entry in places.get("table", ()):
        offset = int.from_bytes(data[entry:entry + 8], "little")
        if end < offset < len(data):
            places[entry] = (offset,)
    while at + 8 <= end:
        type, _, size = struct.unpack_from("<IHH", data, at)
        places.setdefault(-type, []).append(at)
        at += max(size, 8)
    return list(places.values())


def damage(data, places, rng):
    """Most bytes of a recording are addresses, so the damage is aimed at its structure."""
    copy = bytearray(data)
    for _ in range(rng.choice((1, 1, 2, 4, 16))):
        width = rng.choice((1, 2, 4, 8, 8))
        at = rng.choice(rng.choice(places)) + rng.randrange(rng.choice((32, 128))) // width * width
        at = min(at, len(data) - width)
        value = rng.choice((rng.choice(EXTREMES), rng.getrandbits(64),
                            int.from_bytes(copy[at:at + width], "little") ^ 1 << rng.randrange(64)))
        copy[at:at + width] = value.to_bytes(8, "little")[:width]
    return copy[:rng.randrange(len(copy))] if rng.random() < 0.1 else copy


def outcomes(paths, copies, rng):
    """Yields (command, finished process); the copy is the file "damaged" until the next one."""
    for path in paths:
        data, commands = path.read_bytes(), commands_for(path)
        places = landmarks(data)
        shuffled = rng.sample(commands, len(commands))
        for command in itertools.islice(itertools.cycle(shuffled), copies):
            Path("damaged").write_bytes(damage(data, places, rng))
            words = command.replace("@", "damaged").split()
            with open("/dev/null", "wb") as nowhere:
                yield f"{path.name}: {command}", run(tool("prlimit"), *CAPS, BRISK, *words,
                                                     status=None, stdout=nowhere, timeout=280)


def is_sound(done):
    """Running out of memory is handled, but a small file has no right to need that much."""
    refusal = 2 if "compare" in done.args else 1
    return done.returncode == 0 or (done.returncode == refusal and "brisk: " in done.stderr
                                    and "out of memory" not in done.stderr)


def main(seed, copies, *places):
    runs = refusals = failures = 0
    for what, done in outcomes(small_recordings(*places), int(copies), random.Random(int(seed))):
        runs, refusals = runs + 1, refusals + (done.returncode > 0)
        if not is_sound(done):
            failures += 1
            kept = Path("damaged").rename(f"failure-{seed}-{failures}.data")
            print(f"{kept}: {what}: status {done.returncode}\n{done.stderr[-2000:]}", flush=True)
    print(f"{runs} runs, {refusals} refusals, {failures} failures")
    return failures


if __name__ == "__main__":
    sys.exit(bool(main(*sys.argv[1:])))
