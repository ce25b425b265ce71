"""The breakpoint that `watch` rests on."""

import os
import random
import signal
import time
from pathlib import Path

import harness
from access.common import NOBODY, Case, Probe, eventually, rounds, states, status


class Breakpoint(Case):
    def watch(self, subject):
        probe = self.probe("process", subject.pid)
        answer = probe("break", subject.at["watched"])
        if answer is not True and "hardware breakpoint" in answer["cause"]:
            harness.unavailable(answer["cause"])
        self.assertIs(answer, True)
        return probe

    def test_every_call_is_seen_in_old_and_new_threads(self):
        subject = self.subject("idle")
        probe = self.watch(subject)
        descriptors = len(os.listdir(f"/proc/{probe.pid}/fd"))
        for _ in range(50):
            subject.do("call")
        self.assertEqual(probe("hits"), {"hits": 100, "gone": 0, "misses": 0})
        eventually(lambda: len(os.listdir(f"/proc/{probe.pid}/fd")) == descriptors,
                   "the dead threads' breakpoints are closed")
        probe.must("unbreak")
        self.assertEqual(status(subject.pid)["TracerPid"], "0")
        subject.do("call")
        self.assertEqual(probe("hits")["hits"], 100)
        probe.must("cycle", 1)

    def test_without_privileges(self):
        subject = self.as_nobody()
        probe = self.probe("become", NOBODY).must("process", subject.pid).must("cycle", 1)
        answer = probe("break", subject.at["watched"])
        if answer is True:
            subject.do("call")
            self.assertEqual(probe("hits")["hits"], 2)
        else:
            setting = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
            self.assert_refused(answer, f"perf_event_paranoid is {setting}", "sudo")

    def test_the_targets_signals_pass_through(self):
        subject = self.subject()
        probe = self.watch(subject)
        subject.do("signals")
        eventually(lambda: probe("hits")["hits"] > 500, "signals flow")
        self.assert_no_signal_was_lost(subject)
        self.assertEqual(probe("hits")["hits"], subject.do()["sent"])

    def test_our_signal_is_told_from_the_targets_own(self):
        subject = self.subject("catch")
        probe = self.watch(subject)
        for command in "call", "urgent", "call", "urgent":
            counts = subject.do(command)
        self.assertEqual((counts["urgent"], counts["received"]), (2, 0))
        self.assertEqual(probe("hits")["hits"], 4)

    def test_a_hit_behind_a_signal_mask_is_counted_as_missed(self):
        subject = self.subject()
        probe = self.watch(subject)
        for command in "block", "call", "unblock":
            subject.do(command)
        self.assertEqual(probe("hits")["hits"], 0)
        self.assertGreater(probe("hits")["misses"], 0)

    def test_a_target_that_blocks_everything_is_refused(self):
        subject = self.subject("block")
        answer = self.probe("process", subject.pid)("break", subject.at["watched"])
        self.assert_refused(answer, "blocks SIGURG", "pins --last")
        self.assertEqual(subject.do("call")["progress"], 2)

    def test_job_control_still_works(self):
        subject = self.subject("idle")
        probe = self.watch(subject)
        os.kill(subject.pid, signal.SIGSTOP)
        os.waitid(os.P_PID, subject.pid, os.WSTOPPED)
        subject.send("call")
        probe.must("unbreak").must("break", subject.at["watched"])
        self.assertEqual(probe("hits")["hits"], 0)
        os.kill(subject.pid, signal.SIGCONT)
        self.assertEqual(subject.read_json()["progress"], 2)
        self.assertEqual(probe("hits")["hits"], 2)

    def test_the_end_of_the_target_is_reported(self):
        for command, exit_code in ("exec", None), ("crash", -signal.SIGSEGV):
            subject = self.subject("idle")
            probe = self.watch(subject)
            subject.send(command)
            eventually(lambda: probe("hits")["gone"] == 1, "the end is noticed")
            if exit_code:
                self.assertEqual(subject.process.wait(30), exit_code)
            else:
                subject.read_json()
                self.assertEqual(subject.do("call")["progress"], 2)

    def test_being_killed_at_any_moment_is_harmless(self):
        subject = self.subject("signals", "churn")
        self.watch(subject).close()
        chance = random.Random(harness.seed())
        for _ in range(rounds(60, 1000)):
            with Probe() as probe:
                probe.must("process", subject.pid).send(f"break\t{subject.at['watched']}")
                time.sleep(chance.uniform(0, 0.01))
        self.assertFalse(states(subject.pid) & {"t", "T"})
        self.assert_no_signal_was_lost(subject)


if __name__ == "__main__":
    harness.main()
