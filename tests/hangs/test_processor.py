"""Processor time, and what the corpus does not show of spins, storms and P/Invoke: cores, a loaded
machine, `print`, and deaths that leave no core."""

import os
import signal
import subprocess
import sys
import unittest
from pathlib import Path

import harness
from hangs.common import QUICK_CORES, answers, troubles, wait_until, wait_until_asleep
from mono.monotest import Case, on_every_mono, on_one_mono, since


def corpus_program(name):
    return harness.compile_csharp(f"tests/corpus/{name}.cs", ["-unsafe", "-optimize", "-warn:0"])


def seconds_used(pid, tid):
    """By the kernel's other count, in clock ticks."""
    fields = Path(f"/proc/{pid}/task/{tid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def busy_notes(diagnosis):
    return [note["text"] for note in diagnosis["notes"] if note["kind"] == "busy"]


@on_every_mono
class Processor(Case):
    def run_to(self, name, way):
        program = self.adopt(harness.Fixture(self.mono.program, corpus_program(name), way,
                                             env=QUICK_CORES, stderr=subprocess.DEVNULL))
        self.assertEqual(program.read_line(), "ready")
        return program

    def core_at_exit(self, way, **environment):
        core = harness.scratch_dir() / "core"
        subprocess.run([harness.require("gdb"), "-nx", "-batch", "--readnever",
                        "-iex", "set auto-load off", "-ex", "handle all nostop noprint pass",
                        "-ex", "catch syscall exit_group", "-ex", "run", "-ex", f"gcore {core}",
                        "--args", self.mono.program, corpus_program("Interop"), way],
                       env={**os.environ, **QUICK_CORES, **environment}, stdin=subprocess.DEVNULL,
                       capture_output=True, timeout=300)
        self.addCleanup(core.unlink)
        return ["--core", core]

    @on_one_mono
    def test_threads_gives_the_busiest_first(self):
        program = self.run_to("Spins", "loop")
        tid = self.only(harness.query(program.live, "threads")["threads"], name="request0")["tid"]
        wait_until(lambda: seconds_used(program.pid, tid) > seconds_used(program.pid, program.pid))
        before = seconds_used(program.pid, tid)
        threads = harness.query(program.live, "threads")["threads"]
        after = seconds_used(program.pid, tid)
        self.only(threads[:1], tid=tid, running=True, background=True)
        self.assertTrue(before - 0.05 <= threads[0]["cpu_seconds"] <= after + 0.05)
        times = [thread["cpu_seconds"] for thread in threads]
        self.assertEqual(times, sorted(times, reverse=True))
        self.only(threads, name="main", running=False, background=False)
        self.only(threads, name="poller", background=False)
        self.only(threads, finalizer=True, background=True)

        core = program.kernel_core(signal.SIGXFSZ)
        found = answers(core, "threads", "diagnose")
        busy = self.only(found["threads"]["threads"], tid=tid, running=True)
        self.assertGreaterEqual(busy["cpu_seconds"], after - 0.05)
        self.only(found["threads"]["threads"], name="main", cpu_seconds=None)
        self.assertIn("Thread request0 was running in Spins.Program.Settle",
                      " ".join(busy_notes(found["diagnose"])))
        self.assertIn("busy threads", " ".join(found["diagnose"]["unchecked"]))

    @on_one_mono
    def test_a_thread_with_a_small_part_of_a_processor_is_busy(self):
        program = self.run_to("Spins", "loop")
        rival = self.adopt(harness.Fixture(sys.executable, "-c", "while True: pass"))
        processor = {min(os.sched_getaffinity(0))}
        os.sched_setaffinity(rival.pid, processor)
        for task in Path(f"/proc/{program.pid}/task").iterdir():
            os.sched_setaffinity(int(task.name), processor)
            os.setpriority(os.PRIO_PROCESS, int(task.name), min(os.nice(0) + 12, 19))
        notes = busy_notes(harness.query(program.live, "diagnose"))
        self.assertIn("Thread request0 is busy in Spins.Program.Settle", notes[0])

    @on_one_mono
    def test_a_core_shows_a_spin(self):
        core = self.run_to("Spins", "large").kernel_core(signal.SIGXFSZ)
        [finding] = harness.query(core, "diagnose")["findings"]
        self.assertRegex(finding["text"], "request0 spins.*Router.Forget.*in Spins.Router.routes")

    @on_one_mono
    def test_print_sees_a_cycle(self):
        program = self.run_to("Spins", "unused")
        wait_until_asleep(program)
        damaged = harness.run(program.live, "print", "Spins.Program.router.routes", status=4)
        self.assertIn("its links form a cycle", damaged.stderr)
        self.assertIn("[19] = 19", harness.run(program.live, "--limit", "0", "print",
                                               "Spins.Program.router.routes", status=4).stdout)
        for sound in "seen", "prices", "recent":
            harness.run(program.live, "print", f"Spins.Program.router.{sound}")

    def test_a_core_shows_where_a_storm_is_thrown(self):
        # A core may come just after a collection, or in the middle of one.
        for _ in range(5):
            core = self.run_to("Throws", "lookup").kernel_core(signal.SIGXFSZ)
            found = harness.query(core, "diagnose", status=(0, 4))
            told = [each["text"] for each in found["findings"] + found["notes"]
                    if each["kind"] == "exceptions"]
            if told:
                break
        self.assertRegex(told[0], "since the last collection.*KeyNotFound.*Throws.Program.Stock")
        self.assertNotIn("a second", told[0])

    def test_start_up_is_no_storm_in_a_core(self):
        core = self.run_to("Throws", "start-up").kernel_core(signal.SIGXFSZ)
        self.assertEqual(troubles(harness.query(core, "diagnose")), [])

    def test_a_null_reference_in_a_callback_is_told_from_a_collected_delegate(self):
        [lost] = troubles(harness.query(self.core_at_exit("method"), "diagnose"))
        self.assertRegex(lost["text"], "qsort, called a delegate for Native.Sorter.Rank that had "
                                       "been garbage collected")
        [living] = troubles(harness.query(self.core_at_exit("null"), "diagnose"))
        self.assertRegex(living["text"], "NullReferenceException")
        self.assertNotIn("collected", living["text"])

    def test_running_out_of_memory_names_the_holder(self):
        core = self.core_at_exit("hoard", MONO_GC_PARAMS="max-heap-size=32m")
        finding = self.only(harness.query(core, "diagnose")["findings"], kind="exception")
        self.assertRegex(finding["text"], "OutOfMemoryException.*static Native.Program.hoard")

    @since(6)
    def test_a_report_withholds_the_message_of_fail_fast(self):
        program = self.run_to("Interop", "fail")
        program.allow_core()
        program.send()
        core, page = program.kernel_core(None), program.directory / "report.html"
        self.assertIn('saying "ledger 4"', harness.run(core, "diagnose").stdout)
        harness.run(core, "report", page)
        self.assertIn("Environment.FailFast", page.read_text())
        self.assertNotIn("ledger", page.read_text())


class Libtenure(unittest.TestCase):
    def test_a_busy_thread_is_a_note(self):
        with harness.Fixture(harness.compile_tenure("tests/hangs/stuck.c"), "spin") as host:
            self.assertEqual(host.read_line(), "ready")
            found = answers(host.live, "diagnose", "threads")
        self.assertEqual(found["diagnose"]["findings"], [])
        [note] = busy_notes(found["diagnose"])
        self.assertRegex(note, "Thread spinner is busy in spin")
        busiest = found["threads"]["threads"][0]
        self.assertEqual((busiest["name"], busiest["running"], busiest["background"]),
                         ("spinner", True, None))


if __name__ == "__main__":
    harness.main()
