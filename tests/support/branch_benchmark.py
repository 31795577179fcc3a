"""Writes branches.data for the benchmark: LBR samples of a random walk through a real program."""

import random
import re
import struct
import subprocess
import sys
from pathlib import Path

from support.perfdata import Event, Recording

SAMPLES, DEPTH, STEPS = 250_000, 32, 400_000
COND, UNCOND, CALL, RET = 1, 2, 4, 6
PID = 1000


def disassemble(program):
    """For each address: the next one, the mnemonic, and the target if it is a direct branch."""
    text = subprocess.run(["objdump", "-d", "-j", ".text", "--no-show-raw-insn", program],
                          check=True, capture_output=True, text=True).stdout
    found = re.findall(r"(?m)^ +([0-9a-f]+):\t(\w+)(?: +([0-9a-f]+) <)?", text)
    code = {int(address, 16): (int(following[0], 16), mnemonic, int(target or "0", 16))
            for (address, mnemonic, target), following in zip(found, found[1:])}
    return code, [int(start, 16) for start in re.findall(r"(?m)^([0-9a-f]+) <", text)]


def walk(code, functions, rng):
    """Yields taken branches without end. Calls that leave the program are stepped over."""
    while True:
        at, callers = rng.choice(functions), []
        for _ in range(2000):
            following, mnemonic, target = code.get(at, (0, "ret", 0))
            if mnemonic == "ret" and not callers:
                break
            if mnemonic == "ret":
                kind, target = RET, callers.pop()
            elif target in code and mnemonic == "call":
                kind = CALL
                callers.append(following)
            elif target in code and (mnemonic == "jmp" or rng.random() < 0.6):
                kind = UNCOND if mnemonic == "jmp" else COND
            else:
                at = following
                continue
            yield at, target, kind
            at = target


def main(program):
    rng = random.Random(1)
    code, functions = disassemble(program)
    entries = [struct.pack("<3Q", source, target, kind << 20 | 1 + int(rng.expovariate(0.2)) << 4
                           | (1 if kind == COND and rng.random() < 0.05 else 2))
               for (source, target, kind), _ in zip(walk(code, functions, rng), range(STEPS))]
    newest_first = b"".join(reversed(entries))
    made = Recording(Event("cycles:u", "ip tid time period branches", type=0, branch_type="any u"))
    made.features[15] = b""
    made.comm(PID, Path(program).name)
    made.mmap(PID, 0x400000, max(code) + 0x1000 - 0x400000, str(Path(program).resolve()))
    for number in range(SAMPLES):
        start = 24 * rng.randrange(STEPS - DEPTH)
        stack = newest_first[start:start + 24 * DEPTH]
        fields = made.pack("iiQQQ", PID, PID, 250_000 * (number + 1), 750_000, DEPTH)
        made.add(9, stack[8:16] + fields + stack, misc=2)
        if number % 1000 == 999:
            made.round()
    made.write("branches.data")


if __name__ == "__main__":
    main(sys.argv[1])
