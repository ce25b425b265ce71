"""usage: whole_suite.py

Runs the Mono tests that have a meaning on Boehm, on each player in $UNITY_PLAYERS. That is a list,
separated by colons, of the folders of Linux games or servers. $TESTS may name some of the test
files, and $CASES may be a pattern for the names of their tests.
"""

import fnmatch
import importlib.util
import os
import subprocess
import sys
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import harness
from unity import common, players

# Each file, and the beginnings of the names of its classes and tests that are left out. They are
# about SGen, its pins, ahead-of-time code, the interpreter, or the names of unexported functions.
SUITE = {
    "unity/test_game.py": [],
    # Unity scans arrays of structs exactly, so test_game.py stands for these two.
    "boehm/test_heap.py": ["a_path_through_a_number", "the_survivors_are_those"],
    "boehm/test_running.py": [],
    "mono/test_census.py": ["Modes", "Sweeper", "counts_and_names_are_the_log"],
    "mono/test_churn.py": [],
    "mono/test_fields.py": [],
    "mono/test_roots.py": ["a_consumed_queue", "every_kind_of_static"],
    "mono/test_threads.py": ["every_thread_of", "native_frames_lie"],
    "mono/test_unloading.py": [],
    "mono/test_values.py": ["young_objects", "format_1"],
    "hangs/test_awaits.py": [],
    # Boehm itself frees what only an interpreted local holds.
    "hangs/test_crashes.py": ["an_interpreted_local"],
    # A hash code inflates no lock, and a stale word may share the finalizer queue's objects.
    "hangs/test_hangs.py": ["locks_that_nobody", "what_the_finalizers_backlog"],
    "hangs/test_processor.py": [],
    "hangs/test_readable.py": ["the_finding_about_pins", "a_terminal_gets"],
    "hangs/test_waits.py": [],
    # The last makes a call of 6.12's class library that Unity's later runtimes lack.
    "lines/test_lines.py": ["Sites", "NativeLines", "ahead_of_time", "pins_and_roots", "stripped",
                            "null_reference_in_an_async"],
    "monitor/test_crashes.py": ["OnStrippedMono"],
    # Boehm signals idle threads too, whose handlers then take a quarter of the time.
    "profile/test_cpu.py": ["OnSystemMono", "by_ptrace_while_the_collector"],
}
# Before 2021.2, ConditionalWeakTable keeps all that it holds.
NEED_EPHEMERONS = ["weak_handles_and_weak_tables"]
# The smaller of Unity's two class libraries has no app domains, and cannot emit code.
NEED_WHOLE_LIBRARY = ["Unloading", "Lines", "each_app_domain", "objects_of_an_unloaded_domain",
                      "traces_are_those", "a_stalls_peer", "classes_of_one_name", "assemblies",
                      "expressions", "mistakes_are", "statics", "what_a_healthy_program",
                      "new_methods"]


def each_test(suite):
    for item in suite:
        yield from each_test(item) if isinstance(item, unittest.TestSuite) else [item]


def what_cannot_run(game):
    with common.start(game.program) as program:
        has_domains = program.request("has app domains")
    return ([] if has_domains else NEED_WHOLE_LIBRARY) + (
        NEED_EPHEMERONS if game.as_mono().version.startswith("5.") else [])


def is_wanted(test, left_out):
    if "tenure" in type(test).__name__.lower():
        return False
    names = type(test).__name__, test.id().rpartition(".test_")[2]
    return (fnmatch.fnmatch(names[1], os.environ.get("CASES", "*"))
            and not any(name.startswith(tuple(left_out)) for name in names))


def run_file(folder, file, *left_out):
    """In this process, with the game in place of every Mono."""
    mono = players.installed(folder).as_mono()
    harness.mono_runtimes = harness.build.mono_runtimes = lambda: [mono]
    harness.boehm_mono = lambda: mono
    path = harness.SOURCE_DIR / "tests" / file
    sys.path.insert(0, str(path.parent))
    specification = importlib.util.spec_from_file_location(path.stem, path)
    module = sys.modules[path.stem] = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(module)
    tests = each_test(unittest.defaultTestLoader.loadTestsFromModule(module))
    result = unittest.TextTestRunner(verbosity=2).run(
        unittest.TestSuite(test for test in tests if is_wanted(test, left_out)))
    print(f"{result.testsRun} run, {len(result.skipped)} skipped")
    return result.wasSuccessful()


def run_player(player, path):
    os.environ["PATH"] = path
    game = players.install(player, harness.scratch_dir())
    print(f"==== {player}: Mono {game.as_mono().version}", flush=True)
    os.environ.update(PATH=f"{game.compiler.parent}:{path}", UNITY_GAME=str(game.program.parent))
    left_out = what_cannot_run(game)

    def passes(file):
        done = subprocess.run(
            [sys.executable, "-B", __file__, game.program.parent, file, *SUITE[file], *left_out],
            text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        print(f"{done.stdout}FAIL: {file}" if done.returncode
              else f"PASS: {file} ({done.stdout.splitlines()[-1]})", flush=True)
        return done.returncode == 0

    files = [name.removeprefix("tests/") for name in os.environ.get("TESTS", "").split()]
    with ThreadPoolExecutor(2) as pool:
        return all(list(pool.map(passes, files or SUITE)))


def main():
    if len(sys.argv) > 2:
        return run_file(Path(sys.argv[1]), *sys.argv[2:])
    folders = [each for each in os.environ.get("UNITY_PLAYERS", "").split(":") if each]
    if not folders:
        sys.exit(__doc__)
    path = os.environ["PATH"]
    return all([run_player(folder, path) for folder in folders])


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
