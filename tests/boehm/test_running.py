"""Programs on Boehm that allocate, collect, hang and unload while they are looked at."""

import json
import os
import re
import sys

import harness
from hangs.common import QUICK_CORES, answers, assembly as hanging, wait_until_asleep
from mono import monotest
from mono.monotest import Program, counts

sys.path.append(str(harness.SOURCE_DIR / "tests/profile"))
import profiled  # noqa: E402

ATTACHES = int(os.environ.get("ATTACHES", 6))


class Running(profiled.Case):
    def setUp(self):
        self.mono = harness.boehm_mono().program

    def start(self, name, *arguments):
        return self.keep(Program(self.mono, monotest.assembly(name), *arguments))

    def start_allocators(self, **options):
        return self.keep(profiled.Allocators(self.mono, profiled.assembly(), **options))

    def collections(self, target):
        """The program adds up two generations, for each of which Boehm gives the same count."""
        return target.request("collections")["all"] // 2

    def start_hanging(self, name, *arguments):
        program = self.keep(harness.Fixture(self.mono, hanging(name), *arguments, env=QUICK_CORES))
        program.read_line()
        wait_until_asleep(program)
        return program

    def test_counts_are_exact_under_heavy_allocation(self):
        program = self.start("Churn", harness.seed())
        before = program.request("report")
        for attach in range(ATTACHES):
            if attach % 3 == 2:
                self.assertEqual(program.query("verify")["faults"], [])
            else:
                found = counts(program.query("histogram", *["--live"] * (attach % 3)))
                self.assertEqual(found["Churn.Kept"], before["kept"])
        self.assertGreater(program.request("report")["rounds"], before["rounds"])

    def test_objects_of_an_unloaded_domain_are_no_damage(self):
        program = self.start("Leaks")
        for request in "add domains", "unload":
            count = program.request(request)
            self.assertEqual(counts(program.query("histogram", "--live"))["Leaks.PerDomain"], count)
        self.assertEqual(program.query("verify")["faults"], [])

    def test_each_pause_is_within_the_time_that_mono_logs(self):
        target = self.start_allocators(env={"MONO_LOG_LEVEL": "debug", "MONO_LOG_MASK": "gc"})
        before, target.log = self.collections(target), []
        watcher = self.follow(target, "--json", "pauses")
        target.request("majors 5")
        seen = [json.loads(line) for line in watcher.interrupt().splitlines()]
        logged = [int(each) / 1000 for each in re.findall(r"gc took (\d+) usecs", str(target.log))]
        # Answering may itself have started one more, before the watch.
        first = seen[0]["collection"]
        self.assertIn(first - before, (1, 2))
        self.assertEqual([pause["collection"] for pause in seen],
                         [*range(first, first + max(5, len(seen)))])
        for pause, whole in zip(seen, logged[-len(seen):]):
            self.assertTrue(0 < pause["suspend_ms"] <= pause["pause_ms"] <= whole + 0.01, pause)

    def test_monitor_and_cpu(self):
        target = self.start_allocators()
        sampler = self.follow(target, "--json", "cpu", "--seconds", 3600)
        target.request("majors 3")
        target.request("run fast")
        profiled.let_work(target, 0.3)
        methods = [each["name"] for each in json.loads(sampler.interrupt())["methods"]]
        self.assertTrue([name for name in methods if name.startswith("GC_")], methods)
        self.assertTrue([name for name in methods if name.startswith("Allocators.")], methods)
        target.request("rest")
        collections = self.collections(target)
        text = harness.run(target.live, "--json", "monitor", "--seconds", "1").stdout
        self.assertEqual(json.loads(text.splitlines()[0])["collections"], collections)

    def test_hangs_are_found(self):
        program = self.start_hanging("Hangs")
        found = answers(program.live, "diagnose", "locks", "tasks")
        self.assertLessEqual({"deadlock", "stall", "starved-pool", "blocked-finalizer"},
                             {each["kind"] for each in found["diagnose"]["findings"]})
        [lock] = monotest.matching(found["locks"]["locks"], field="Hangs.Ledger.gate")
        self.assertEqual((lock["owner"], lock["waiters"]), ("keeper", ["Finalizer"]))
        self.assertTrue(found["tasks"]["chains"])

    def test_a_collection_names_the_thread_that_will_not_stop(self):
        program = self.start_hanging("Crashes", "deaf")
        self.assertEqual(harness.query(program.live, "summary")["waiting_for"], ["cruncher"])


if __name__ == "__main__":
    harness.main()
