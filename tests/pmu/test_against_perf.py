"""On made-up machines, an event string must mean to brisk what it means to perf."""

import json
import os
import random
import re

from support import machines
from support.harness import TestCase, brisk, outside, perf, run
from support.machines import PRINT_REQUESTS

ROUNDS = int(os.environ.get("BRISK_TEST_ROUNDS", 2))
STRINGS_A_ROUND = 60

FIELDS = ("type", "config", "pinned", "exclusive", "exclude_user", "exclude_kernel", "exclude_hv",
          "exclude_idle", "exclude_host", "exclude_guest", "precise_ip", "bp_type",
          "{ bp_addr, config1 }", "{ bp_len, config2 }")
HARDWARE = ("cycles cpu-cycles instructions branches branch-instructions branch-misses bus-cycles "
            "cache-misses cache-references ref-cycles stalled-cycles-frontend "
            "idle-cycles-backend").split()
SOFTWARE = ("cpu-clock task-clock faults page-faults cs context-switches migrations minor-faults "
            "major-faults alignment-faults emulation-faults dummy cgroup-switches").split()
LOADS = ["", "-load", "-loads", "-read"]
STORES = ["-store", "-stores", "-write"]
PREFETCHES = ["-prefetch", "-prefetches", "-speculative-read", "-speculative-load"]
CACHES = {"L1-dcache l1-d l1d L1-data LLC L2 dTLB d-tlb Data-TLB node": LOADS + STORES + PREFETCHES,
          "L1-icache l1-i l1i L1-instruction": LOADS + PREFETCHES,
          "iTLB i-tlb Instruction-TLB branch btb bpc": LOADS}


def options(events):
    return [word for event in events for word in ("-e", event)]


def numbers(fields):
    return {name: int(value.split()[0], 0) for name, value in fields if name in FIELDS}


def ours(machine, events, **env):
    """For each event that would be opened, the index of its leader and its fields."""
    lines = run(PRINT_REQUESTS, *options(events), env={**machine.env, **env}).stdout.splitlines()
    return [(int(leader), numbers(re.findall(r"(\{.*?\}|\w+): ([^,]*)", attr)))
            for _, _, leader, attr in (line.split("\t") for line in lines)]


def theirs(machine, events):
    # perf prints its trial opens too. The first two events get those out of the way.
    log = perf("stat", "-vv", *options(["cycles,dummy", *events]), "true", env=machine.env,
               status=None).stderr
    opened, index_of_fd = [], {}
    blocks = log[log.index("PERF_COUNT_SW_DUMMY"):].split("perf_event_attr:\n")[1:]
    for block in blocks:
        group, fd = re.search(r"group_fd (-?\d+).* = (\d+)", block).groups()
        index_of_fd[fd] = len(opened)
        opened.append((index_of_fd.get(group, len(opened)),
                       numbers(re.findall(r"^  (\{.*?\}|\w+) +(.*)", block, re.MULTILINE))))
    return opened


def vendor_names(tool, env):
    return {entry["EventName"] for entry in json.loads(tool("list", "-j", "pmu", env=env).stdout)
            if entry.get("Topic") not in (None, "software", "tool")}


def in_any_order(opened):
    return sorted(sorted(fields.items()) for _, fields in opened)


