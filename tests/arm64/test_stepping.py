"""On arm64 a thread leaves a breakpoint by a single step. That must lose no hit and do no harm."""

import json
import os
import signal
import subprocess
import sys

import harness
from access.common import Case, eventually, rounds, states

SINGLESTEP = 9
# Seizes a thread, interrupts it, asks for a step and exits.
CARELESS_TRACER = """
import ctypes, os, sys
tid, ptrace = int(sys.argv[1]), ctypes.CDLL(None).ptrace
assert ptrace(0x4206, tid, None, None) == ptrace(0x4207, tid, None, None) == 0
os.waitpid(tid, 0)
assert ptrace(9, tid, None, None) == 0
"""


class Stepping(Case):
    def setUp(self):
        self.target = self.keep(harness.Fixture(harness.compile_c("tests/arm64/pestered.c")))
        self.function = self.target.read_line()

    def call(self, count):
        return json.loads(self.target.ask(count))

    def watch(self, **options):
        return self.probe("process", self.target.pid, **options).must("break", self.function)

    def test_each_call_is_one_hit_whatever_signals_come_between(self):
        probe = self.watch()
        made = self.call(rounds(200, 5000))
        self.assertGreater(made["handled"], 10)
        self.assertEqual(probe("hits"), {"hits": made["calls"], "gone": 0, "misses": 0})

    def test_dying_in_the_middle_of_a_step_is_harmless(self):
        shim = harness.compile_c("tests/arm64/die_tracing.c", ["-shared", "-fPIC"])
        # On one processor, and at a higher priority, the tracer is dead before the step is taken.
        os.sched_setaffinity(self.target.pid, {0})
        for fatal in range(1, rounds(6, 60)):
            probe = self.watch(env={"LD_PRELOAD": str(shim), "FATAL_REQUEST": f"{SINGLESTEP} {fatal}"})
            for tid in map(int, os.listdir(f"/proc/{probe.pid}/task")):
                os.sched_setaffinity(tid, {0})
                os.sched_setscheduler(tid, os.SCHED_FIFO, os.sched_param(1))
            made = self.call(fatal + 20)
            self.assertEqual(probe.process.wait(60), -signal.SIGKILL)
        # Nor are the thread's breakpoints left off.
        probe = self.watch()
        self.assertEqual(self.call(20)["calls"] - made["calls"], probe("hits")["hits"])

    def test_a_step_that_the_kernel_did_not_arm_would_kill(self):
        eventually(lambda: states(self.target.pid) == {"S"}, "it waits for input")
        subprocess.run([sys.executable, "-S", "-c", CARELESS_TRACER, str(self.target.pid)], check=True)
        if self.target.process.poll() is None:
            self.target.send(0)
        self.assertEqual(self.target.process.wait(60), -signal.SIGTRAP)


if __name__ == "__main__":
    harness.main()
