"""Stopping and reading a live process."""

import os
import random
import signal
import struct
import time

import harness
from access.common import (IS_ARM64, NOBODY, PAGE, Case, Probe, eventually, in_namespaces,
                           only_child, require_root, rounds, states, status, subject_program,
                           thread_ids)


def pausing_32_bit_program():
    """An ELF file for this processor's 32-bit mode, which calls pause()."""
    machine, flags, code = ((40, 0x5000000, struct.pack("<2I", 0xe3a0701d, 0xef000000)) if IS_ARM64
                            else (3, 0, bytes.fromhex("b81d000000 cd80")))
    base, headers = 0x100000, 52 + 32
    size = headers + len(code)
    return (b"\x7fELF\1\1\1".ljust(16, b"\0") +
            struct.pack("<2H5I6H", 2, machine, 1, base + headers, 52, 0, flags, 52, 32, 1, 0, 0, 0) +
            struct.pack("<8I", 1, 0, base, base, size, size, 5, 0x10000) + code)


class Pausing(Case):
    def test_every_thread_is_held_and_then_released(self):
        subject = self.subject("idle", "idle", "clock")
        probe = self.probe("process", subject.pid).must("pause")
        self.assertEqual(states(subject.pid), {"t"})
        self.assertEqual([each["tid"] for each in probe("threads")], thread_ids(subject.pid))
        probe.must("resume")
        self.assertNotIn("t", states(subject.pid))
        self.assertEqual(status(subject.pid)["TracerPid"], "0")
        self.assertTrue(probe("about")["can_run"])

    def test_registers_and_names(self):
        subject = self.subject("idle")
        eventually(lambda: states(subject.pid) == {"S"}, "all threads sleep")
        probe = self.probe("process", subject.pid).must("list_running_threads")
        running = {each["name"]: each for each in probe("threads")}
        held = {each["name"]: each for each in probe.must("pause")("threads")}
        idler = held["idler"]
        self.assertEqual((idler["rbx"], idler["xmm7"]), (0x1234, 0x1234))
        self.assertEqual((idler["in_system_call"], idler["partial"]), (True, False))
        # arm64 has the thread's descriptor below the thread pointer.
        self.assertIn(held["subject"]["fs_base"] - subject.at["self"],
                      range(1024, 4096) if IS_ARM64 else [0])
        self.assertEqual(running["idler"]["rsp"], idler["rsp"])
        self.assertTrue(running["idler"]["partial"])

    def test_a_thread_id_stands_for_its_process(self):
        subject = self.subject("idle")
        other = next(tid for tid in thread_ids(subject.pid) if tid != subject.pid)
        self.assertEqual(self.probe("process", other)("about")["pid"], subject.pid)

    def test_no_signal_is_lost(self):
        subject = self.subject("signals")
        self.probe("process", subject.pid).must("cycle", rounds(300, 3000))
        self.assert_no_signal_was_lost(subject)

    def test_a_crowd_that_is_released_at_one_go_fares_the_same(self):
        subject = self.subject(*["idle"] * 100, "signals")
        probe = self.probe("process", subject.pid).must("cycle", rounds(100, 1000))
        self.assertNotIn("t", states(subject.pid))
        self.assertEqual({status(tid)["TracerPid"] for tid in thread_ids(subject.pid)}, {"0"})
        os.kill(subject.pid, signal.SIGSTOP)
        eventually(lambda: states(subject.pid) == {"T"}, "it stops")
        probe.must("cycle", 3)
        eventually(lambda: states(subject.pid) == {"T"}, "it is stopped again")
        os.kill(subject.pid, signal.SIGCONT)
        self.assert_no_signal_was_lost(subject)

    def test_no_thread_escapes_under_churn(self):
        subject = self.subject("churn", "churn")
        probe = self.probe("process", subject.pid)
        for _ in range(rounds(150, 3000)):
            probe.must("pause")
            held = {each["tid"] for each in probe("threads")}
            for tid in set(thread_ids(subject.pid)) - held:
                try:
                    self.assertNotIn("VmRSS", status(tid), "a thread that is not exiting ran on")
                except (FileNotFoundError, ProcessLookupError):
                    pass
            probe.must("resume")
        before = subject.do()["progress"]
        eventually(lambda: subject.do()["progress"] > before, "threads start again")

    def test_a_stopped_process_stays_stopped(self):
        subject = self.subject("idle", "clock")
        os.kill(subject.pid, signal.SIGSTOP)
        eventually(lambda: states(subject.pid) == {"T"}, "it stops")
        probe = self.probe("process", subject.pid).must("cycle", 5).must("pause")
        self.assertFalse(probe("about")["can_run"])
        probe.close()
        eventually(lambda: states(subject.pid) == {"T"}, "it is stopped again")
        os.kill(subject.pid, signal.SIGCONT)
        self.assertEqual(subject.do()["progress"], 0)

    def test_being_killed_at_any_moment_is_harmless(self):
        subject = self.subject("signals", "churn")
        chance = random.Random(harness.seed())
        for _ in range(rounds(60, 1000)):
            with Probe() as probe:
                probe.must("process", subject.pid).send("cycle\t1000000")
                time.sleep(chance.uniform(0, 0.005))
        self.assertFalse(states(subject.pid) & {"t", "T"})
        self.assert_no_signal_was_lost(subject)

    def test_suspension_waits_for_the_resume(self):
        subject = self.subject()
        # Job control passes over an orphaned process group, which ours might be.
        probe = self.probe("process", subject.pid, process_group=0).must("pause")
        os.kill(probe.pid, signal.SIGTSTP)
        self.assertEqual(len(probe("threads")), 1)
        probe.send("resume")
        eventually(lambda: states(probe.pid) == {"T"}, "the inspector is suspended")
        self.assertEqual(subject.do()["progress"], 0)

    def test_a_thread_stuck_in_the_kernel_is_listed_and_freed(self):
        subject = self.subject("idle")
        self.assertEqual(subject.ask("stick"), "stuck")
        eventually(lambda: "D" in states(subject.pid), "it is stuck")
        probe = self.probe("process", subject.pid).must("cycle", 2)
        partial = {each["name"]: each["partial"] for each in probe("threads")}
        self.assertEqual(partial, {"subject": True, "idler": False})
        self.assertEqual(status(subject.pid)["TracerPid"], "0")
        self.assertEqual(subject.do("")["progress"], 0)

    def test_the_leader_may_exit_first(self):
        subject = self.subject()
        early = self.probe("process", subject.pid)
        subject.send("behead")
        eventually(lambda: status(subject.pid)["State"][0] == "Z", "the leader exits")
        for probe in early, self.probe("process", subject.pid):
            self.assertEqual(probe.bytes(subject.at["variable"], 7), b"changed")
            probe.must("pause").must("modules")
            self.assertEqual(len(probe("threads")), 1)
            self.assertEqual(probe("module", "watched"), str(subject_program()))
            probe.must("resume")

    def test_a_target_killed_while_held_reaches_its_parent(self):
        subject = self.subject("idle")
        probe = self.probe("process", subject.pid).must("pause")
        subject.process.kill()
        probe.must("resume")
        self.assertEqual(subject.process.wait(30), -signal.SIGKILL)
        self.assert_refused(probe("pause"), "has exited", "--core")

    def test_an_exec_is_noticed(self):
        subject = self.subject()
        probe = self.probe("process", subject.pid)
        subject.ask("exec")
        self.assert_refused(probe("pause"), "another program", "again")


