"""For the tests of `brisk stat`: machines whose counters are played, and readers of its output."""

import functools
import json
import re

from support import machines
from support.harness import BRISK, brisk, outside, program, run

# Events that tests/programs/played_counters.c gives a part.
MULTIPLEXED, STARVED, UNSUPPORTED, SILENT, GROWING = "r50", "r51", "r52", "r53", "r54"


def played(pmus, shares_core=False, cpu_id="Played-1-1-1"):
    """The environment of a made-up machine, on which each read gives known counts."""
    machine = machines.Machine(cpu_id, pmus)
    for cpu in (0, 1):
        folder = f"devices/system/cpu/cpu{cpu}"
        files = {"physical_package_id": 0, "die_id": 0, "cluster_id": 0 if shares_core else 8 * cpu,
                 "core_id": 0 if shares_core else 4 * cpu, "package_cpus_list": "0-1",
                 "die_cpus_list": "0-1", "core_cpus_list": "0-1" if shares_core else cpu}
        for name, content in files.items():
            machine.write(f"{folder}/topology/{name}", content)
        for index, (level, cpus) in enumerate([(1, cpu), (2, cpu), (3, "0-1")]):
            cache = {"level": level, "shared_cpu_list": cpus, "type": "Unified", "size": "32K",
                     "coherency_line_size": 64, "number_of_sets": 64, "ways_of_associativity": 8}
            for name, content in cache.items():
                machine.write(f"{folder}/cache/index{index}/{name}", content)
        node = f"devices/system/node/node{cpu}"
        machine.write(f"{node}/cpulist", cpu)
        (machine.root / node / f"cpu{cpu}").symlink_to(machine.root / folder)
        (machine.root / folder / f"node{cpu}").symlink_to(machine.root / node)
    for name in ("online", "possible"):
        machine.write(f"devices/system/node/{name}", "0-1")
    machine.env["LD_PRELOAD"] = str(program("played_counters.c", "-shared", "-fPIC"))
    return machine.env


def pmu(type_, **files):
    return {"type": type_, **machines.formats(event="config:0-7", umask="config:8-15"), **files}


@functools.cache
def server(shares_core=False):
    pmus = {"cpu": pmu(4), "power": pmu(25, cpumask="0-1", **{
        "events/pkg": "event=2", "events/pkg.per-pkg": 1, "events/pkg.unit": "Joules",
        "events/pkg.scale": "0.001", "events/level": "event=3", "events/level.snapshot": 1,
        "events/lines": "event=5", "events/lines.scale": 64})}
    for number in (0, 1):
        pmus[f"uncore_imc_{number}"] = pmu(21 + number, cpumask=0, **{
            "events/cas": "event=4", "events/cas.scale": "6.103515625e-5",
            "events/cas.unit": "MiB"})
    return played(pmus, shares_core)


@functools.cache
def hybrid():
    return played({"cpu_core": pmu(4, cpus=0), "cpu_atom": pmu(20, cpus=1)})


def stat(*arguments, **options):
    """What brisk prints, which is on stderr."""
    return brisk("stat", *arguments, **options).stderr


def printed_by(tool, *arguments, **options):
    """What "brisk" or "perf" prints of the counts, without its warnings."""
    command = BRISK if tool == "brisk" else outside("BRISK_TEST_PERF")
    return run("sh", "-c", 'exec "$@" 3>&1 >&2', "sh", command, "stat", "--log-fd", 3, *arguments,
               **options).stdout


def without_times(text):
    return re.sub(r"\d\.\d{9}|(?<=elapsed)  \( \+-.*", "TIME", text)


def csv_rows(text, separator=","):
    return [line.split(separator) for line in text.splitlines() if line and line[0] != "#"]


def json_rows(text):
    return [json.loads(line) for line in text.splitlines()]


def values(*arguments, **options):
    """Each event's value, as a number if it has one."""
    rows = json_rows(stat("-j", *arguments, **options))
    return {row["event"]: row["counter-value"] if "<" in row["counter-value"]
            else float(row["counter-value"]) for row in rows if "event" in row}
