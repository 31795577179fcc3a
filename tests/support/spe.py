"""Writes Arm SPE packets and whole recordings of them, sharing nothing with brisk."""

from . import perfdata

PMU_TYPE = 42
NEOVERSE_N1, NEOVERSE_V2, AMPERE_ONE, HISILICON, OTHER_CPU = (
    0x413fd0c1, 0x410fd4f0, 0xc00fac40, 0x480fd060, 0x410fd030)
KERNEL_START = 0xffff800008000000

(EXCEPTION, RETIRED, L1_ACCESS, L1_REFILL, TLB_ACCESS, TLB_REFILL, NOT_TAKEN, MISPREDICTED,
 LLC_ACCESS, LLC_REFILL, REMOTE) = (1 << bit for bit in range(11))
# Operations, as (class, payload).
OTHER, LOAD, STORE = (0, 0), (1, 0), (1, 1)
JUMP, CONDITIONAL, INDIRECT, CALL, RETURN = (2, 0), (2, 1), (2, 2), (2, 0x08), (2, 0x12)
# Data sources of Arm's own cores.
FROM_L1, FROM_L2, FROM_PEER_CORE, FROM_CLUSTER, FROM_L3, FROM_REMOTE, FROM_RAM = (
    0, 8, 9, 10, 11, 13, 14)
TRUNCATED, PARTIAL, COLLISION = 1, 4, 8
END = b"\x01"


def packet(header, value, size):
    return bytes([header]) + value.to_bytes(size, "little")


def sized(header, value):
    """An events or data source packet, in the shortest form that holds the value."""
    order = next(order for order in range(4) if value < 256 ** (1 << order))
    return packet(header | order << 4, value, 1 << order)


def code_address(index, address):
    """Non-secure, and at EL1 for an address in the upper half."""
    return packet(0xb0 | index, address & 2**56 - 1 | address >> 63 << 61 | 1 << 63, 8)


def operation(pc, kind=LOAD, *, ticks=None, events=RETIRED, latency=None, issue=None,
              translation=None, address=None, physical=None, source=None, target=None,
              previous=None, context=None, size=0):
    """One record, with a packet for each value that is given, padded to `size` bytes."""
    packets = [code_address(0, pc)]
    if context is not None:
        packets.append(packet(0x64, context, 4))
    if kind is not None:
        packets.append(packet(0x48 | kind[0], kind[1], 1))
    packets.append(sized(0x42, events))
    packets += [packet(0x98 | index, count, 2)
                for index, count in ((1, issue), (0, latency), (2, translation))
                if count is not None]
    if address is not None:
        packets.append(packet(0xb2, address, 8))
    if physical is not None:
        packets.append(packet(0xb3, physical | 1 << 63, 8))
    packets += [code_address(index, at) for index, at in ((1, target), (4, previous))
                if at is not None]
    if source is not None:
        packets.append(sized(0x43, source))
    last = END if ticks is None else packet(0x71, ticks, 8)
    return b"".join(packets).ljust(size - len(last), b"\0") + last


class Recording(perfdata.Recording):
    """As `perf record -d -W -e arm_spe//` lays it out. `midrs` has one entry for each CPU.

    With `per_cpu` there is a buffer for each CPU and all is timed; else one for each thread.
    `clock` is TIME_CONV's shift, multiplier and zero, and then perhaps its cycles and mask.
    """

    def __init__(self, midrs=(NEOVERSE_N1,), *, version=2, per_cpu=True, clock=(0, 1, 0),
                 physical=False, event_filter=0, order="<", more_events=()):
        fields = "ip tid identifier" + " time cpu" * per_cpu
        flags = "sample_id_all" + " context_switch" * per_cpu
        memory = " addr weight data_src" + " phys_addr" * physical
        super().__init__(
            perfdata.Event("arm_spe_0//", fields + memory, type=PMU_TYPE,
                           config=per_cpu | physical << 1, id=1),
            perfdata.Event("dummy:u", fields, config=9, id=2, flags=flags),
            *more_events, order=order, attr_size=128, arch="aarch64")
        self.features[7] = self.pack("II", len(midrs), len(midrs))
        self.features[9] = self.string(f"0x{midrs[0]:016x}")
        self.features[16] = self.pack("II", 1, PMU_TYPE) + self.string("arm_spe_0")
        self.offsets = {}
        is_short = len(clock) > 3
        self.add(79, self.words(*(*clock, 0, 2**64 - 1)[:5]) + bytes([1, is_short]) + bytes(6))
        words = [PMU_TYPE, per_cpu] if version == 1 else [2, 4, PMU_TYPE, len(midrs)]
        for cpu, midr in enumerate(midrs if version > 1 else ()):
            words += [0x1010101010101010, cpu, 4, midr, PMU_TYPE, 1024, event_filter]
        self.add(70, self.pack("II", 4, 0) + self.words(*words))

    def trace(self, data, *, cpu=-1, tid=-1):
        """One AUXTRACE record, for the buffer of a CPU or of a thread."""
        offset = self.offsets.setdefault((cpu, tid), 0)
        index = list(self.offsets).index((cpu, tid))
        data += bytes(-len(data) % 8)
        self.add(71, self.words(len(data), offset, 0) + self.pack("iiii", index, tid, cpu, 0))
        self.records[-1] += data
        self.offsets[cpu, tid] += len(data)

    def write(self, path="perf.data", **options):
        """perf merges buffers by time only if the header has an index of them."""
        offset, places = 104 + len(self.events) * (8 + self.attr_size + 16), []
        for record in self.records:
            if record.startswith(self.pack("I", 71)):
                places += [offset, 48]
            offset += len(record)
        self.features[18] = self.words(len(places) // 2, *places)
        super().write(path, **options)
        del self.features[18]
        return path

    def on_cpu(self, type, body, misc, pid, tid, time, cpu, event=1):
        trailer = self.pack("ii", pid, tid)
        if "time" in self.events[0].fields:
            trailer += self.words(time) + self.pack("II", cpu, 0)
        self.add(type, body + trailer + self.words(self.events[event].id), misc)

    def switch(self, cpu, time, old, new):
        """Both records of a context switch, as `record -a` has them. Threads are (pid, tid)."""
        self.on_cpu(15, self.pack("ii", *new), 1 << 13, *old, time, cpu)
        self.on_cpu(15, self.pack("ii", *old), 0, *new, time, cpu)

    def switch_own(self, cpu, time, thread, *, out=False):
        """What a recording of some processes has instead: only its own threads come and go."""
        self.on_cpu(14, b"", out << 13, *thread, time, cpu)

    def aux(self, size, flags=0, *, cpu=0, time=0, thread=(1, 1)):
        """The kernel's notice of new data in a buffer."""
        self.on_cpu(11, self.words(0, size, flags), 0, *thread, time, cpu, event=0)
