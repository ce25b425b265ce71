"""Heaps of a known shape, held by a real process."""

import harness


def build(lines):
    """Returns the fixture, with the addresses of its nodes as `addresses`."""
    fixture = harness.Fixture(harness.compile_tenure("tests/analysis/builder.c"))
    fixture.process.stdin.write("\n".join([*lines, "done\n"]).encode("utf-8", "surrogateescape"))
    fixture.addresses = fixture.read_line(timeout=300).split()
    return fixture
