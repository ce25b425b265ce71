"""Which cycles of waits are deadlocks, on one process that has each kind and its look-alike."""

import os

import harness
from hangs.common import QUICK_CORES, answers, assembly, troubles, wait_until_asleep
from mono.monotest import Case, matching, on_every_mono

COMMANDS = "locks", "diagnose"
PROGRAM = "Waits.Program."
DEADLOCKED_PAIRS = ("all any named join upgradeable read upgrade two classic unshared none "
                    "parallel inline allTasks anyTask attached context machine").split()


@on_every_mono
class Waits(Case):
    @classmethod
    def setUpClass(cls):
        cls.program = harness.Fixture(cls.mono.program, assembly("Waits"), env=QUICK_CORES)
        cls.addClassCleanup(cls.program.close)
        assert cls.program.read_line() == "ready"
        wait_until_asleep(cls.program)
        cls.snapshot = ["--core", cls.program.directory / "waits.snap"]
        cls.live = answers(cls.program.live, *COMMANDS, f"snapshot {cls.snapshot[1]}")
        cls.locks = cls.live["locks"]["locks"]
        cls.text = harness.run(cls.snapshot, "--limit", "0", "locks").stdout

    def finding(self, kind, word):
        [text] = [each["text"] for each in matching(self.live["diagnose"]["findings"], kind=kind)
                  if word in each["text"]]
        return text

    def test_deadlocks(self):
        self.assertCountEqual(
            map(sorted, self.live["locks"]["deadlocks"]),
            [[name + "A", name + "B"] for name in DEADLOCKED_PAIRS]
            + [["queueA", "queueB", "queueC"], ["deserted writer"], ["own reader"]])
        self.assertEqual([each["kind"] for each in troubles(self.live["diagnose"])],
                         (len(DEADLOCKED_PAIRS) + 3) * ["deadlock"] + 8 * ["stall"])
        # These have a way out, but it is not being taken.
        for name in "saver", "anyEventA", "anyIdleTaskA", "anyDelayA", "deniedA":
            self.assertNotIn("deadlock", self.finding("stall", f"Thread {name} waits"))
        self.assertRegex(self.finding("deadlock", "contextB"),
                         "Waits.Program.Load, .* posted to the Waits.Pump of thread contextA")

    def test_a_token_that_others_can_cancel(self):
        self.assertCountEqual(map(sorted, self.live["locks"]["possible_deadlocks"]),
                              [["shutdownA", "shutdownB"], ["stoppingA", "stoppingB"],
                               ["claimant"]])
        self.assertRegex(self.finding("stall", "shutdownB"),
                         "may be deadlocked.*Source in Waits.Program.shutdown is cancelled")

    def test_readers(self):
        self.only(self.locks, field=PROGRAM + "table", owner=None, readers=["idle reader"],
                  exited_readers=0, waiters=["saver", "late reader"])
        self.only(self.locks, field=PROGRAM + "deserted", readers=[], exited_readers=1)
        self.only(self.locks, upgradeable_owner="upgradeB", readers=["upgradeA"], exited_readers=0)
        self.assertIn("Waits.Program.table\n  held for reading by idle reader, which", self.text)
        self.assertIn("held for reading by threads readA and idle reader", self.text)
        self.assertNotIn("nobody", self.text)

    def test_an_heir_is_not_called_the_owner(self):
        self.only(self.locks, field=PROGRAM + "orphan", owner=None, possible_owner="heir")
        threads = harness.query(self.program.live, "threads")["threads"]
        wait = self.only(threads, name="claimant")["wait"]
        self.assertEqual((wait["holder"], wait["possible_holder"]), (None, "heir"))
        self.assertEqual(self.only(threads, name="allA")["wait"]["holder"], "allB")
        self.assertEqual(self.only(threads, name="machineB")["wait"]["holder"], "machineA")
        self.assertIn("held by a thread that has exited, or else by thread heir",
                      self.finding("stall", "claimant"))
        self.assertEqual(len([lock for lock in self.locks if "possible_owner" in lock]), 1)

    def test_a_snapshot_and_a_core_say_the_same(self):
        def essence(found):
            return ([found["locks"][key] for key in ("locks", "deadlocks", "possible_deadlocks")],
                    troubles(found["diagnose"]))

        targets = [self.snapshot]
        if self.mono == harness.mono_runtimes()[0] or os.environ.get("EVERY_CORE"):
            targets.append(self.program.gcore())
        for target in targets:
            self.assertEqual(essence(answers(target, *COMMANDS)), essence(self.live))


if __name__ == "__main__":
    harness.main()
