"""Programs with symbols, each built into a folder of its own."""

import re

import harness
from hangs.common import wait_until_asleep

FOLDER = harness.SOURCE_DIR / "tests/lines"
QUICK_CORES = {"MALLOC_ARENA_MAX": "1", "MONO_DEBUG": "no-gdb-backtrace"}


def marked(name):
    """The line of each comment of one word in a source."""
    lines = enumerate((FOLDER / name).read_text().splitlines(), 1)
    return {mark[1]: number for number, line in lines if (mark := re.search(r"; // (\w+)$", line))}


def with_mcs(name, *flags):
    """A copy that the test may change, with its .mdb."""
    built = harness.compile_csharp(FOLDER / f"{name}.cs", ["-debug", "-warn:0", *flags])
    folder = harness.scratch_dir()
    for path in built.parent.iterdir():
        (folder / path.name).write_bytes(path.read_bytes())
    return folder / built.name


def with_roslyn(name, *flags):
    return harness.compile_with_roslyn(FOLDER / f"{name}.cs", *flags)


class Program(harness.Fixture):
    """`printed` is what it wrote before it was ready."""

    def __init__(self, *command, env=None):
        super().__init__(*command, env={**QUICK_CORES, **(env or {})})
        self.printed = self.read_until("ready")
        wait_until_asleep(self)
