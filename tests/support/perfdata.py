"""Writes perf.data from scratch, sharing nothing with brisk, for what no machine here records."""

import struct
from pathlib import Path

SAMPLE_FIELDS = ("ip tid time addr read callchain id cpu period stream_id raw branches user_regs "
                 "user_stack weight data_src identifier transaction intr_regs phys_addr aux cgroup "
                 "data_page_size code_page_size weight_struct").split()
FLAG_BITS = {"inherit": 1, "exclude_kernel": 5, "freq": 10, "sample_id_all": 18,
             "context_switch": 26, "defer_callchain": 38}
BRANCH_TYPES = ("u k hv any any_call any_ret ind_call abort_tx in_tx no_tx cond stack ind_jmp call "
                "no_flags no_cycles save_type hw_index priv counter").split()
BRANCH_FLAGS = {"mispredicted": 1, "predicted": 1, "in_tx": 1, "abort": 1, "cycles": 16, "type": 4,
                "speculation": 2, "new_type": 4, "privilege": 3, "not_taken": 1}
KERNEL, USER, HYPERVISOR, GUEST_KERNEL, GUEST_USER = range(1, 6)
CONTEXT_KERNEL, CONTEXT_USER, CONTEXT_DEFERRED = (2**64 - n for n in (128, 512, 640))
KERNEL_START = 0xffffffff81000000
FUNCTION_SIZE = 0x100
READ_GROUP_WITH_IDS = 0b1100


def padded(text, multiple=8):
    data = text.encode(errors="surrogateescape") + b"\0"
    return data + bytes(-len(data) % multiple)


class Event:
    def __init__(self, name="cpu-clock", fields="ip tid time period", *, type=1, config=0, id=1,
                 flags="sample_id_all", read_format=0, precise=0, registers=0, branch_type=""):
        self.name, self.fields, self.type, self.config = name, fields.split(), type, config
        self.id, self.flags, self.read_format = id, flags.split(), read_format
        self.precise, self.registers = precise, registers
        self.branch_type = branch_type.split()


