"""Everything that pinspect does on several cores, under ThreadSanitizer."""

import json
import os
import subprocess
import unittest

import harness
from analysis.built import build
from snapshot.shops import Shop

COMMANDS = (["histogram"], ["histogram", "--live"], ["objects", "*", "--limit", "5"],
            ["objects", "*", "--live", "--limit", "5"], ["why", "*"], ["retained", "--limit", "50"],
            ["verify"], ["waste"], ["sql", "SELECT count(*) FROM objects WHERE class LIKE '%e%'"])


def without_timing(document):
    return {key: value for key, value in document.items() if key not in ("pause_ms", "stops")}


class Races(unittest.TestCase):
    def check(self, target, commands=COMMANDS):
        program = harness.build_dir() / "tests/analysis/race-checked-build/pinspect"
        if not program.exists():
            harness.unavailable("clang with the sanitizers is not installed")
        for command in commands:
            # The sanitizer cannot cope with every randomized address space.
            done = subprocess.run([harness.require("setarch"), "-R", program, *target, "--json",
                                   "--threads", "4", *command], capture_output=True, text=True,
                                  env={**os.environ, "TSAN_OPTIONS": "halt_on_error=1"}, timeout=300)
            self.assertEqual((done.returncode, done.stderr), (0, ""), command)
            alone = harness.query(target, "--threads", 1, command)
            self.assertTrue(without_timing(json.loads(done.stdout)) == without_timing(alone), command)

    def test_a_process_with_lists_and_arrays(self):
        with build(["array 40000", "collect", "list 40000", "collect", "array 5000"]) as fixture:
            self.check(fixture.live)

    def test_a_snapshot_of_mono(self):
        with Shop("mono") as shop:
            shop.obey("orders 10000", "collect 1")
            self.check(shop.snapshot())

    def test_hash_tables_whose_two_searches_run_side_by_side(self):
        program = harness.compile_csharp(["bench/inspector/Server.cs", "bench/inspector/Workload.cs"])
        with harness.Fixture(harness.require("mono-sgen"), program, 20000) as server:
            self.assertEqual(server.read_line(), "ready")
            saved = harness.scratch_dir() / "saved"
            harness.run(server.live, "snapshot", saved)
        self.check(["--core", saved], (["retained", "--limit", "50"], ["diagnose"], ["diff", saved]))


if __name__ == "__main__":
    harness.main()
