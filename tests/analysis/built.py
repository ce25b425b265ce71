"""Heaps of a known shape, held by a real process."""

import harness


def build(lines):
    """Returns the fixture, with the addresses of its nodes as `addresses`."""
    fixture = harness.Fixture(harness.compile_tenure("tests/analysis/builder.c"))
    for line in [*lines, "done"]:
        fixture.process.stdin.write(line.encode("utf-8", "surrogateescape") + b"\n")
    fixture.addresses = fixture.read_line(timeout=300).split()
    return fixture
