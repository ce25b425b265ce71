"""`sites --seconds` on running programs.

Its accuracy there is a matter of chance, so only $STRESS tests that; see also test_estimator.py.
"""

import collections
import json
import os
import re
import signal
import subprocess
import time

import harness
from mono.monotest import on_every_mono
from profiled import Allocators, Case, OnMono, OnTenure, assembly, errors, let_work, tenure_host

MOST_POINTS, MOST_TOTAL_ERROR = 3, 0.15
IS_LONG = bool(os.environ.get("STRESS"))


class Accuracy:
    def sample(self, target, workloads, *options, seconds=2.0, status=0):
        """The profile and the truth. All the threads start after the sampling does."""
        before = target.request("counts")
        sampler = self.follow(target, "--json", "sites", "--seconds", 3600, *options)
        target.request(f"run {workloads}")
        let_work(target, seconds)
        truth = target.request("rest")
        truth.subtract(before)
        return json.loads(sampler.interrupt(status)), truth

    def assert_accurate(self, profile, truth):
        points, ratio = errors(profile, truth)
        print(f"\n{profile['samples']} samples, total {ratio:.3f} of the truth, points {points}")
        self.assertLessEqual(max(map(abs, points.values())), MOST_POINTS, points)
        self.assertAlmostEqual(ratio, 1, delta=MOST_TOTAL_ERROR)

    def assert_consistent(self, profile, folded):
        sites = profile["sites"]
        self.assertTrue(profile["sampled"])
        for key in "bytes", "count", "samples":
            self.assertEqual(profile[key], sum(site[key] for site in sites))
        self.assertEqual(profile["bytes"], sum(each["bytes"] for each in profile["classes"]))
        self.assertAlmostEqual(profile["bytes_per_second"] * profile["seconds"] / profile["bytes"],
                               1, places=2)
        self.assertEqual([site["bytes"] for site in sites],
                         sorted((site["bytes"] for site in sites), reverse=True))
        self.assertEqual(folded.read_text().splitlines(), [
            ";".join([*reversed(site["stack"] or [site["method"]]), site["class"]])
            + f" {site['bytes']}" for site in sites])

    def heaviest(self, profile, frame):
        return next(site for site in profile["sites"] if frame in site["stack"])

    def try_each(self, workloads):
        target = self.start()
        for each in workloads:
            with self.subTest(each):
                self.assert_accurate(*self.sample(target, each, seconds=0.3 if each == "gentle" else 10))


@on_every_mono
class Sites(Accuracy, OnMono):
    def start(self):
        # On a busy machine, 4.8 degrades allocation whenever other threads fill the nursery again
        # before the one that collected has had its turn.
        return super().start(env={} if self.is_at_least(5) else {"MONO_GC_PARAMS": "nursery-size=64m"})

    def test_threads_of_every_kind_at_once(self):
        target = self.start()
        folded = target.directory / "stacks"
        profile, truth = self.sample(target, "pattern shuffled twins fast slow", "--folded", folded,
                                     seconds=6 if IS_LONG else 1.5)
        if IS_LONG:
            self.assert_accurate(profile, truth)
        self.assert_consistent(profile, folded)

        fast = self.heaviest(profile, "Sites.MakeFast")
        self.assertEqual((fast["class"], fast["method"], fast["stack"][0], fast["jitting"]),
                         ("Fast", "Sites.MakeFast", "Sites.MakeFast", False))
        self.assertIn("System.Threading.ThreadHelper.ThreadStart", fast["stack"])
        self.assertAlmostEqual(fast["bytes"] / fast["count"], 48, delta=1)
        # The runtime makes this one, behind a wrapper.
        matrix = self.heaviest(profile, "Sites.MakeMatrix")
        self.assertEqual((matrix["class"], matrix["method"]), ("System.Int16[,]", "Sites.MakeMatrix"))
        self.assertNotEqual(matrix["stack"][0], "Sites.MakeMatrix")

    def test_degraded_allocation_makes_the_answer_partial(self):
        target = OnMono.start(self)
        target.request("pin")
        profile, _ = self.sample(target, "slow", seconds=0.3, status=4)
        self.assertEqual((profile["degraded"], profile["complete"]), (True, False))
        self.assertIn("the nursery had no room", profile["missing"][0])

    def test_large_objects_that_no_sample_caught_make_the_answer_partial(self):
        target = self.start()
        sampler = self.follow(target, "--json", "sites", "--seconds", 3600)
        sampler.process.send_signal(signal.SIGSTOP)
        target.request("hoard")
        sampler.process.send_signal(signal.SIGCONT)
        sampler.interrupt(status=4)
        self.assertIn("many large objects are left out", sampler.messages)

    def test_what_the_jit_allocates_is_marked(self):
        target = self.start()
        sampler = self.follow(target, "--json", "sites", "--seconds", 3600)
        target.request("compile")
        profile = json.loads(sampler.interrupt())
        site = self.only(profile["sites"], cls="System.Decimal[]")
        self.assertEqual((site["method"], site["jitting"]), ("Table.Fill", True))
        self.assertIn("(jitting) Allocators.UseTable", site["stack"])

    def test_a_sample_that_is_read_late_names_what_was_being_compiled_then(self):
        target = self.start()
        sampler = self.follow(target, "--json", "sites", "--seconds", 3600)
        sampler.process.send_signal(signal.SIGSTOP)
        target.request("compile")
        sampler.process.send_signal(signal.SIGCONT)
        site = self.only(json.loads(sampler.interrupt())["sites"], cls="System.Decimal[]")
        self.assertIn("(jitting) Allocators.UseTable", site["stack"])
        # Few of them were sampled, but the collector counted them all.
        self.assertAlmostEqual(site["count"], 200, delta=20)

    if IS_LONG:
        def test_each_workload_alone(self):
            # Older releases count no thread's bytes, which alone tell apart two threads that
            # allocate one kind of object at more than 100 MB/s each.
            self.try_each(["pattern", "shuffled", "phases", "twins", "large", "barely-large",
                           "gentle", "restless", "fast slow", "relay slow",
                           *["fast-bytes slow-bytes"] * self.is_at_least(6)])

        def test_the_end_of_a_burst_counts_too_and_is_said_to_be_rough(self):
            profile, truth = self.sample(self.start(), "requests", seconds=0.3)
            self.assertLess(max(map(abs, errors(profile, truth)[0].values())), 35)
            target = self.start()
            target.request("run requests")
            self.assertIn("Shares are rough between sites",
                          harness.run(target.live, "sites", "--seconds", 5).stdout)


