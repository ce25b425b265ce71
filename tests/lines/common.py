"""Programs with symbols, each built into a folder of its own."""

import os
import re
import subprocess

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


def roslyn_of(mono):
    return mono.program.with_name("csc")


def with_roslyn(mono, name, *flags):
    program = harness.scratch_dir() / f"{name}.exe"
    subprocess.run([roslyn_of(mono), *flags, f"-out:{program}", FOLDER / f"{name}.cs"],
                   env={**os.environ, "PATH": f"{mono.program.parent}:{os.environ['PATH']}"},
                   check=True, stdout=subprocess.DEVNULL)
    return program


class Program(harness.Fixture):
    """`printed` is what it wrote before it was ready."""

    def __init__(self, *command, env=None):
        super().__init__(*command, env={**QUICK_CORES, **(env or {})})
        self.printed = self.read_until("ready")
        wait_until_asleep(self)
