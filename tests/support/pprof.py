"""Reads a pprof file with nothing but the rules of protobuf's wire format."""

import gzip
from collections import defaultdict
from pathlib import Path
from types import SimpleNamespace


def varint(data, at):
    value = shift = 0
    while data[at] & 0x80:
        value, shift, at = value | (data[at] & 0x7f) << shift, shift + 7, at + 1
    return value | data[at] << shift, at + 1


def fields(data):
    """For each field's number, the list of its values."""
    found, at = defaultdict(list), 0
    while at < len(data):
        key, at = varint(data, at)
        value, at = varint(data, at)
        if key & 7 == 2:
            value, at = data[at:at + value], at + value
        found[key >> 3].append(value)
    return found


def number(message, field):
    return (message[field] or [0])[-1]


def packed(message, field):
    data, values, at = b"".join(message[field]), [], 0
    while at < len(data):
        value, at = varint(data, at)
        values.append(value)
    return values


def read(path):
    """Fails for text that is not UTF-8, and for ids that do not count from 1, as Parca would."""
    profile = fields(gzip.decompress(Path(path).read_bytes()))
    texts = [text.decode() for text in profile[6]]
    assert texts[0] == ""

    def text(message, field):
        return texts[number(message, field)]

    def table(field, make):
        messages = [fields(data) for data in profile[field]]
        assert [number(message, 1) for message in messages] == list(range(1, len(messages) + 1))
        return [None] + [make(message) for message in messages]

    def line(message):
        return (*functions[number(message, 1)], number(message, 2))

    mappings = table(3, lambda m: SimpleNamespace(
        start=number(m, 2), end=number(m, 3), offset=number(m, 4), path=text(m, 5),
        build_id=text(m, 6)))
    functions = table(5, lambda m: (text(m, 2), text(m, 4)))
    locations = table(4, lambda m: SimpleNamespace(
        mapping=mappings[number(m, 2)], address=number(m, 3),
        lines=[line(fields(data)) for data in m[4]]))
    samples = [SimpleNamespace(
        stack=[locations[id] for id in packed(m, 1)], values=packed(m, 2),
        labels={text(label, 1): text(label, 2) or number(label, 3) for label in map(fields, m[3])})
        for m in map(fields, profile[2])]
    return SimpleNamespace(
        columns=[(text(m, 1), text(m, 2)) for m in map(fields, profile[1])], samples=samples,
        mappings=mappings[1:], texts=texts, start=number(profile, 9), duration=number(profile, 10),
        default_column=text(profile, 14),
        totals=[sum(column) for column in zip(*(sample.values for sample in samples))])