class BesideIdleThreads(Case):
    def test_they_get_no_breakpoints_until_they_work(self):
        crowd = 150
        target = self.keep(Allocators("mono-sgen", assembly()))
        target.request(f"crowd {crowd}")
        target.request("run fast")
        sampler = self.follow(target, "--json", "sites", "--seconds", 3600)
        # Two files show each thread's time, and sampling it takes four more.
        deadline = time.monotonic() + 120
        while len(os.listdir(f"/proc/{sampler.process.pid}/fd")) > 3 * crowd:
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.05)
        target.request("wake fast-bytes")
        let_work(target, 1)
        profile = json.loads(sampler.interrupt(status=(0, 4)))
        methods = {site["method"] for site in profile["sites"] if site["samples"]}
        self.assertLessEqual({"Sites.MakeFast", "Sites.MakeFastBytes"}, methods)


class ManyContextSwitches(Case):
    def test_the_thread_gets_rests_from_its_probes(self):
        target = self.keep(Allocators("mono-sgen", assembly()))
        target.request("run restless")
        sampler = self.follow(target, "--json", "sites", "--seconds", 3600)

        def count_rings():
            with open(f"/proc/{sampler.process.pid}/maps") as maps:
                return maps.read().count("[perf_event]")

        threads, deadline = len(os.listdir(f"/proc/{target.pid}/task")), time.monotonic() + 120
        for rings in threads - 1, threads, threads - 1:
            while count_rings() != rings:
                self.assertLess(time.monotonic(), deadline)
                time.sleep(0.005)
        profile = json.loads(sampler.interrupt(status=(0, 4)))
        self.assertIn("Sites.MakeSmall", {site["method"] for site in profile["sites"]})


class OneClass(Case):
    def test_on_mono_with_no_seconds_given(self):
        target = self.keep(Allocators(harness.require("mono-sgen"), assembly()))
        sampler = self.follow(target, "--json", "sites", "byte[]")
        self.assertIn("for 10 s", sampler.greeting)
        target.request("run pattern")
        let_work(target, 0.5)
        profile = json.loads(sampler.interrupt(status=(0, 4)))
        self.assertEqual({site["class"] for site in profile["sites"]}, {"System.Byte[]"})
        self.assertEqual([(each["name"], each["bytes"]) for each in profile["classes"]],
                         [("System.Byte[]", profile["bytes"])])
        self.assertIn("no class matches",
                      harness.run(target.live, "sites", "Absent", status=2).stderr)


