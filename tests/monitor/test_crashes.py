"""`monitor --when crash`: the evidence is saved, and the process dies as it would have."""

import os
import re
import signal
import unittest
from pathlib import Path

import harness
from hangs.common import ROOM_FOR_CRASH_REPORT
from harness.stripped import has_table, stripped_mono
from monitor.common import Monitor, Service
from mono.monotest import Case, on_every_mono, on_one_mono


class Dying:
    def service(self, **options):
        service = Service(self.mono, wrapper=ROOM_FOR_CRASH_REPORT, **options)
        self.addCleanup(service.close)
        return service

    def monitor(self, service, *options, **settings):
        monitor = Monitor(service, "--when", "crash", *options, **settings)
        self.addCleanup(monitor.close)
        return monitor

    def die(self, way, is_monitored, **settings):
        """Its status, what it printed, and the monitor."""
        log = harness.scratch_dir() / "log"
        with log.open("w") as errors:
            service = self.service(stderr=errors)
        monitor = self.monitor(service, **settings) if is_monitored else None
        service.send(way)
        printed = service.process.communicate(timeout=120)[0] + log.read_bytes()
        # Addresses, IDs and the maps and memory that a native crash shows differ from run to run.
        varying = rb"(?m)^\s*(0x)?[0-9a-f]{6,}[- ].*\n|0x\w+|\b[0-9a-f]+\b"
        lines = re.sub(varying, b"", printed).splitlines()
        return service.process.returncode, lines, monitor

    def check(self, way, diagnosis, **settings):
        *unwatched, _ = self.die(way, False)
        *watched, monitor = self.die(way, True, **settings)
        self.assertEqual(watched, unwatched)
        ended = monitor.next_with("ended")["ended"]
        self.assertEqual(ended.get("status", -ended.get("signal", 0)), unwatched[0])
        self.assertEqual(monitor.saves(), ["baseline", "crash"] if diagnosis else ["baseline"])
        if diagnosis:
            [crash] = (line for line in monitor.seen if line.get("trigger") == "crash")
            self.assertEqual(monitor.snapshots(), [monitor.first["saved"], crash["saved"]])
            self.assertRegex(Path(crash["diagnosis"]).read_text(), diagnosis)
        return monitor.finish()


@on_every_mono
class OnMono(Dying, Case):
    def test_unhandled_exceptions(self):
        for way in "main", "thread", "pool", "handler":
            with self.subTest(way):
                self.check(way, r"unhandled System.NullReferenceException.*Program.Charge")
        self.check("finalizer", r"unhandled System.InvalidOperationException.*in a finalizer")

    @on_one_mono
    def test_without_breakpoints_an_exception_is_caught_at_the_exit(self):
        wrapper = [harness.compile_c("tests/profile/without_perf.c")]
        complaints = self.check("thread", r"unhandled System.NullReferenceException",
                                wrapper=wrapper)
        self.assertIn("only as the process exits", complaints)

    def test_a_fault_in_native_code(self):
        self.check("native", r"SIGSEGV.* at address 0x1234.*Program.Measure")

    def test_an_abort(self):
        self.check("abort", r"crashed.*SIGABRT")

    def test_a_stack_overflow(self):
        self.check("overflow", r"(?s)overflowed its stack.*recursion is in \S*Program.Descend")

    def test_fail_fast(self):
        # Before 6, FailFast itself throws.
        self.check("failfast", "FailFast" if self.is_at_least(6) else "NotImplementedException")

    @on_one_mono
    def test_an_exit_with_an_error_is_no_crash(self):
        self.check("exit 3", None)
        self.check("_exit 3", None)

    def test_what_a_healthy_program_survives(self):
        service = self.service()
        monitor = self.monitor(service, "--when", "count(Service.Order) > 5")
        service.obey("threads 3", "survive 30", "orders 10")
        monitor.next_with("saved")
        service.obey("survive 5")
        service.send("exit 0")
        monitor.next_with("ended")
        self.assertEqual(monitor.saves(), ["baseline", "count(Service.Order) > 5"])


class OnStrippedMono(Dying, unittest.TestCase):
    def test_crashes_are_caught_as_early(self):
        for mono in filter(has_table, harness.mono_runtimes()):
            self.mono = stripped_mono(mono)
            with self.subTest(mono.version):
                self.assertEqual(self.check("handler", r"unhandled System.NullReference"), "")
                self.check("overflow", r"overflowed its stack")


class OnLibtenure(Dying, unittest.TestCase):
    mono = None

    def test_a_fault(self):
        for way in "fault", "reported", "exiting":
            with self.subTest(way):
                self.check(way, r"SIGSEGV.* at address 0x40, in scribble")

    def test_a_fault_that_its_handler_mends_is_no_crash(self):
        self.check("mended", None)

    def test_the_core_is_still_written(self):
        service = self.service()
        service.allow_core()
        monitor = self.monitor(service)
        service.send("fault")
        self.assertTrue(monitor.next_with("ended")["ended"]["core_dumped"])
        summary = harness.query(service.kernel_core(None), "summary")
        self.assertEqual((summary["signal"], summary["fault_address"]), (signal.SIGSEGV, "0x40"))

    def test_a_request_to_end_is_no_crash(self):
        for number in signal.SIGTERM, signal.SIGKILL:
            service = self.service()
            monitor = self.monitor(service)
            service.process.send_signal(number)
            self.assertEqual(monitor.next_with("ended")["ended"]["signal"], number)
            self.assertEqual((service.process.wait(60), monitor.saves()), (-number, ["baseline"]))

    def test_another_pinspect_is_told_why_and_what_to_do(self):
        service = self.service()
        monitor = self.monitor(service)
        self.assertRegex(harness.run(service.live, "summary", status=3).stderr,
                         rf"monitor --when crash` \(process {monitor.pid}\).*\n.*USR1")
        monitor.process.send_signal(signal.SIGUSR1)
        harness.run("--core", monitor.next_with("saved")["saved"], "verify")
        monitor.finish(interrupt=True)
        harness.run(service.live, "summary")

    def test_a_stopped_process_stays_stopped_until_it_is_continued(self):
        service = self.service()
        monitor = self.monitor(service)
        service.process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, service.pid, os.WSTOPPED)
        service.send("collect 1")
        monitor.process.send_signal(signal.SIGUSR1)
        monitor.next_with("saved")
        self.assertEqual(monitor.until(lambda line: True)["collections"], 0)
        service.process.send_signal(signal.SIGCONT)
        self.assertEqual(service.read_line(), "ok")

    def test_it_dies_all_the_same_if_we_are_killed_while_it_is_held(self):
        service = self.service()
        service.obey("orders 50000")
        monitor = self.monitor(service)
        service.send("fault")
        status = Path(f"/proc/{service.pid}/status")
        while not re.search(r"State:\t[tZ]", status.read_text()):
            pass
        monitor.process.kill()
        self.assertEqual(service.process.wait(60), -signal.SIGSEGV)


if __name__ == "__main__":
    harness.main()
