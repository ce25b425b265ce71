"""Locks, waits, awaits and the findings about them, on one process that has every kind of hang."""

import os
import re

import harness
from hangs.common import QUICK_CORES, answers, assembly, names, troubles, wait_until_asleep
from mono.monotest import Case, matching, on_every_mono

COMMANDS = "threads", "locks", "tasks", "diagnose"
API, PROGRAM = "Hangs.Api.", "Hangs.Program."


@on_every_mono
class Hangs(Case):
    @classmethod
    def setUpClass(cls):
        cls.program = harness.Fixture(cls.mono.program, assembly("Hangs"), env=QUICK_CORES)
        cls.addClassCleanup(cls.program.close)
        cls.limit = int(cls.program.read_line())
        wait_until_asleep(cls.program)
        cls.snapshot = ["--core", cls.program.directory / "hangs.snap"]
        cls.live = answers(cls.program.live, *COMMANDS, f"snapshot {cls.snapshot[1]}")
        cls.threads, cls.locks = cls.live["threads"]["threads"], cls.live["locks"]["locks"]
        cls.chains = cls.live["tasks"]["chains"]

    def finding(self, kind, word):
        [text] = [each["text"] for each in matching(self.live["diagnose"]["findings"], kind=kind)
                  if word in each["text"]]
        return text

    def text(self, *arguments):
        return harness.run(self.snapshot, *arguments).stdout

    def test_owners_and_waiters(self):
        channel = self.only(self.locks, cls="Hangs.Channel", owner="sender", inflated=True,
                            field=PROGRAM + "channel")
        self.assertCountEqual(channel["waiters"], ["receiver", "poll0", "poll1", "poll2"])
        self.assertEqual(self.locks[0], channel)
        self.only(self.locks, cls="Hangs.Session", owner="receiver", waiters=["sender"])
        self.only(self.locks, field="Hangs.Ledger.gate", owner="keeper", waiters=["Finalizer"])
        self.only(self.locks, cls="Hangs.Orphan", owner=None, waiters=["heir"])

    def test_locks_that_nobody_waits_for(self):
        self.only(self.locks, field=PROGRAM + "thin", owner="keeper", depth=2, inflated=False, waiters=[])
        self.only(self.locks, field=PROGRAM + "hashed", owner="keeper", depth=1, inflated=True)
        self.assertEqual(matching(self.locks, cls="Hangs.Mailbox"), [])

    def test_deadlocks(self):
        self.assertCountEqual(map(sorted, self.live["locks"]["deadlocks"]),
                              [["receiver", "sender"], ["initializer", "settings reader"],
                               ["indexer", "searcher"], ["child", "spawner"], ["heir"]])
        text = self.text("locks")
        self.assertIn("thread sender waits in Hangs.Program.Send for the lock on the Hangs.Session "
                      "in Hangs.Program.session, held by thread receiver", text)
        self.assertIn("stuck behind that: poll0, poll1 and poll2", text)

    def test_what_each_thread_waits_for(self):
        expected = {
            "sender": ("monitor", "receiver"), "impatient": ("monitor", "patient"),
            "initializer": ("join", "settings reader"),
            "settings reader": ("static-constructor", "initializer"),
            "searcher": ("reader-writer-lock", "indexer"), "listener": ("pulse", None),
            "sleeper": ("sleep", None), "consumer": ("queue", None), "keeper": ("handle", None),
            "native waiter": ("native-mutex", "mutex owner"), "ui": ("task", None),
            "mutex waiter": ("mutex", "mutex owner"),
            "main": ("console", None)}
        waits = {name: self.only(self.threads, name=name)["wait"] for name in expected}
        self.assertEqual({name: (wait["kind"], wait["holder"]) for name, wait in waits.items()}, expected)
        self.assertEqual([name for name, wait in waits.items() if wait["timed"]], ["impatient", "sleeper"])
        self.assertEqual(waits["listener"]["class"], "Hangs.Mailbox")

    def test_equal_stacks_are_merged_and_filtered(self):
        text = harness.run(self.program.live, "threads", "Program.Poll").stdout
        self.assertRegex(text, r"\A3 threads with one stack: poll0, poll1 and poll2\n  waiting for "
                               r"the lock on the Hangs.Channel in Hangs.Program.channel at 0x\w+, "
                               r"held by thread sender\n")
        self.assertEqual(text.count(PROGRAM + "Poll()"), 1)
        tid = self.only(self.threads, name="ui")["tid"]
        found = answers(self.snapshot, f"threads {tid}", "threads SLEEPER", "threads 'poll*'")
        self.assertEqual([names(each["threads"]) for each in found.values()],
                         [["ui"], ["sleeper"], ["poll0", "poll1", "poll2"]])

    def test_a_cycle_is_folded_and_overloads_are_not(self):
        text = re.sub(r",? at (IL_\w+|\S+:\d+)", "", self.text("threads", "--all", "recursion"))
        self.assertIn("managed  Hangs.Program.Overload(int, int[])\n"
                      "  managed  Hangs.Program.Overload(string)\n"
                      "  these 2 frames  x 50:\n"
                      "  | managed  Hangs.Program.Even(int)\n"
                      "  | managed  Hangs.Program.Odd(int)\n", text)
        self.assertIn("System.Threading.WaitHandle.WaitOne(int, bool)\n", text)

    def test_chains_of_awaits(self):
        self.assertCountEqual(
            [(chain["count"], [name.removeprefix(API) for name in chain["methods"]], chain["state"],
              chain["blocked"]) for chain in self.chains],
            [(1, ["Flush", "Save"], "ready", ["ui"]), (3, ["Fetch", "Gather"], "completion", ["gatherer"]),
             (40, ["Fetch", "Handle"], "completion", []), (7, ["Load", "Use"], "completion", []),
             (1, ["Tick"], "delay", []), (1, ["Throttle"], "semaphore", [])])
        self.assertEqual(self.only(self.chains, count=40)["awaiting"],
                         "System.Threading.Tasks.Task<System.Int32>")
        self.assertEqual(matching(self.chains, abandoned=True), [])
        self.assertRegex(self.text("tasks"),
                         r"40 chains wait for a TaskCompletionSource or I/O \(System.Threading."
                         r"Tasks.Task<System.Int32>\); here is one\n"
                         r"  async  Hangs.Api.Fetch at IL_\w+\n(.* = .*\n)*"
                         r"  async  Hangs.Api.Handle ")

    def test_the_pool(self):
        self.assertEqual(self.live["tasks"]["pool"], {"busy": self.limit, "limit": self.limit, "queued": 300})
        text = self.finding("starved-pool", PROGRAM + "Serve")
        self.assertIn(f"{self.limit} workers are busy (the limit is {self.limit})", text)
        self.assertIn("300 work items", text)

    def test_findings(self):
        self.assertEqual([each["kind"] for each in troubles(self.live["diagnose"])],
                         6 * ["deadlock"] + 2 * ["stall"] + ["starved-pool", "blocked-finalizer"])
        self.assertIn("Hangs.Program.never", self.finding("stall", "native waiter"))
        self.assertRegex(self.finding("deadlock", "sender"), "Hangs.Session.*Hangs.Channel.*3 more threads")
        self.assertIn("a thread that has exited", self.finding("deadlock", "heir"))
        self.assertRegex(self.finding("deadlock", "Thread ui"), "Hangs.Api.Flush.*Hangs.Pump")
        self.assertNotRegex(str(self.live["diagnose"]["findings"]), "patient|gatherer|sleeper|poll0")

    def test_what_the_finalizers_backlog_retains(self):
        text = self.finding("blocked-finalizer", "blocked in Hangs.Report.Finalize")
        self.assertIn("held by thread keeper", text)
        # The report that is being finalized still holds the array that they all share.
        count, size = re.search(r"the (\d+) dead objects behind it keep ([\d.]+) KiB", text).groups()
        self.assertGreaterEqual(int(count), 490)
        self.assertAlmostEqual(float(size), 499 * (32 + 1032) / 1024, delta=15)

    def test_a_snapshot_and_a_core_say_the_same(self):
        def essence(found):
            return (found["locks"]["locks"], found["locks"]["deadlocks"], found["tasks"]["chains"],
                    found["tasks"]["pool"], troubles(found["diagnose"]))

        targets = [self.snapshot]
        # The way in which a core is read does not depend on the release.
        if self.mono == harness.mono_runtimes()[0] or os.environ.get("EVERY_CORE"):
            targets.append(self.program.gcore())
        for target in targets:
            self.assertEqual(essence(answers(target, *COMMANDS)), essence(self.live))


@on_every_mono
class Healthy(Case):
    def test_a_busy_program_is_accused_of_nothing(self):
        program = self.adopt(harness.Fixture(self.mono.program, assembly("Healthy"), env=QUICK_CORES))
        self.assertEqual(program.read_line(), "ready")
        for look in range(int(os.environ.get("HEALTHY_LOOKS", 1))):
            self.assertEqual(harness.query(program.live, "diagnose")["findings"], [])
            if look or self.mono == harness.mono_runtimes()[0]:
                core = program.gcore()
                # It may have been taken in the middle of a collection.
                self.assertEqual(troubles(harness.query(core, "diagnose", status=(0, 4))), [])
                core[1].unlink()


if __name__ == "__main__":
    harness.main()