class Reading(Case):
    def test_a_read_stops_at_the_first_hole(self):
        subject = self.subject()
        probe = self.probe("process", subject.pid)
        end = subject.at["sparse"] + subject.at["sparse_size"]
        for how in "read", "touched":
            self.assertEqual(probe.bytes(end - 4, 100, how), b"zzzz")
            self.assertEqual(probe.bytes(end, 8, how), b"")
            self.assertEqual(probe.bytes(2**64 - 4, 8, how), b"")
        self.assertEqual(probe.bytes(end - 4, 4, "cached"), b"zzzz")
        self.assertEqual(probe.bytes(end - 4, 5, "cached"), b"")
        self.assertIsNone(probe("string", end - 4, 100))

    def test_strings_cross_pages_and_obey_their_limit(self):
        subject = self.subject()
        probe = self.probe("process", subject.pid)
        address = subject.at["sparse"] + 5 * PAGE - 3
        self.assertEqual(probe("string", address, 6), "across")
        self.assertIsNone(probe("string", address, 5))

    def test_untouched_pages_are_left_alone(self):
        subject = self.subject(env={"LARGE": "1"})
        probe = self.probe("process", subject.pid)
        start, size = subject.at["sparse"], subject.at["sparse_size"]
        before = status(subject.pid)["VmPTE"]
        for offset in range(8 * PAGE, size - 9 * PAGE, size // 64):
            self.assertEqual(probe.bytes(start + offset, PAGE, "touched"), bytes(PAGE))
        self.assertEqual(probe.bytes(start + 1, 6 * PAGE, "touched").find(b"across"), 5 * PAGE - 4)
        self.assertEqual(status(subject.pid)["VmPTE"], before)
        probe.bytes(start + size // 2, PAGE)
        self.assertNotEqual(status(subject.pid)["VmPTE"], before, "a plain read should show")
        self.assertEqual(probe("resident", start, size), 3 * PAGE)

    def test_an_absent_page_of_a_file_is_not_taken_for_zeros(self):
        data = harness.scratch_dir() / "data"
        data.write_bytes(b"on disk")
        subject = self.subject(command=[subject_program(), data])
        probe = self.probe("process", subject.pid)
        self.assertEqual(probe.bytes(subject.at["file"], 7, "touched"), b"on disk")

    def test_own_namespaces(self):
        hidden = harness.scratch_dir()
        script = 'mount -t tmpfs none "$1" && cp "$2" "$1" && exec "$1/subject"'
        subject = self.subject("idle", command=in_namespaces("sh", "-c", script, "sh", hidden,
                                                             subject_program()))
        pid = only_child(subject.pid)
        probe = self.probe("process", pid).must("pause").must("modules")
        self.assertEqual(list(hidden.iterdir()), [])
        self.assertEqual(probe("about")["root"], f"/proc/{pid}/root")
        self.assertEqual(probe("module", "watched"), f"{hidden}/subject")
        self.assertEqual(probe("threads")[0]["inner_tid"], 1)
        self.assertEqual(probe("threads")[0]["tid"], pid)


class Refusals(Case):
    def test_no_such_process(self):
        self.assert_refused(self.probe()("process", 2**22 + 1), "no such process: 4194305", "ps")

    def test_a_zombie(self):
        subject = self.subject()
        subject.process.kill()
        os.waitid(os.P_PID, subject.pid, os.WEXITED | os.WNOWAIT)
        self.assert_refused(self.probe()("process", subject.pid), "has exited", "--core")

    def test_ourselves(self):
        probe = self.probe()
        self.assert_refused(probe("process", probe.pid), "pinspect itself", "ID of the program")

    def test_another_user(self):
        require_root()
        answer = self.probe("become", NOBODY)("process", self.subject().pid)
        self.assert_refused(answer, r"no permission.*another user \(root", "sudo")

    def test_not_dumpable(self):
        subject = self.as_nobody()
        subject.do("undumpable")
        self.assert_refused(self.probe("become", NOBODY)("process", subject.pid), "not dumpable",
                            "sudo")

    def test_already_traced(self):
        subject = self.subject("idle")
        first = self.probe("process", subject.pid).must("pause")
        second = self.probe("process", subject.pid)
        self.assert_refused(second("pause"), rf"already traced by probe \(process {first.pid}\)",
                            "--no-pause")
        second.must("list_running_threads")
        first.must("resume")
        second.must("pause")

    def test_a_32_bit_program(self):
        program = harness.scratch_dir() / "pause"
        program.write_bytes(pausing_32_bit_program())
        program.chmod(0o755)
        try:
            process = self.keep(harness.Fixture(program))
        except OSError:
            self.skipTest("this kernel runs no 32-bit programs")
        self.assert_refused(self.probe()("process", process.pid), "32-bit", "x86-64")


if __name__ == "__main__":
    harness.main()
