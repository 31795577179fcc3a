"""Recordings of loads and stores on a machine with two NUMA nodes."""

from .perfdata import CONTEXT_USER, USER, Event, Recording, padded

LOAD, STORE = 2, 4
NO_LEVEL, HIT, MISS, L1, FILL_BUFFER, L2, L3, RAM, REMOTE_RAM, _, REMOTE_CACHE, _, IO, UNCACHED = (
    1 << bit for bit in range(14))
NO_SNOOP, SNOOP_HIT, HITM, PEER = 2 << 19, 4 << 19, 16 << 19, 2 << 38
LOCKED, BLOCKED = 2 << 24, 6 << 40
MAP_SHARED, MAP_PRIVATE = 1, 2
CODE, DATA = 0x10000000, 0x20000000


def source(operation, level, flags=0, *, number=0, remote=0, hops=0):
    return operation | level << 5 | flags | number << 33 | remote << 37 | hops << 43


PLAIN_LOAD, PLAIN_STORE = source(LOAD, HIT | L1), source(STORE, HIT | L1)
LOCAL_HITM, REMOTE_HITM = source(LOAD, HIT | L3, HITM), source(LOAD, HIT | REMOTE_CACHE, HITM)
LOCAL_PEER = source(LOAD, HIT | L2, PEER)
SOURCES = (
    PLAIN_LOAD | BLOCKED, PLAIN_STORE, LOCAL_HITM, LOCAL_HITM | LOCKED, REMOTE_HITM, LOCAL_PEER,
    source(LOAD, HIT | REMOTE_CACHE, PEER), source(LOAD, HIT | REMOTE_CACHE, SNOOP_HIT),
    *(source(LOAD, HIT | level, NO_SNOOP) for level in (FILL_BUFFER, L2, L3, RAM)),
    source(LOAD, HIT | REMOTE_RAM, SNOOP_HIT), source(STORE, MISS | L1), source(STORE, NO_LEVEL))
WITHOUT_A_COLUMN = (source(LOAD, HIT | IO), source(LOAD, HIT | UNCACHED), source(LOAD, MISS | L3),
                    source(STORE, HIT | UNCACHED), source(1, NO_LEVEL))


class Machine(Recording):
    """The process 10 has a program at CODE, and private memory at DATA."""

    def __init__(self, more_fields="", **options):
        fields = "ip tid time addr cpu period weight data_src " + more_fields
        super().__init__(Event("cpu/mem-loads/", fields, type=4), **options)
        self.time = 0
        self.features[14] = self.pack("I", 2) + b"".join(
            self.pack("IQQ", node, 100, 10) + self.string(cpus)
            for node, cpus in enumerate(("0-3", "4-7")))
        self.features[22] = self.words(1, 1 << 27, 2, 0, 64, 64, 0x0f, 1, 64, 64, 0xf0)
        for thread in range(4):
            self.comm(10, f"worker{thread}" if thread else "server", tid=10 + thread)
        self.mmap(10, CODE, 0x1000, "/gone/server")
        self.map(10, DATA, "//anon")

    def now(self):
        self.time += 1
        return self.time

    def map(self, pid, start, path, flags=MAP_PRIVATE, *, inode=0, offset=0):
        body = self.pack("iiQQQIIQQII", pid, pid, start, 1 << 24, offset, 0, 1, inode, 0, 3, flags)
        self.sideband(10, body + padded(path), USER | 1 << 13, pid, pid, self.now())

    def access(self, offset, word, *, pid=10, tid=0, code=0, count=1, callers=(), **values):
        """The offset counts from DATA, the code and its callers from CODE, the tid from the pid."""
        ip = values.pop("ip", CODE + 0x10 + code)
        for _ in range(count):
            self.sample(pid, self.now(), ip, tid=pid + tid, addr=DATA + offset, data_src=word,
                        chain=(CONTEXT_USER, ip, *(CODE + caller for caller in callers)),
                        **{"weight": 100, **values})
