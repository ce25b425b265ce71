"""Reads and rewrites a snapshot's note, knowing only what docs/snapshot-format.md says."""

import gzip
import re
import struct
import zlib

import harness

FOLDER = harness.SOURCE_DIR / "tests/snapshot"
NOTE_TYPE = 0x534E4150
SUMS_TYPE = 0x53554D53
PAGE = 4096
CHUNK = 65536
_SEGMENT = struct.Struct("<IIQQQQQQ")
_NOTE_HEADER = struct.Struct("<III12s")
_FIELD = re.compile(r"(\d+) `(\w+)`(?:\[\])? ?(\w*)")


def documented_messages():
    """{message: {field: (number, type)}}"""
    page = (harness.SOURCE_DIR / "docs/snapshot-format.md").read_text()
    return {message: {name: (int(number), kind) for number, name, kind in _FIELD.findall(fields)}
            for message, fields in re.findall(r"^\| (\w+) \| (\d+ `.*) \|$", page, re.MULTILINE)}


MESSAGES = documented_messages()


def _varint(value):
    out = bytearray()
    while value >= 0x80:
        out.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes([*out, value])


def _take_varint(data, at):
    value = shift = 0
    while True:
        value |= (data[at] & 0x7F) << shift
        at, shift = at + 1, shift + 7
        if data[at - 1] < 0x80:
            return value, at


class Message:
    """`fields` maps each number to a list of ints, bytes or Messages. Index by a field's name."""

    def __init__(self, kind, data=b"", /, **values):
        self.kind = kind
        self.fields = {}
        kinds = dict(MESSAGES[kind].values())
        at = 0
        while at < len(data):
            tag, at = _take_varint(data, at)
            value, at = _take_varint(data, at)
            if tag & 7 == 2:
                value, at = data[at:at + value], at + value
                if kinds.get(tag >> 3) in MESSAGES:
                    value = Message(kinds[tag >> 3], value)
            self.fields.setdefault(tag >> 3, []).append(value)
        for name, value in values.items():
            self[name] = value

    def __getitem__(self, name):
        return self.fields.setdefault(MESSAGES[self.kind][name][0], [])

    def __setitem__(self, name, value):
        self[name][:] = value if isinstance(value, list) else [value]

    def walk(self):
        yield self
        for values in list(self.fields.values()):
            for value in values:
                if isinstance(value, Message):
                    yield from value.walk()

    def __bytes__(self):
        out = []
        for number, values in self.fields.items():
            for value in values:
                if isinstance(value, int):
                    out += [_varint(number << 3), _varint(value)]
                else:
                    data = bytes(value)
                    out += [_varint(number << 3 | 2), _varint(len(data)), data]
        return b"".join(out)


def version_1():
    """The bytes of the snapshot that the first release wrote of shop.c."""
    return gzip.decompress((FOLDER / "version-1.gz").read_bytes())


class Snapshot:
    def __init__(self, data):
        self.data = data
        self.table, = struct.unpack_from("<Q", data, 32)
        count, = struct.unpack_from("<H", data, 56)
        self.segments = [list(_SEGMENT.unpack_from(data, self.table + i * _SEGMENT.size))
                         for i in range(count)]
        start = self.segments[0][2]
        _, size, kind, owner = _NOTE_HEADER.unpack_from(data, start)
        assert (kind, owner.rstrip(b"\0")) == (NOTE_TYPE, b"PINSPECT")
        start += _NOTE_HEADER.size
        self.note_end = start + size
        self.version, = struct.unpack_from("<I", data, start)
        self.message = Message("snapshot", data[start + 4:start + size])

    def add(self, table, item):
        """Appends to `names` or `values`, and returns the item's place."""
        self.message[table].append(item)
        return len(self.message[table])

    def type_named(self, name):
        place = self.message["names"].index(name.encode()) + 1
        return next(each for each in self.message["types"] if each["name"] == [place])

    def contents(self):
        return struct.pack("<I", self.version) + bytes(self.message)

    def damage(self, chance):
        """Changes a few numbers and keeps the note well-formed, so that the damage gets further."""
        places = {}
        for message in self.message.walk():
            for number, values in message.fields.items():
                places.setdefault((message.kind, number), []).extend(
                    (values, i) for i, value in enumerate(values) if isinstance(value, int))
        kinds = [each for each in places.values() if each]
        for alike in chance.sample(kinds, chance.choice([1, 3, 6])):
            values, i = chance.choice(alike)
            other, k = chance.choice(alike)
            limit = 1 << (64 if values[i] >> 32 else 32)
            values[i] = chance.choice([0, 1, -1, limit // 2, values[i] * 2, values[i] - 8,
                                       values[i] + 1, values[i] + 8, other[k]]) % limit

    def __bytes__(self):
        """Laid out anew, with checksums if its version has them."""
        old_start = min(segment[2] for segment in self.segments[1:]) // PAGE * PAGE
        body = self.data[old_start:]
        notes = _note(NOTE_TYPE, self.contents())
        if self.version >= 3:
            sums = [zlib.crc32(body[at:at + CHUNK]) for at in range(0, len(body), CHUNK)]
            notes += _note(SUMS_TYPE, struct.pack(f"<{len(sums) + 1}I", *sums, 0))
        segments = [list(segment) for segment in self.segments]
        segments[0][2], segments[0][5] = self.table + len(segments) * _SEGMENT.size, len(notes)
        start = -(-(segments[0][2] + len(notes)) // PAGE) * PAGE
        for segment in segments[1:]:
            segment[2] += start - old_start
        table = b"".join(_SEGMENT.pack(*segment) for segment in segments)
        head = self.data[:self.table] + table + notes
        if self.version >= 3:
            head = head[:-4] + struct.pack("<I", zlib.crc32(head[:-4]))
        return head.ljust(start, b"\0") + body


def _note(kind, contents):
    padding = bytes(-len(contents) % 4)
    return _NOTE_HEADER.pack(9, len(contents), kind, b"PINSPECT") + contents + padding


def reseal(data):
    """Makes the checksums in a mutable buffer agree with it, so that its damage gets past them."""
    at = data.find(struct.pack("<I", SUMS_TYPE) + b"PINSPECT") - 8
    if at < 0:
        return
    first = at + _NOTE_HEADER.size
    last = first + _NOTE_HEADER.unpack_from(data, at)[1] - 4
    if not first <= last <= len(data) - 4:
        return
    start = -(-(last + 4) // PAGE) * PAGE
    for place, chunk in zip(range(first, last, 4), range(start, len(data), CHUNK)):
        struct.pack_into("<I", data, place, zlib.crc32(data[chunk:chunk + CHUNK]))
    struct.pack_into("<I", data, last, zlib.crc32(data[:last]))
