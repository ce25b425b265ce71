"""Writing odd cores, and finding the parts of real ones."""

import struct
from typing import NamedTuple

LOAD, NOTE = 1, 4
NT_PRSTATUS, NT_FILE = 1, 0x46494C45
_HEADER = struct.Struct("<16sHHIQQQIHHHHHH")
_SEGMENT = struct.Struct("<IIQQQQQQ")


class Segment(NamedTuple):
    type: int
    flags: int
    offset: int
    address: int
    physical: int
    file_size: int
    memory_size: int
    alignment: int


def segments(core):
    header = _HEADER.unpack_from(core)
    return [Segment(*_SEGMENT.unpack_from(core, header[5] + i * _SEGMENT.size))
            for i in range(header[10])]


def note(owner, note_type, contents):
    def padded(data):
        return data + bytes(-len(data) % 4)

    name = owner.encode() + b"\0"
    return struct.pack("<III", len(name), len(contents),
                       note_type) + padded(name) + padded(contents)


def build(loads, notes=b"", machine=62, claimed_size=None):
    """A core with `loads`, a list of (address, bytes), in that order."""
    count = len(loads) + 1
    offset = _HEADER.size + count * _SEGMENT.size
    table = [_SEGMENT.pack(NOTE, 0, offset, 0, 0, len(notes), 0, 4)]
    offset += len(notes)
    for address, data in loads:
        size = claimed_size or len(data)
        table.append(_SEGMENT.pack(LOAD, 6, offset, address, 0, size, size, 1))
        offset += len(data)
    many = count >= 0xFFFF
    header = _HEADER.pack(b"\x7fELF\2\1\1", 4, machine, 1, 0, _HEADER.size, offset * many, 0,
                          _HEADER.size, _SEGMENT.size, min(count, 0xFFFF), 64, many, 0)
    section = struct.pack("<IIQQQQIIQQ", 0, 0, 0, 0, 0, 1, 0, count, 0, 0) * many
    return b"".join([header, *table, notes, *(data for _, data in loads), section])