class Recording:
    """Collects records. `order` is "<" or ">", as for struct."""

    def __init__(self, *events, order="<", attr_size=112, arch="x86_64"):
        self.events = events or (Event(),)
        self.order, self.attr_size = order, attr_size
        self.records = []
        self.features = {3: self.string("elsewhere"), 4: self.string("5.0.0"), 6: self.string(arch),
                         7: self.pack("II", 8, 8)}

    def pack(self, layout, *values):
        return struct.pack(self.order + layout, *values)

    def words(self, *values):
        return self.pack(f"{len(values)}Q", *values)

    def string(self, text):
        return self.pack("I", len(padded(text, 64))) + padded(text, 64)

    def attr(self, event):
        bits = [FLAG_BITS[flag] for flag in event.flags]
        low, high = (15, 16) if self.order == "<" else (16, 15)
        bits += [bit for bit, mask in ((low, 1), (high, 2)) if event.precise & mask]
        flags = sum(1 << (bit if self.order == "<" else 63 - bit) for bit in bits)
        sample_type = sum(1 << SAMPLE_FIELDS.index(field) for field in event.fields)
        branch_type = sum(1 << BRANCH_TYPES.index(name) for name in event.branch_type)
        attr = self.pack("IIQQQQQIIQQQQIiQ", event.type, self.attr_size, event.config, 1000,
                         sample_type, event.read_format, flags, 0, 0, 0, 0, branch_type,
                         event.registers, 0, 0, event.registers)
        return attr.ljust(self.attr_size, b"\0")[:self.attr_size]

    def add(self, type, body, misc=0):
        self.records.append(self.pack("IHH", type, misc, 8 + len(body)) + body)

    def sideband(self, type, body, misc, pid, tid, time):
        event = self.events[0]
        parts = {"tid": self.pack("ii", pid, tid), "time": self.words(time),
                 "id": self.words(event.id), "stream_id": self.words(event.id),
                 "cpu": self.pack("II", 0, 0), "identifier": self.words(event.id)}
        if "sample_id_all" in event.flags:
            body += b"".join(part for field, part in parts.items() if field in event.fields)
        self.add(type, body, misc)

    def comm(self, pid, name, time=0, tid=None, exec=False):
        tid = tid or pid
        self.sideband(3, self.pack("ii", pid, tid) + padded(name), exec << 13, pid, tid, time)

    def mmap(self, pid, start, length, path, time=0, offset=0, mode=USER):
        body = self.pack("iiQQQ", pid, pid, start, length, offset) + padded(path)
        self.sideband(1, body, mode, pid, pid, time)

    def fork(self, pid, parent, time=0, tid=None, made_up=False):
        body = self.pack("iiiiQ", pid, parent, tid or pid, parent, time)
        self.sideband(7, body, made_up << 13, parent, parent, time)

    def exit(self, pid, time):
        self.sideband(4, self.pack("iiiiQ", pid, pid, pid, pid, time), 0, pid, pid, time)

    def lost(self, count, time):
        self.sideband(2, self.words(self.events[0].id, count), 0, 1, 1, time)

    def deferred(self, pid, cookie, chain, time):
        self.sideband(22, self.words(cookie, len(chain), *chain), USER, pid, pid, time)

    def round(self):
        self.add(68, b"")

    def branch_stack(self, event, branches, hw_index):
        """Each branch is (from, to) or (from, to, flags), with a dict of flags; newest first."""
        words, counters = [len(branches)] + [hw_index] * ("hw_index" in event.branch_type), []
        for source, target, *rest in branches:
            flags, word, at = rest[0] if rest else {}, 0, 0
            for name, width in BRANCH_FLAGS.items():
                word |= flags.get(name, 0) << (at if self.order == "<" else 64 - at - width)
                at += width
            words += [source, target, word]
            counters += [flags.get("counters", 0)] * ("counter" in event.branch_type)
        return self.words(*words, *counters)

    def sample(self, pid, time, ip, *, tid=None, event=0, period=1, cpu=0, chain=(), counts=(),
               mode=None, branches=((0x10, 0x20),), hw_index=2**64 - 1, **values):
        """Fields that are not given get values that differ from one another."""
        event = self.events[event]

        def word(field):
            return self.words(values.get(field, 0x1000 << SAMPLE_FIELDS.index(field)))

        registers = self.words(2, *range(1, 1 + bin(event.registers).count("1")))
        readings = [number for e, count in zip(self.events, counts) for number in (count, e.id)]
        parts = {
            "identifier": self.words(event.id), "ip": self.words(ip),
            "tid": self.pack("ii", pid, tid or pid), "time": self.words(time), "addr": word("addr"),
            "id": self.words(event.id), "stream_id": self.words(event.id),
            "cpu": self.pack("II", cpu, 0), "period": self.words(period),
            "read": self.words(len(counts), *readings),
            "callchain": self.words(len(chain), *chain),
            "raw": self.pack("IH", 12, values.get("raw", 0)) + bytes(10),
            "branches": self.branch_stack(event, branches, hw_index), "user_regs": registers,
            "user_stack": self.words(16, 0, 0, 8), "weight": word("weight"),
            "weight_struct": self.words(values.get("weight_struct", 3 << 48 | 2 << 32 | 1)),
            "data_src": word("data_src"),
            "transaction": word("transaction"), "intr_regs": registers,
            "phys_addr": word("phys_addr"), "cgroup": word("cgroup"),
            "data_page_size": self.words(4096), "code_page_size": self.words(2 << 20),
            "aux": self.words(8, 0)}
        self.add(9, b"".join(part for field, part in parts.items() if field in event.fields),
                 mode or (KERNEL if ip >= KERNEL_START else USER))

    def kernel(self, names, path="kallsyms"):
        """Maps a kernel with these functions, writes its symbols, and returns their addresses."""
        addresses = {name: KERNEL_START + FUNCTION_SIZE * n for n, name in enumerate(names, 1)}
        end = KERNEL_START + FUNCTION_SIZE * (len(names) + 1)
        symbols = {"_text": KERNEL_START, **addresses, "_etext": end}
        Path(path).write_text("".join(f"{at:x} T {name}\n" for name, at in symbols.items()),
                              errors="surrogateescape")
        self.mmap(-1, KERNEL_START, end - KERNEL_START, "[kernel.kallsyms]_text",
                  offset=KERNEL_START, mode=KERNEL)
        return addresses

    def group(self):
        self.features[17] = (self.pack("I", 1) + self.string("{anon_group}")
                             + self.pack("II", 0, len(self.events)))

    def compress(self, type, piece):
        """Makes the records so far one zstd stream of stored blocks, cut every `piece` bytes."""
        data, self.records = b"".join(self.records), []
        start = b"\x28\xb5\x2f\xfd\x00\x58"
        for at in range(0, len(data), piece):
            block = data[at:at + piece]
            block = start + (len(block) << 3).to_bytes(3, "little") + block
            start = b""
            self.add(type, self.words(len(block)) + block + bytes(-len(block) % 8)
                     if type == 83 else block)
        self.features[27] = self.pack("5I", 0, 1, 1, 1, 1 << 20)

    def all_features(self):
        names = self.pack("II", len(self.events), self.attr_size) + b"".join(
            self.attr(event) + self.pack("I", 1) + self.string(event.name) + self.words(event.id)
            for event in self.events)
        return dict(sorted({**self.features, 12: names}.items()))

    def write(self, path="perf.data", *, finished=True, long_size=8):
        ids = self.words(*(event.id for event in self.events))
        attrs = b"".join(self.attr(event) + self.words(104 + 8 * n, 8)
                         for n, event in enumerate(self.events))
        data, features = b"".join(self.records), self.all_features()
        data_offset = 104 + len(ids) + len(attrs)
        bits = sum(1 << feature for feature in features)
        bitmap = b"".join(self.pack("Q" if long_size == 8 else "I", bits >> at & 256**long_size - 1)
                          for at in range(0, 256, 8 * long_size))
        header = self.words(0x32454c4946524550, 104, self.attr_size + 16, 104 + len(ids),
                            len(attrs),
                            data_offset, len(data) * finished, 0, 0) + bitmap
        table, at = b"", data_offset + len(data) + 16 * len(features)
        for section in features.values():
            table += self.words(at, len(section))
            at += len(section)
        tail = table + b"".join(features.values()) if finished else b""
        Path(path).write_bytes(header + ids + attrs + data + tail)
        return path

    def write_pipe(self, path="perf.data"):
        records, self.records = self.records, []
        for event in self.events:
            self.add(64, self.attr(event) + self.words(event.id))
        for feature, section in self.all_features().items():
            self.add(80, self.words(feature) + section + bytes(-len(section) % 8))
        Path(path).write_bytes(self.words(0x32454c4946524550,
                                          16) + b"".join(self.records + records))
        self.records = records
        return path
