"""Runs stress/ in every configuration. $STRESS_SEEDS and $STRESS_OPERATIONS lengthen it."""

import itertools
import json
import os
import subprocess
import unittest

import harness

SEEDS = int(os.environ.get("STRESS_SEEDS", 1))
OPERATIONS = int(os.environ.get("STRESS_OPERATIONS", 50_000))
FEATURES = ("concurrent", "evacuation", "compressed")
SOURCES = sorted(harness.SOURCE_DIR.glob("tests/tenure/stress/*.c"))
# In a short run, compiling the library takes most of the time.
SANITIZED = ("-O1" if SEEDS > 1 else "-O0", "-g1", "-fsanitize=address,undefined",
             "-fno-sanitize-recover=all")
TSAN = ("-O1", "-g1", "-fsanitize=thread")


class Stress(unittest.TestCase):
    def stress(self, program, offset, *words, operations=OPERATIONS, options=""):
        """Returns the counters, summed over the seeds."""
        totals = {}
        for run in range(SEEDS):
            command = [str(program), str(harness.seed() + offset + run), str(operations), *words]
            done = subprocess.run(command, capture_output=True, text=True, timeout=1200,
                                  env={**os.environ, "TENURE_OPTIONS": options,
                                       "ASAN_OPTIONS": "detect_leaks=0"})
            self.assertEqual(done.returncode, 0, f"{' '.join(command)}\n{done.stderr}")
            for name, value in json.loads(done.stdout).items():
                totals[name] = totals.get(name, 0) + value
        return totals

    def every_combination(self, program):
        for offset, chosen in enumerate(itertools.product((False, True), repeat=len(FEATURES))):
            words = list(itertools.compress(FEATURES, chosen))
            with self.subTest(features=words):
                totals = self.stress(program, offset, *words)
                self.assertEqual(totals["concurrent"] > 0, "concurrent" in words)
                self.assertEqual(totals["evacuated"] > 0, "evacuation" in words)
                for counter in ("reachable", "minor", "major", "lazily_swept", "finalized"):
                    self.assertGreater(totals[counter], 0, counter)

    def test_every_combination(self):
        self.every_combination(self.plain())

    def test_every_combination_under_sanitizers(self):
        self.every_combination(self.sanitized())

    def test_with_records_under_sanitizers(self):
        self.assertGreater(self.stress(self.sanitized(), 0, *FEATURES, "records")["reachable"], 0)

    def test_a_heap_that_keeps_running_out(self):
        totals = self.stress(self.sanitized(), 0, "concurrent", "evacuation", "tight")
        self.assertGreater(totals["failed_allocations"], 0)

    def test_pauses_that_the_system_gives_no_memory(self):
        program = harness.compile_tenure([*SOURCES, "tests/tenure/starve.c"])
        for offset, words in enumerate([(*FEATURES, "sleepers"),
                                        ("concurrent", "evacuation", "records")]):
            with self.subTest(features=words):
                self.assertGreater(self.stress(program, offset, *words)["reachable"], 0)

    def test_children_that_are_forked_at_any_moment(self):
        totals = self.stress(self.plain(), 0, "concurrent", "evacuation", "fork")
        self.assertGreater(totals["forks"], 0)

    def test_a_graph_that_takes_the_marker_a_while(self):
        totals = self.stress(self.plain(), 0, "concurrent", "evacuation", "wide")
        self.assertGreater(totals["concurrent"], 0)

    def test_fibers_that_sleep_while_others_write_to_them(self):
        cases = [(FEATURES, ""), (("concurrent", "evacuation", "tight"), ""),
                 (("concurrent", "fork"), ""), (("evacuation",), "no-write-watch")]
        for offset, (words, options) in enumerate(cases):
            with self.subTest(features=words):
                totals = self.stress(self.plain(), offset, *words, "sleepers", options=options)
                self.assertGreater(totals["reachable"], 0)

    def test_a_quarantine_reports_nothing(self):
        for offset, (program, words) in enumerate(itertools.product(
                (self.plain(), self.sanitized()),
                (FEATURES, ("concurrent", "tight", "records")))):
            with self.subTest(program=program, features=words):
                totals = self.stress(program, offset, *words, "quarantine",
                                     operations=OPERATIONS // 4)
                self.assertGreater(totals["major"], 0)

    def test_threads_that_pretenure(self):
        cases = [(self.sanitized(), FEATURES), (self.plain(), ("concurrent", "wide", "fork")),
                 (self.plain(), ("concurrent", "evacuation", "tight")),
                 (self.watched(), ("concurrent", "evacuation"))]
        for offset, (program, words) in enumerate(cases):
            with self.subTest(features=words):
                totals = self.stress(program, offset, *words, "pretenure",
                                     options="pause-goal-us=5000")
                self.assertGreater(totals["pretenured"], 0)

    def test_with_a_pause_goal(self):
        totals = self.stress(self.sanitized(), 0, "concurrent", "wide", operations=OPERATIONS // 2,
                             options="pause-goal-us=2000,pause-threads=3")
        self.assertGreater(totals["concurrent"], 0)

    def test_threadsanitizer_finds_no_race(self):
        program = self.watched()
        for offset, words in enumerate([("concurrent", "evacuation", "sleepers"),
                                        (*FEATURES, "records")]):
            with self.subTest(features=words):
                totals = self.stress(program, offset, *words, operations=OPERATIONS // 4,
                                     options="pause-threads=3")
                self.assertGreater(totals["concurrent"], 0)

    def test_threadsanitizer_finds_no_race_when_threads_stand_in_for_the_marker(self):
        totals = self.stress(self.watched(), 0, "concurrent", "evacuation", "wide",
                             operations=OPERATIONS // 8, options="pause-goal-us=2000")
        self.assertGreater(totals["concurrent"], 0)

    @staticmethod
    def watched():
        return harness.compile_tenure(SOURCES, TSAN,
                                      library_flags=(*TSAN, "-DTENURE_CEMENT_THRESHOLD=2"))

    @staticmethod
    def plain():
        return harness.compile_tenure(SOURCES)

    @staticmethod
    def sanitized():
        return harness.compile_tenure(SOURCES, SANITIZED, library_flags=SANITIZED, shared=True)


if __name__ == "__main__":
    harness.main()