class TenureSites(Accuracy, OnTenure):
    def test_threads_of_every_kind_at_once(self):
        target = self.start()
        folded = target.directory / "stacks"
        profile, truth = self.sample(target, "pattern fast slow", "--folded", folded,
                                     seconds=12 if IS_LONG else 1)
        if IS_LONG:
            self.assert_accurate(profile, truth)
        self.assert_consistent(profile, folded)
        for method in "make_page", "make_fixed":
            site = self.heaviest(profile, method)
            self.assertEqual((site["class"], site["method"], site["stack"][:3]),
                             ("byte[]", method, [method, "pattern", "work"]))

    def test_the_end_of_a_burst_counts_as_much_as_its_start(self):
        target = self.start()
        for workload, seconds in ("computing", 1), ("requests", 0.05):
            points, _ = errors(*self.sample(target, workload, seconds=seconds))
            self.assertLess(abs(points["make_fast"]), 15, workload)

    def test_a_thread_that_has_slowed_down_is_seen_again(self):
        target = self.start()
        target.request("run tired")

        def await_large_objects(count):
            goal = target.request("counts")["make_large"] + count * 40016
            while target.request("counts")["make_large"] < goal:
                time.sleep(0.02)

        await_large_objects(30)
        sampler = self.follow(target, "--json", "sites", "--seconds", 3600)
        await_large_objects(50)
        self.assertGreater(self.heaviest(json.loads(sampler.interrupt()), "make_large")["samples"], 10)

    def test_text_and_an_optimised_shared_library(self):
        program = tenure_host(library_flags=["-O3"] if IS_LONG else None, shared=True)
        target = self.keep(Allocators(program))
        target.request("run slow")
        text = harness.run(target.live, "sites", "--seconds", 1).stdout
        self.assertRegex(text, r"^Allocated about [\d.]+ \w+/s: [\d.]+ \w+ in 1\.\d\d s\n"
                               r"All figures are estimates from [\d,]+ samples.*\nNot sampled: what a new")
        self.assertRegex(text, r"Share +Size +Objects +Class\n100\.0% +[\d.]+ \w+ +[\d,]+ +Small\n")
        self.assertRegex(text, r"Site, and its callers\n100\.0% .* Small in make_slow at \S+\n"
                               r" +100\.0% from slow < work < \w+")

    def test_an_idle_process_and_one_that_exits(self):
        target = self.start()
        self.assertIn("No allocation was sampled",
                      self.follow(target, "sites", "--seconds", 3600).interrupt())
        sampler = self.follow(target, "--json", "sites", "--seconds", 3600)
        target.request("run fast")
        let_work(target, 0.1)
        target.process.kill()
        profile = json.loads(sampler.finish(status=4))
        self.assertFalse(profile["complete"])
        self.assertIn("exited", profile["missing"][0])
        self.assertEqual(profile["sites"][0]["method"], "make_fast")

    def test_a_sampler_that_was_stopped_for_long_says_so(self):
        sampler = self.follow(self.start(), "sites", "--seconds", 2)
        sampler.process.send_signal(signal.SIGSTOP)
        time.sleep(2.1)
        sampler.process.send_signal(signal.SIGCONT)
        sampler.finish(status=4)
        self.assertIn("in which pinspect did not run", sampler.messages)

    def test_the_target_runs_on_while_the_sampler_is_stopped(self):
        target = self.start()
        target.request("run fast")
        sampler = self.follow(target, "--json", "sites", "--seconds", 3600)
        sampler.process.send_signal(signal.SIGSTOP)
        before = target.request("counts")["make_fast"]
        let_work(target, 0.2)
        refills = (target.request("rest")["make_fast"] - before) // 32768
        sampler.process.send_signal(signal.SIGCONT)
        self.assertLess(json.loads(sampler.interrupt())["samples"], refills / 4)

    if IS_LONG:
        def test_each_workload_alone(self):
            self.try_each(["pattern", "fast slow", "gentle", "restless", "computing"])


class AgainstTheLogProfiler(Accuracy, Case):
    def test_classes_have_the_same_shares(self):
        mono, report = harness.require("mono-sgen"), harness.require("mprof-report")
        logged = self.keep(Allocators(mono, "--profile=log:alloc,nocalls,maxframes=1,output=log",
                                      assembly()))
        logged.request("run pattern")
        while logged.request("counts")["MakeLarge"] < 100 * 40032:
            let_work(logged, 0.05)
        logged.request("rest")
        logged.process.stdin.close()
        logged.process.wait()
        table = subprocess.check_output([report, "--reports=alloc", logged.directory / "log"],
                                        text=True)
        truth = collections.Counter({name: int(size) for size, name in
                                     re.findall(r"(?m)^ *(\d+) +\d+ +\d+ (\S.*)$", table)})
        # Debian 11's log has no name for this class.
        if "System.Int64[]" not in truth:
            truth["System.Int64[]"] = truth.pop("unresolved class (nil)")
        profile, _ = self.sample(self.keep(Allocators(mono, assembly())), "pattern", seconds=3)
        found = {each["name"]: each["bytes"] for each in profile["classes"]}
        for name, size in truth.most_common(7):
            self.assertAlmostEqual(100 * found[name] / profile["bytes"],
                                   100 * size / sum(truth.values()), delta=MOST_POINTS, msg=name)


if not IS_LONG:
    del AgainstTheLogProfiler

if __name__ == "__main__":
    harness.main()
