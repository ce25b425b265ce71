"""Attaching again and again to a target that never rests. $ATTACHES sets how often."""

import os
import random
import time
import unittest

import harness
from puppet import COMPRESSED, NO_CONCURRENT, NO_EVACUATION, NODE_SIZE, histogram

SOURCE = "tests/inspect-tenure/churn.c"


class Churn(unittest.TestCase):
    def attach_repeatedly(self, flags, optimisation):
        chance = random.Random(harness.seed())
        program = harness.compile_tenure(SOURCE, [optimisation])
        with harness.Fixture(program, flags, harness.seed()) as churn:
            kept = int(churn.read_line())
            for _ in range(int(os.environ.get("ATTACHES", 80)) // 4):
                time.sleep(chance.random() / 200)  # to land at a different moment each time
                options = chance.choice([[], ["--live"]])
                self.assertEqual(histogram(churn.live, *options)["Kept"], (kept, kept * NODE_SIZE))
                self.assertEqual(harness.query(churn.live, "verify")["faults"], [])
                harness.query(churn.live, chance.choice(["pins", "cards", "threads", "nursery",
                                                         "summary", "blocks", "roots"]))
            self.assertEqual(int(churn.ask()), kept)
            counters = harness.query(churn.live, "summary")["counters"]
            self.assertGreater(counters["major_collections"], 0)
            self.assertEqual(counters["concurrent_collections"] == 0, bool(flags & NO_CONCURRENT))
            self.assertEqual(counters["objects_evacuated"] == 0, bool(flags & NO_EVACUATION))

    def test_default(self):
        self.attach_repeatedly(0, "-O2")

    def test_compressed(self):
        self.attach_repeatedly(COMPRESSED, "-O2")

    def test_serial_with_unoptimised_barriers(self):
        self.attach_repeatedly(NO_CONCURRENT, "-O0")

    def test_without_evacuation(self):
        self.attach_repeatedly(NO_EVACUATION | COMPRESSED, "-O0")

    def test_a_core_from_inside_a_collection_is_answered_in_part(self):
        with harness.Fixture(harness.compile_tenure(SOURCE), 0, harness.seed()) as churn:
            churn.read_line()
            core = ["--core", churn.directory / "collecting"]
            harness.gdb(churn.pid, "break tenure_pin_queue_ready", "continue", f"gcore {core[1]}")
            self.assertTrue(harness.query(core, "summary", status=4)["collecting"])
            for command in ("histogram", "pins", "cards", "retained"):
                self.assertIn("collection", harness.run(core, command, status=4).stderr)
            self.assertEqual(harness.query(core, "verify", status=4)["faults"], [])
            harness.query(core, "check", "count(Kept) < 1M", status=(1, 4))


if __name__ == "__main__":
    harness.main()
