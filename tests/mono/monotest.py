"""What the Mono tests share: fixtures, and a copy of each test class for every runtime."""

import json
import os
import sys
import unittest

import harness

_FLAGS = ["-unsafe", "-optimize", "-codepage:utf8", "-warn:0"]
# gcore writes out the 64 MB that glibc reserves for each further arena, and a Mono that is killed
# would run gdb on itself.
_QUICK_CORES = {"MALLOC_ARENA_MAX": "1", "MONO_DEBUG": "no-gdb-backtrace"}


def assembly(name):
    return harness.compile_csharp([f"tests/mono/{name}.cs", "tests/mono/Driver.cs"], _FLAGS)


class Program(harness.Fixture):
    """A fixture that is built on Driver.cs, once it is ready."""

    def __init__(self, *command, env=None, **options):
        super().__init__(*command, env={**_QUICK_CORES, **(env or {})}, **options)
        assert self.read_line() == "ready"

    def request(self, line):
        return json.loads(self.ask(line))

    def query(self, *arguments, **options):
        return harness.query(self.live, *arguments, **options)


class Case(unittest.TestCase):
    mono = None
    maxDiff = None

    @classmethod
    def share(cls, name, *arguments, **options):
        """Starts a fixture for all the tests of the class."""
        program = Program(cls.mono.program, assembly(name), *arguments, **options)
        cls.addClassCleanup(program.close)
        return program

    def start(self, name, *arguments, mono_options=(), **options):
        return self.adopt(
            Program(self.mono.program, *mono_options, assembly(name), *arguments, **options))

    def adopt(self, fixture):
        self.addCleanup(fixture.close)
        return fixture

    @classmethod
    def is_at_least(cls, major):
        return int(cls.mono.version.split(".")[0]) >= major

    def only(self, items, **wanted):
        """The one item that has these values. `cls` stands for the key "class"."""
        found = matching(items, **wanted)
        self.assertEqual(len(found), 1, f"{wanted} in {str(items)[:3000]}")
        return found[0]


def since(major):
    """Marks a test of something that older runtimes lack. They do not get it; CI allows no skip."""
    def mark(test):
        test.since = major
        return test
    return mark


def on_one_mono(test):
    """Marks a test, or a class under on_every_mono, whose result does not depend on the release.

    It runs on the system's Mono alone, unless $EVERY_MONO is set, as `make stress` does.
    """
    test.is_for_one_mono = not os.environ.get("EVERY_MONO")
    return test


def _is_left_out(test, case):
    is_for_one = any(getattr(each, "is_for_one_mono", False) for each in (test, case))
    return (not case.is_at_least(getattr(test, "since", 0))
            or is_for_one and case.mono != harness.mono_runtimes()[0])


def on_every_mono(case):
    """Replaces a class by one for each runtime, named like Pins_6_8."""
    try:
        runtimes = harness.mono_runtimes()
    except unittest.SkipTest as reason:
        return unittest.skip(str(reason))(case)
    module = sys.modules[case.__module__]
    for mono in runtimes:
        name = "_".join([case.__name__, *mono.version.split(".")[:2]])
        while hasattr(module, name):
            name += "_"
        copy = type(name, (case,), {"mono": mono, "__module__": case.__module__})
        for test in unittest.defaultTestLoader.getTestCaseNames(case):
            if _is_left_out(getattr(case, test), copy):
                setattr(copy, test, None)
        setattr(module, name, copy)
    return None


def matching(items, **wanted):
    return [item for item in items
            if all(item.get("class" if key == "cls" else key) == value
                   for key, value in wanted.items())]


def tallies(histogram):
    return {row["name"]: {"count": row["count"], "bytes": row["bytes"]}
            for row in histogram["classes"]}


def counts(histogram):
    return {row["name"]: row["count"] for row in histogram["classes"]}


def frame_names(thread, kind):
    return [frame["name"] for frame in thread["frames"] if frame["kind"] == kind]
