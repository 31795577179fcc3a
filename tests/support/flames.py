"""A recording whose flame graph is known, and a reader of the data in a page."""

import base64
import json
import re
import zlib
from collections import Counter
from pathlib import Path

from support.perfdata import CONTEXT_KERNEL, Event, Recording

MS = 1_000_000
START = 1000 * MS
FIELDS = "identifier ip tid time period callchain"
LONG_NAME = "std::vector<int, std::allocator<int> >::push_back(int const&)"
LONG_SYMBOL = "_ZNSt6vectorIiSaIiEE9push_backERKi"
NAMING = ("--kallsyms", "kallsyms", "--demangle-kernel")
HOSTILE = ["</script><script>alert(1)</script>", "<img>", "]]><!--&amp;",
           "a\"b';c\\", "\udcff\udcc3-\uffff", "@data@"]
HOSTILE_COMM = "</title>\n<b>\x1b"


class Story(Recording):
    """Stacks of kernel functions, since those take no more than a text file to name."""

    def __init__(self, names, *events, symbols="kallsyms"):
        super().__init__(*events or [Event(fields=FIELDS)])
        self.addresses = self.kernel(names, symbols)

    def stack(self, path, time, period=MS, tid=10, event=0):
        chain = [self.addresses[name] + 8 for name in reversed(path)]
        self.sample(10, time, chain[0], tid=tid, event=event, period=period,
                    chain=[CONTEXT_KERNEL, *chain])


def server(parse_period=MS):
    """100 samples of cpu-clock, one each millisecond, and 5 of page-faults."""
    story = Story(["main", "parse", "render", "walk", LONG_SYMBOL], Event(fields=FIELDS),
                  Event("page-faults", FIELDS, config=2, id=2))
    story.comm(10, "server")
    story.comm(10, "server", tid=11)
    script = (30 * [(["main", "parse"], parse_period, 10)]
              + 20 * [(["main", "parse", LONG_SYMBOL], MS, 10)]
              + 40 * [(["main", "render", "walk", "walk"], MS, 11)]
              + 10 * [(["main", "render", LONG_SYMBOL], MS, 11)])
    for number, (path, period, tid) in enumerate(script):
        story.stack(path, START + number * MS, period, tid)
    for number in range(5):
        story.stack(["main", "render"], START + number * MS, 7, event=1)
    return story


def hostile():
    """One stack of all the names, in a thread with such a name, from such a command line."""
    story = Story(HOSTILE)
    story.comm(10, HOSTILE_COMM)
    story.features[11] = story.pack("I", 2) + story.string("--") + story.string(HOSTILE[0])
    story.stack(HOSTILE, START)
    return story


class Page:
    """`cells` are (series, step, path of names, samples, period)."""

    def __init__(self, path="flame.html"):
        packed = re.search(r'<script id="data"[^>]*>(.*?)<', Path(path).read_text())[1]
        line, rest = b"".join(zlib.decompress(base64.b64decode(part, validate=True))
                              for part in packed.split(" ")).split(b"\n", 1)
        self.head = head = json.loads(line)
        numbers = (sum((byte & 127) << 7 * place for place, byte in enumerate(number))
                   for number in re.findall(rb"[\x80-\xff]*[\x00-\x7f]", rest))
        distances, functions, calls, owns = ([next(numbers) for _ in range(head["nodes"])]
                                             for _ in range(4))
        paths = [()]
        for node in range(1, head["nodes"]):
            paths.append((*paths[node - distances[node]],
                          head["functions"][functions[node]]["name"]))
        self.lines = {path: (head["lines"][call], head["lines"][own])
                      for path, call, own in zip(paths, calls, owns)}
        places = []
        while len(places) < head["cells"]:
            series, step, node = head["series"][next(numbers)], next(numbers), 0
            for _ in range(next(numbers)):
                node += next(numbers)
                places.append((series, step, paths[node]))
        self.cells = [(*place, next(numbers), next(numbers)) for place in places]

    def periods(self, side=0, measure=0):
        sums = Counter()
        for series, _, path, _, period in self.cells:
            if (series["side"], series["measure"]) == (side, measure):
                sums[path] += period
        return sums

    def kinds(self):
        return {(code["name"], self.head["kinds"][code["kind"]]["label"])
                for code in self.head["functions"]}
