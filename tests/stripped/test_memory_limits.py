"""Wherever memory runs out, pinspect says so. $STRESS tries many more limits."""

import os
import resource
import subprocess
import unittest

import harness
from hangs.common import wait_until_asleep
from mono.monotest import Program, assembly

MIB = 1 << 20
STEP = MIB // 4 if os.environ.get("STRESS") else 3 * MIB
LOADER_FAILED = 127


class MemoryLimits(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.program = Program(harness.require("mono-sgen"), assembly("Leaks"))
        cls.addClassCleanup(cls.program.close)
        cls.program.request("subscribe")
        wait_until_asleep(cls.program)

    def raise_limit_until_answered(self, kind, *arguments):
        expected = harness.run(*arguments).stdout
        refusals = 0
        for limit in range(16 * MIB, 2048 * MIB, STEP):
            done = subprocess.run(
                [harness.PINSPECT, *map(str, arguments)], capture_output=True, text=True,
                preexec_fn=lambda: resource.setrlimit(kind, (limit, limit)))
            if done.returncode == 0:
                self.assertEqual(done.stdout, expected, limit)
                self.assertGreater(refusals, 0)
                return
            if done.returncode != LOADER_FAILED:
                refusals += 1
                self.assertEqual((done.returncode, done.stdout), (3, ""), (limit, done.stderr))
                self.assertRegex(done.stderr, r"(out of|Cannot allocate) memory.*\n.*`ulimit -v`")
        self.fail("no limit was enough")

    def test_a_process(self):
        self.raise_limit_until_answered(resource.RLIMIT_AS, *self.program.live, "roots")

    def test_a_snapshot(self):
        snapshot = harness.scratch_dir() / "snapshot"
        harness.run(self.program.live, "snapshot", snapshot)
        self.raise_limit_until_answered(resource.RLIMIT_DATA, "--core", snapshot, "sql",
                                        "select class, count(*) from objects group by 1")


if __name__ == "__main__":
    harness.main()
