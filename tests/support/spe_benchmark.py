"""Writes the benchmark's Arm SPE recording, spe.data, and its program into the current folder.

Five million records of 64 bytes, as Neoverse cores write them, from four threads on eight CPUs.
They fall on some 6,000 instructions, of which a few hundred are hot, in random order.
"""

import array
import platform
import random
import subprocess
from pathlib import Path

from . import spe

RECORDS, PER_BUFFER, WORDS = 5_000_000, 31_250, 8
CPUS, THREADS = 8, ((100, 100), (100, 101), (200, 200), (200, 201))
START, FUNCTIONS, INSTRUCTIONS = 0x400000, 400, 64
KINDS = (spe.LOAD,) * 5 + (spe.STORE,) * 2 + (spe.CONDITIONAL,) * 3 + (spe.OTHER,) * 10

HIT = spe.RETIRED | spe.L1_ACCESS | spe.TLB_ACCESS
FAR = HIT | spe.L1_REFILL | spe.LLC_ACCESS
# The events, the source and the least latency of an access.
OUTCOMES = ([(HIT, spe.FROM_L1, 4)] * 16 + [(HIT | spe.L1_REFILL, spe.FROM_L2, 12)] * 2
            + [(FAR, spe.FROM_L3, 60), (FAR | spe.LLC_REFILL | spe.TLB_REFILL, spe.FROM_RAM, 250)])


def build_program():
    source = "".join(f".globl f{n}; .type f{n}, %function; f{n}: .rept {INSTRUCTIONS}; nop; .endr\n"
                     f".size f{n}, . - f{n}\n" for n in range(FUNCTIONS))
    subprocess.run(["clang", "--target=aarch64-linux-gnu", "-nostdlib", "-static", "-fuse-ld=lld",
                    f"-Wl,-e,f0,-Ttext={START:#x},-z,max-page-size=4096", "-x", "assembler", "-",
                    "-o", "workload-arm"], input=source, text=True, check=True)
    return Path("workload-arm").resolve()


def random_record(rng, place, kind):
    values = dict(latency=rng.randrange(2, 12))
    if kind in (spe.LOAD, spe.STORE):
        events, source, least = rng.choice(OUTCOMES)
        values = dict(events=events, source=source, latency=least + rng.randrange(2 * least),
                      address=rng.getrandbits(40), translation=1)
    elif kind == spe.CONDITIONAL:
        values.update(events=spe.RETIRED | rng.choice((0, spe.NOT_TAKEN)), target=place + 16)
    return spe.operation(place, kind, ticks=0, issue=1, size=8 * WORDS, **values)


def main():
    rng, program = random.Random(1), build_program()
    code = [(START + 4 * n, rng.choice(KINDS))
            for n in rng.sample(range(FUNCTIONS * INSTRUCTIONS), 6000)]
    picks = rng.choices(code, [1 / rank for rank in range(10, 10 + len(code))], k=4 * PER_BUFFER)
    pool = array.array("Q", b"".join(random_record(rng, *pick) for pick in picks))

    recording = spe.Recording((spe.NEOVERSE_V2,) * CPUS)
    recording.features[3] = recording.string(platform.node())
    for pid, tid in THREADS:
        recording.comm(pid, f"worker-{tid}", 1, tid)
        recording.mmap(pid, START, 4 * FUNCTIONS * INSTRUCTIONS, str(program), 2, offset=0x1000)
    step, running = 10_000, [(0, 0)] * CPUS
    for number in range(RECORDS // PER_BUFFER):
        cpu, start = number % CPUS, 10**9 + number // CPUS * PER_BUFFER * step
        end = start + PER_BUFFER * step
        for time in range(start, end, 10**7):
            old, running[cpu] = running[cpu], rng.choice(THREADS)
            recording.switch(cpu, time, old, running[cpu])
        first = WORDS * rng.randrange(3 * PER_BUFFER)
        data = pool[first:first + WORDS * PER_BUFFER]
        data[WORDS - 1::WORDS] = array.array("Q", range(start + cpu, end, step))
        recording.trace(data.tobytes(), cpu=cpu)
        if cpu == CPUS - 1:
            recording.round()
    recording.write("spe.data")


if __name__ == "__main__":
    main()
