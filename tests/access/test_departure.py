"""A target that forks, exits or starts another program while it is being read."""

import subprocess

import harness
from access.common import Case
from access.interlude import interlude
from access.residents import RESIDENTS, on_tenure

DEPARTURES = {"exit": "has exited", "exec": "has started another program"}
# Commands that still read after the pause, and after how many of those reads the target goes.
LATE_READERS = {"libtenure": [("summary", 0), ("summary", 1)],
                "mono": [("summary", 0), ("summary", 2), ("roots", 0), ("verify", 0)]}


class Departure(Case):
    def test_reads_after_the_pause_that_fail_are_one_gap_with_the_true_cause(self):
        for collector, start in RESIDENTS.items():
            for line, cause in DEPARTURES.items():
                for command, reads in LATE_READERS[collector]:
                    with self.subTest(collector=collector, line=line, command=command), \
                            start() as target:
                        done = harness.run(target.live, command, status=4,
                                           **interlude(target, line, reads))
                        self.assertRegex(done.stderr, rf"\A[^\n]*process {target.pid} {cause}.*\n\Z")

    def test_a_snapshot_keeps_that_gap(self):
        with RESIDENTS["mono"]() as target:
            path = target.directory / "snapshot"
            harness.run(target.live, "snapshot", path, status=4, **interlude(target, "exit"))
            gap, = harness.query("--core", path, "histogram", status=4)["missing"]
            self.assertIn("has exited", gap)

    def test_a_whole_copy_outlasts_the_process(self):
        target = self.keep(on_tenure())
        shell = self.keep(harness.Fixture(harness.PINSPECT, *target.live, stderr=subprocess.PIPE))
        shell.ask("check 'count(*) > 0'")
        target.close()
        shell.send("refresh\nhistogram\nsummary\nroots")
        complaints = shell.process.communicate()[1].decode()
        self.assertIn(f"process {target.pid} has exited", complaints)
        self.assertNotIn("partial", complaints)

    def test_watch_says_why_it_ended(self):
        for start in RESIDENTS.values():
            for line, cause in DEPARTURES.items():
                with start() as target, harness.Fixture(harness.PINSPECT, *target.live, "watch",
                                                        stderr=subprocess.STDOUT) as watch:
                    self.assertIn("watching", watch.read_line())
                    target.send(line)
                    self.assertIn(f"process {target.pid} {cause}",
                                  watch.process.communicate()[0].decode())

    def test_pages_shared_with_a_forked_child_are_still_managed(self):
        target = self.keep(on_tenure())
        before = harness.query(target.live, "summary")["memory"]["managed"]
        target.ask("fork")
        self.assertEqual(harness.query(target.live, "summary")["memory"]["managed"], before)


if __name__ == "__main__":
    harness.main()
