"""`cpu` against the program's own measure. $STRESS makes spans long and limits strict."""

import ctypes
import json
import os
import random
import signal
import time
from pathlib import Path

import harness
from mono.monotest import on_every_mono, on_one_mono
from profiled import Allocators, Case, MonoCase, let_work

STRICT = bool(os.environ.get("STRESS"))
WORK_SECONDS, POINTS = (15, 3) if STRICT else (1, 25)
PR_CAPBSET_DROP, CAP_SYS_ADMIN, CAP_PERFMON = 24, 21, 38
SOURCE = "tests/profile/Workers.cs"


def without_perf():
    return [harness.compile_c("tests/profile/without_perf.c")]


def drop_privileges():
    for capability in CAP_SYS_ADMIN, CAP_PERFMON:
        ctypes.CDLL(None).prctl(PR_CAPBSET_DROP, capability, 0, 0, 0)


def method(profile, name):
    return next((each for each in profile["methods"] if each["name"].split(".")[-1] == name),
                {"self": 0, "total": 0})


def states(pid):
    found = set()
    for path in Path(f"/proc/{pid}/task").glob("*/stat"):
        try:
            found.add(path.read_text().rsplit(")", 1)[1].split()[0])
        except OSError:  # the thread has ended
            pass
    return found


class Profiled(Case):
    def profile(self, target, kinds, *options, seconds=WORK_SECONDS, **how):
        """The profile, and the nanoseconds that the program says each phase took."""
        sampler = self.follow(target, "--json", "cpu", "--seconds", 3600, *options, **how)
        before = target.request(f"run {kinds}")
        if "--wall" in options:
            time.sleep(2 * seconds)
        else:
            let_work(target, seconds)
        sampler.process.send_signal(signal.SIGINT)
        truth = target.request("counts") - before
        profile = json.loads(sampler.finish())
        target.request("rest")
        self.assertEqual(sum(each["samples"] for each in profile["stacks"]), profile["samples"])
        self.assertAlmostEqual(sum(each["self"] for each in profile["methods"]), 1, delta=0.02)
        self.assertAlmostEqual(sum(each["share"] for each in profile["threads"]), 1, delta=0.02)
        return profile, truth

    def assert_shares(self, profile, truth, least=0.75):
        """The phases, which leave out the start of threads and the like, have at least so much."""
        found = {name: method(profile, name)["total"] for name in truth}
        self.assertGreater(sum(found.values()), least, found)
        errors = {name: round(100 * (found[name] / sum(found.values())
                                     - truth[name] / sum(truth.values())), 1) for name in truth}
        print(errors, f"of {profile['samples']} samples", flush=True)
        self.assertLessEqual(max(map(abs, errors.values())), POINTS, errors)

    def sees_kernel(self, profile):
        return not method(profile, "(in the kernel, not sampled)")["total"]


@on_every_mono
class Cpu(Profiled, MonoCase):
    def start(self, **options):
        assembly = harness.compile_csharp(SOURCE, ["-optimize", "-debug"])
        return self.keep(Allocators(self.mono.program, assembly, **options))

    def test_phases_lines_and_threads(self):
        target = self.start()
        folded = target.directory / "stacks"
        profile, truth = self.profile(target, "phases", "--folded", folded)
        if not self.sees_kernel(profile):
            del truth["Kernel"]
        self.assert_shares(profile, truth, least=0.5)
        lines = (harness.SOURCE_DIR / SOURCE).read_text().splitlines()
        self.assertIn("// hot line", lines[method(profile, "Mix")["lines"][0]["line"] - 1])
        self.assertEqual(profile["threads"][0]["name"], "the worker for phases")
        # Every stack is whole, even from a prolog or an epilog.
        for stack in profile["stacks"]:
            if "Work.Step" in stack["stack"]:
                self.assertEqual(stack["stack"][:3], ["Work.Step", "Work.Calls", "Work.Timed"])
                self.assertIn("Work.Round", stack["stack"])
        self.assertEqual(folded.read_text().splitlines(),
                         [f"{';'.join(reversed(each['stack']))} {each['samples']}"
                          for each in profile["stacks"]])

    @on_one_mono
    def test_short_threads(self):
        profile, truth = self.profile(self.start(), "brief steady")
        self.assert_shares(profile, truth, least=0.6)
        self.assertIn((0, "(short-lived threads)"),
                      [(each["tid"], each["name"]) for each in profile["threads"]])

    def test_new_methods_new_libraries_and_deep_stacks(self):
        profile, truth = self.profile(self.start(), "late")
        self.assert_shares(profile, truth, least=0.6)

    def test_waits(self):
        profile, truth = self.profile(self.start(), "server", "--wall")
        self.assert_shares(profile, truth, least=0.4)
        waits = {each["method"]: each["name"] for each in reversed(profile["waits"])}
        callers = "Nap", "NapNatively", "Queue", "Main"
        self.assertEqual([waits[f"Work.{name}"] for name in callers],
                         [f"(waits for {what})" for what in
                          ("a sleep to end", "a sleep to end", "a lock", "console input")])
        self.assertEqual({each["name"] for each in profile["threads"] if each["share"] > 0.1},
                         {"main", "the worker for server"})

    @on_one_mono
    def test_by_ptrace_while_the_collector_sends_signals(self):
        target = self.start(env={"MONO_THREADS_SUSPEND": "preemptive"})
        profile, truth = self.profile(target, "phases collect", wrapper=without_perf(),
                                      seconds=3 * WORK_SECONDS)
        self.assertEqual(profile["sampler"], "ptrace")
        self.assertIn("ptrace", profile["notes"][0])
        self.assert_shares(profile, truth)


