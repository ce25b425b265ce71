"""Exceptions, native crashes, very deep stacks and stuck collections."""

import os
import re
import signal
import subprocess
import unittest

import harness
from hangs.common import (QUICK_CORES, ROOM_FOR_CRASH_REPORT, answers, assembly, names, troubles,
                          wait_until, wait_until_asleep)
from mono.monotest import Case, on_every_mono, since

PROGRAM = "Crashes.Program."


def own(frames):
    return [name.removeprefix(PROGRAM) for name in names(frames) if name.startswith(PROGRAM)]


@on_every_mono
class Crashes(Case):
    def run_to(self, way, *options, **environment):
        program = self.adopt(harness.Fixture(*ROOM_FOR_CRASH_REPORT, self.mono.program, *options,
                                             assembly("Crashes"), way, env={**QUICK_CORES, **environment},
                                             stderr=subprocess.DEVNULL))
        self.assertEqual(program.read_line(), "ready")
        return program

    def test_exceptions(self):
        program = self.run_to("throw")
        wait_until_asleep(program)
        snapshot = ["--core", program.directory / "thrown.snap"]
        harness.run(program.live, "snapshot", snapshot[1])
        exceptions = harness.query(program.live, "exceptions")["exceptions"]
        self.assertEqual(
            [(each["class"], each["state"], own(each["frames"])[0]) for each in exceptions[:3:2]],
            [("System.InvalidOperationException", "unhandled", "Post"),
             ("System.ArgumentException", "caught", "Fail")])
        # The class library may have thrown and caught some of its own.
        outer, inner, retried, kept = (each for each in exceptions if each["state"] != "dead")
        self.only([outer], message="ledger is closed", thread="poster", unhandled=True, inner=inner["address"])
        self.only([inner], cls="System.FormatException", unhandled=False, inner=None)
        self.assertEqual(own(inner["frames"]), ["Parse", "Post"])
        self.assertIn("System.Int32.Parse", names(inner["frames"]))
        self.only([retried], message="being retried", thread="retrier", unhandled=False)
        self.only([kept], message="tab\tand \x1b[31m", thread=None, state="kept")
        self.assertEqual(own(kept["frames"]), ["Fail", "Relay", "Relay"])

        saved = answers(snapshot, "exceptions", "diagnose")
        self.assertEqual(saved["exceptions"]["exceptions"], exceptions)
        [finding] = saved["diagnose"]["findings"]
        self.assertEqual(finding["kind"], "exception")
        self.assertRegex(finding["text"], "poster.*ledger is closed.*Program.Post.*" + re.escape(inner["message"]))
        text = harness.run(snapshot, "exceptions").stdout
        self.assertRegex(text, r"Unhandled, on thread poster\n.*: ledger is closed\n    at Crashes.Program.Post,")
        self.assertRegex(text, r"caused by 0x\w+ System.FormatException")
        self.assertNotIn("\x1b", text)

    def check_fault(self, target, final_signal, addresses=("0x1234",)):
        found = answers(target, "summary", "threads", "diagnose")
        crashed = found["threads"]["threads"][0]
        for each in found["summary"], crashed:
            self.only([each], signal=signal.SIGSEGV, final_signal=final_signal)
            self.assertIn(each.get("fault_address"), addresses)
        [finding] = found["diagnose"]["findings"]
        self.assertEqual(finding["kind"], "crash")
        self.assertRegex(finding["text"], r"main.*SIGSEGV.*, in \w*(strlen|libc\.so\.6\+0x)\S*, called "
                                          r"from Crashes.Program.Measure")
        return finding["text"]

    def test_a_native_crash_is_told_by_its_first_signal(self):
        # 5.14 does not go on to abort, and the crash report of 6.12 may itself crash and lose the
        # address. Both can be made to wait for a debugger instead.
        release = self.mono.version[:4]
        if release in ("5.14", "6.12"):
            program = self.run_to("fault", MONO_DEBUG="suspend-on-sigsegv")
            program.send()
            wait_until(lambda: "signal" in harness.query(program.live, "summary"))
            self.assertIn("at address 0x1234", self.check_fault(program.live, None))
        if release != "5.14":
            program = self.run_to("fault")
            program.allow_core()
            program.send()
            self.check_fault(program.kernel_core(None), signal.SIGABRT,
                             ("0x1234", None) if release == "6.12" else ("0x1234",))

    def test_the_core_of_an_overflow_names_the_recursion(self):
        # Mono would turn the signal into an exception and exit, so gdb takes the core at once.
        core = harness.scratch_dir() / "core"
        subprocess.run([harness.require("gdb"), "-nx", "-batch", "--readnever", "-iex", "set auto-load off",
                        "-ex", "handle all nostop noprint", "-ex", "handle SIGSEGV stop", "-ex", "run",
                        "-ex", f"gcore {core}", "--args", self.mono.program, assembly("Crashes"), "overflow"],
                       env={**os.environ, **QUICK_CORES}, stdin=subprocess.DEVNULL, capture_output=True,
                       timeout=300)
        [finding] = harness.query("--core", core, "diagnose")["findings"]
        self.assertRegex(finding["text"], r"Thread faller crashed: it overflowed its stack.*recursion is in "
                                          r"\S+(Even|Odd) and \S+(Even|Odd), entered from \S+Fall")

    def test_a_stack_past_the_limit_keeps_both_ends(self):
        program = self.run_to("deep")
        wait_until_asleep(program)
        text = harness.run(program.live, "threads", "diver", status=4).stdout
        self.assertRegex(text, r"(?s)Program.Stay.*2 frames  x.*frames omitted.*2 frames  x.*Program.Descend")
        self.assertLess(text.count("\n"), 40)
        shown = sum(2 * int(n.replace(",", "")) for n in re.findall(r"2 frames  x ([\d,]+)", text))
        alone = len(re.findall(r"  managed  Crashes.Program.(Even|Odd)", text))
        self.assertEqual(shown + alone + int(re.search(r"<(\d+) frames omitted", text)[1]), 100001)

    def test_a_collection_names_the_thread_that_will_not_stop(self):
        program = self.run_to("deaf")
        wait_until_asleep(program)
        found = answers(program.live, "summary", "threads", "diagnose")
        self.assertEqual(found["summary"]["waiting_for"], ["cruncher"])
        self.only(found["threads"]["threads"], stop="late", name="cruncher")
        self.only(found["threads"]["threads"], stop="collector", name="collector")
        [finding] = found["diagnose"]["findings"]
        self.assertEqual(finding["kind"], "stuck-collection")
        self.assertRegex(finding["text"], "thread cruncher.*Crashes.Program.pause.*Crashes.Program.Crunch")
        core = program.kernel_core(signal.SIGXFSZ)
        text = harness.run(core, stdin="summary\ndiagnose").stdout
        self.assertIn("threads; a collection is waiting for thread cruncher to stop", text)
        self.assertIn("A collection is waiting for thread cruncher to stop", text)
        self.assertNotIn("crashed", text)

    @since(6)
    def test_an_interpreted_local_is_a_root(self):
        program = self.run_to("interpreted", "--interpreter")
        [path] = harness.query(program.live, "why", "Crashes.Held")["paths"]
        self.assertEqual(path["root"]["thread"], "main")


