"""What the tests of hangs and crashes share."""

import json
import time
from pathlib import Path

import harness

# gcore writes out the 64 MB that glibc reserves for each further arena, and a Mono that crashes
# would run gdb on itself.
QUICK_CORES = {"MALLOC_ARENA_MAX": "1", "MONO_DEBUG": "no-gdb-backtrace"}
# An unbuffered stderr takes 8 KB of stack to print to. The crash report of Mono 4.8 then overruns
# its signal stack, and how it dies depends on what is mapped below.
ROOM_FOR_CRASH_REPORT = ["stdbuf", "-eL"]
MEMORY_KINDS = {"leak", "native", "pins", "waste"}


def assembly(name):
    return harness.compile_csharp(f"tests/hangs/{name}.cs", ["-optimize", "-warn:0"])


def wait_until(condition):
    """Returns the condition's first true result."""
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline, "the fixture never got there"
        time.sleep(0.05)
    return result


def wait_until_asleep(fixture):
    """A thread cannot say that it has blocked, so this waits until none is left running."""
    def states():
        try:
            return {task.name: (task / "stat").read_text().rpartition(")")[2].split()[0]
                    for task in Path(f"/proc/{fixture.pid}/task").iterdir()}
        except (FileNotFoundError, ProcessLookupError):
            return {}

    def is_asleep():
        first = states()
        return set(first.values()) == {"S"} and states() == first == states()

    wait_until(is_asleep)


def answers(target, *commands, status=0):
    """The JSON of several commands from one pause, by command."""
    text = harness.run(target, "--json", "--limit", "0", stdin="\n".join(commands), status=status).stdout
    documents, decoder = [], json.JSONDecoder()
    while text := text.lstrip():
        document, end = decoder.raw_decode(text)
        documents.append(document)
        text = text[end:]
    return dict(zip(commands, documents, strict=True))


def troubles(diagnosis):
    """Its findings of hangs and crashes."""
    return [finding for finding in diagnosis["findings"] if finding["kind"] not in MEMORY_KINDS]


def names(frames):
    return [frame["name"] for frame in frames]


def start_readable(mono, *arguments):
    program = harness.Fixture(mono.program,
                              harness.compile_csharp("tests/hangs/Readable.cs", ["-debug"]),
                              *arguments)
    assert program.read_line() == "ready"
    wait_until_asleep(program)
    return program


def line_of(word):
    """The number, as text, of the line of Readable.cs that has this comment."""
    lines = (harness.SOURCE_DIR / "tests/hangs/Readable.cs").read_text().splitlines()
    (number,) = [number for number, line in enumerate(lines, 1) if line.endswith(f"// {word}")]
    return str(number)