class OnSystemMono(Profiled):
    def start(self):
        assembly = harness.compile_csharp(SOURCE, ["-optimize", "-debug"])
        return self.keep(Allocators(harness.require("mono-sgen"), assembly))

    def test_kernel_time_that_may_not_be_sampled_is_still_counted(self):
        profile, truth = self.profile(self.start(), "phases", preexec_fn=drop_privileges)
        if self.sees_kernel(profile):
            self.skipTest("anyone may sample the kernel here")
        self.assertIn("use sudo", profile["notes"][0])
        for name in "Heavy", "Light":
            self.assertAlmostEqual(method(profile, name)["total"],
                                   truth[name] / sum(truth.values()), delta=POINTS / 100)

    def test_a_stack_that_is_too_deep_says_so(self):
        profile, _ = self.profile(self.start(), "abyss", seconds=0.5)
        self.assertEqual(profile["stacks"][0]["stack"][-1], "(outer frames not sampled)")
        self.assertIn("too deep", " ".join(profile["notes"]))

    def test_text_an_idle_process_and_one_that_exits(self):
        target = self.start()
        self.assertIn("`cpu --wall`", self.follow(target, "cpu").interrupt())
        sampler = self.follow(target, "cpu", "--wall", "--seconds", 3600)
        target.request("run steady")
        let_work(target, 0.3)
        target.close()
        text = sampler.finish(status=4)
        self.assertRegex(sampler.messages, "partial answer: process .* has exited after")
        self.assertRegex(text, r"% +\(waits for console input\) +Work.Main at Workers.cs:\d+")
        self.assertRegex(text, r"% +Work.Light at Workers.cs:\d+")

    def test_killing_the_ptrace_sampler_leaves_no_thread_stopped(self):
        target = self.start()
        target.request("run collect collect brief")
        chance = random.Random(harness.seed())
        for _ in range(200 if STRICT else 5):
            sampler = self.follow(target, "cpu", "--seconds", 3600, wrapper=without_perf())
            time.sleep(chance.random() * 0.03)
            deadline = time.monotonic() + 0.3
            while "t" not in states(target.pid) and time.monotonic() < deadline:
                pass
            sampler.close()
            self.assertFalse(states(target.pid) & {"t", "T"})
        # A lost signal would hang a collection, and with it these threads.
        target.request("rest")

    def test_a_snapshot_is_refused_in_a_line(self):
        target = self.start()
        harness.run(target.live, "snapshot", target.directory / "snapshot")
        done = harness.run("--core", target.directory / "snapshot", "cpu", status=2)
        self.assertRegex(done.stderr, r"\Apinspect: cpu needs a running process.*\n\Z")


class TenureCpu(Profiled):
    def start(self, *flags):
        return self.keep(Allocators(harness.compile_tenure(
            "tests/profile/workers.c", ["-g", "-O2", *flags])))

    def test_phases(self):
        profile, truth = self.profile(self.start(), "phases")
        self.assert_shares(profile, truth)
        self.assertEqual(profile["methods"][0]["name"].split(".")[0], "mix")
        self.assertTrue(profile["methods"][0]["file"].endswith("workers.c"))

    def test_waits_in_code_that_needs_its_frame_pointer(self):
        profile, truth = self.profile(self.start("-O0"), "server", "--wall")
        self.assert_shares(profile, truth, least=0.25)
        for name in "main", "work":
            self.assertGreater(method(profile, name)["total"], 0.25)


if __name__ == "__main__":
    harness.main()