class Libtenure(unittest.TestCase):
    def run_to(self, way):
        host = harness.Fixture(harness.compile_tenure("tests/hangs/stuck.c"), way)
        self.addCleanup(host.close)
        self.assertEqual(host.read_line(), "ready")
        return host

    def only_finding(self, target, kind):
        [finding] = troubles(harness.query(target, "diagnose"))
        self.assertEqual(finding["kind"], kind)
        return finding["text"]

    def test_a_thread_that_never_polls(self):
        host = self.run_to("spin")
        host.send()
        wait_until(lambda: harness.query(host.live, "summary").get("waiting_for") == ["spinner"])
        self.assertIn("thread spinner", self.only_finding(host.live, "stuck-collection"))
        wait_until(lambda: harness.query(host.live, "summary").get("waited_ms", 0) >= 1000)
        self.assertRegex(self.only_finding(host.kernel_core(), "stuck-collection"),
                         "has waited .* for thread spinner to stop.*running in spin")

    def test_a_crash_with_and_without_a_handler(self):
        for way in "handled", "unhandled":
            host = self.run_to(way)
            host.allow_core()
            host.send()
            core = host.kernel_core(None)
            self.assertRegex(self.only_finding(core, "crash"), "SIGSEGV.* at address 0x40, in scribble")
            self.assertRegex(harness.run(core, "threads").stdout, r"scribble at stuck.c:\d+  <- the fault\n")

    def test_a_signal_from_outside_is_no_crash(self):
        core = self.run_to("idle").kernel_core(signal.SIGABRT)
        self.assertEqual(harness.query(core, "diagnose")["findings"], [])
        self.assertRegex(harness.run(core, "summary").stdout, r"SIGABRT.* from process \d+")

    def test_native_mutexes_and_a_blocked_finalizer(self):
        host = self.run_to("deadlock")
        wait_until_asleep(host)
        self.assertIn("left and right are deadlocked", self.only_finding(host.live, "deadlock"))
        host = self.run_to("finalizer")
        wait_until_asleep(host)
        self.assertIn("backlog is File", self.only_finding(host.live, "blocked-finalizer"))

    def test_what_it_does_not_have_takes_a_line(self):
        host = self.run_to("idle")
        for command, key in ("locks", "locks"), ("tasks", "chains"), ("exceptions", "exceptions"):
            self.assertRegex(harness.run(host.live, command).stdout, r"\Alibtenure has no [\w ]+\.\n\Z")
            self.assertEqual(harness.query(host.live, command)[key], [])

    def test_a_snapshot_of_format_1_says_what_it_lacks(self):
        old = ["--core", harness.SOURCE_DIR / "tests/snapshot/version-1-mono.gz"]
        self.assertIn("format 1", harness.run(old, "locks", status=4).stderr)
        self.assertNotIn("wait", harness.query(old, "threads")["threads"][0])


if __name__ == "__main__":
    harness.main()