def differences(machine, events, view, env):
    """Starts perf just once if there are none."""
    mine, reference = view(ours(machine, events, **env)), view(theirs(machine, events))
    if mine != reference and len(events) == 1:
        yield f"{events[0]}: {mine} but in perf {reference}"
    elif mine != reference:
        yield from differences(machine, events[:len(events) // 2], view, env)
        yield from differences(machine, events[len(events) // 2:], view, env)


class Strings:
    """Makes random event strings that are valid on a machine."""

    def __init__(self, machine, seed):
        self.machine = machine
        self.random = random.Random(seed)

    def modifiers(self, letters):
        chosen = self.random.sample(letters, self.random.choice((0, 0, 1, 2, 3)))
        return "".join(chosen)

    def number(self, bits):
        value = self.random.getrandbits(self.random.randint(1, bits))
        return self.random.choice((str, hex))(value)

    def term(self, name, where):
        ranges = [[int(end) for end in part.split("-")] for part in where.split(":")[1].split(",")]
        bits = sum(ends[-1] - ends[0] + 1 for ends in ranges)
        return name if bits == 1 and self.random.random() < 0.5 else f"{name}={self.number(bits)}"

    def pmu_event(self):
        pmu = self.random.choice(list(self.machine.pmus))
        known = list(self.machine.folder(pmu, "format").items())
        terms = [self.term(*self.random.choice(known)) for _ in range(self.random.randint(0, 4))]
        events = [name for name in self.machine.folder(pmu, "events") if "." not in name]
        extra = self.random.choice(events + [f"config1={self.number(64)}", "r" + self.raw(),
                                             "percore=0"])
        if extra in events and self.random.random() < 0.3:
            return f"{extra}/{','.join(terms)}/" if pmu.startswith("uncore") else extra.upper()
        terms.insert(self.random.randint(0, len(terms)), extra)
        family = re.sub(r"_\d+$", "", pmu)
        name = self.random.choice((pmu, family, family.removeprefix("uncore_"), family + "*"))
        return f"{name}/{','.join(terms)}/"

    def raw(self):
        return format(self.random.getrandbits(self.random.randint(1, 40)), "x")

    def cache_event(self):
        caches, operations = self.random.choice(list(CACHES.items()))
        result = self.random.choice(("", "-misses", "-miss", "-refs", "-access"))
        return self.random.choice(caches.split()) + self.random.choice(operations) + result

    def breakpoint(self):
        return (f"mem:{self.number(47)}{self.random.choice(('', '/1', '/2', '/8'))}"
                f"{self.random.choice(('', ':r', ':w', ':rw', ':x'))}")

    def event(self, letters, *more_kinds):
        text = self.random.choice((
            lambda: self.random.choice(HARDWARE), lambda: self.random.choice(SOFTWARE),
            lambda: "r" + self.raw(), self.cache_event, *more_kinds,
            self.pmu_event, self.pmu_event, self.pmu_event))()
        modifiers = self.modifiers(letters)
        return text + (":" if modifiers and not text.endswith("/") else "") + modifiers

    def item(self):
        if self.random.random() < 0.75:
            return self.event("ukhIGHppDe", self.breakpoint)
        # No breakpoints: perf splits them off from software events, which brisk has no need to.
        members = ",".join(self.event("ukhIGHp") for _ in range(self.random.randint(1, 4)))
        modifiers = self.modifiers("ukhIGHpW")
        return "{" + members + "}" + (":" + modifiers if modifiers else "")


class AgainstPerf(TestCase):
    def assertSameEvents(self, machine, events, view=list, **env):
        self.assertIsNone(next(differences(machine, events, view, env), None))

    def check_random_strings(self, machine, view=list):
        for seed in range(ROUNDS):
            strings = Strings(machine, seed)
            self.assertSameEvents(machine, [strings.item() for _ in range(STRINGS_A_ROUND)], view)

    def test_intel(self):
        self.check_random_strings(machines.intel())

    def test_hybrid(self):
        self.check_random_strings(machines.hybrid())

    # Where a group mixes unrelated PMUs, the order of its pieces is of no consequence.
    def test_amd(self):
        self.check_random_strings(machines.amd(), in_any_order)

    def test_uncore(self):
        self.check_random_strings(machines.server(), in_any_order)

    def test_arm(self):
        self.check_random_strings(machines.arm(), in_any_order)

    def test_groups_are_split_by_pmu(self):
        self.assertSameEvents(machines.server(), [
            "{imc/cas_count_read/,imc/event=1/}", "{cycles,imc/cas_count_read/,cs}",
            "{cs,pcu/event=1/}", "{cha/event=1/,instructions,cha/event=2/}"])

    def test_both_refuse(self):
        machine = machines.intel()
        for event in ("cpu/event=256/", "cpu/bogus=1/", "cpu/event=1", "cycles:uu", "cycles:pppp",
                      "iTLB-stores", "cpu/cmask/", "cycles,,cs", "cpu/event=1/:u", "mem:0x10:rr",
                      "cpu/mem-loads,instructions/", "nopmu/event=1/", "{{cs}}"):
            with self.subTest(event):
                self.assertIn("(column ", run(PRINT_REQUESTS, "-e", event, env=machine.env,
                                              status=1).stderr)
                refusal = perf("stat", "-e", event, "true", env=machine.env, status=None)
                self.assertIn("Usage: perf stat", refusal.stderr)

    def test_topdown_events_follow_slots(self):
        machine = machines.Machine("GenuineIntel-6-8F-8", {"cpu": {
            **machines.intel_core(), "events/slots": "event=0,umask=4",
            "events/topdown-retiring": "event=0,umask=0x80",
            "events/topdown-fe-bound": "event=0,umask=0x82"}})
        for event in ("topdown-retiring", "{topdown-retiring,slots}", "slots,cycles",
                      "topdown-retiring,cycles,slots,topdown-fe-bound",
                      "{slots,cycles,topdown-fe-bound}"):
            self.assertSameEvents(machine, [event])

    def test_libpfm4_names(self):
        self.assertSameEvents(machines.intel(), [
            "br_misp_retired.all_branches", "INST_RETIRED.ANY", "cpu_clk_unhalted.thread",
            "cycle_activity.stalls_total", "frontend_retired.dsb_miss:u",
            "cpu/uops_issued.any,cmask=2/"])

    def test_every_name_that_libpfm4_shares_with_perf(self):
        for model in ("7D-0", "6A-6", "8F-8"):
            machine = machines.intel("GenuineIntel-6-" + model)
            shared = vendor_names(brisk, machine.env) & vendor_names(perf, machine.env)
            self.assertGreater(len(shared), 200)
            self.assertSameEvents(machine, sorted(shared))

    def test_names_that_libpfm4_has_wrong_on_older_cpus(self):
        cycles = ["uops_retired.stall_cycles", "uops_retired.total_cycles"]
        cache = [f"l2_rqsts.{mask}" for mask in ("code_rd_hit", "demand_data_rd_hit", "rfo_hit",
                                                 "l2_pf_hit", "l2_pf_miss")]
        for models, names in ((("55-4", "55-7", "5E-3"), cycles),
                              (("3C-3", "3F-2", "3D-4", "4F-1"), cycles + cache)):
            for model in models:
                self.assertSameEvents(machines.intel("GenuineIntel-6-" + model), names)

    def test_every_event_in_intels_files(self):
        folder = str(outside("BRISK_TEST_VENDOR_EVENTS"))
        # perf's copies of these lack the extension of the umask that Intel's file gives.
        differing = {"unc_m2m_cms_clockticks", "unc_m2hbm_cms_clockticks"}
        for machine in (machines.server(), machines.hybrid()):
            events = vendor_names(brisk, dict(machine.env, BRISK_VENDOR_EVENTS=folder))
            shared = events & vendor_names(perf, machine.env) - differing
            self.assertGreater(len(shared), max(0.97 * len(events), 400))
            self.assertSameEvents(machine, sorted(shared), BRISK_VENDOR_EVENTS=folder)
