"""Attaching again and again to a target that allocates, collects, and starts and ends threads.

$ATTACHES is the number for all runtimes together; `make stress` makes it 1,000.
"""

import os
import random

import harness
from monotest import Case, counts, on_every_mono

ATTACHES = int(os.environ.get("ATTACHES", 0))
MODES = ["major=marksweep", "major=marksweep-conc", "major=marksweep-conc,minor=split"]
PARALLEL = "major=marksweep-conc-par,minor=simple-par"


@on_every_mono
class Churn(Case):
    def attach(self, program, known, choice):
        if choice == "verify":
            self.assertEqual(program.query("verify")["faults"], [])
        elif choice == "histogram":
            self.assertEqual(counts(program.query("histogram"))["Churn.Kept"], known["kept"])
        else:
            found = counts(program.query("histogram", "--live"))
            self.assertEqual(found["Churn.Kept"], known["kept"])
            # A replaced one stays reachable while a stack still names it.
            self.assertIn(found["Churn.Moving"] - known["moving"], range(50))

    def test_counts_are_exact_and_verify_finds_no_fault(self):
        generator = random.Random(harness.seed())
        modes = MODES + [PARALLEL] * self.is_at_least(5)
        attaches = ATTACHES // len(harness.mono_runtimes()) or 12
        for mode in modes:
            with self.subTest(mode), self.start("Churn", generator.randrange(1 << 30),
                                                env={"MONO_GC_PARAMS": mode}) as program:
                before = program.request("report")
                for i in range(-(-attaches // len(modes))):
                    self.attach(program, before, ["verify", "live", "verify", "histogram"][i % 4])
                after = program.request("report")
                self.assertGreater(after["rounds"], before["rounds"])


if __name__ == "__main__":
    harness.main()
