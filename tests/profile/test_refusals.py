"""When `sites --seconds` and `pauses` cannot work, they say why and what to do."""

import ctypes
import os
import resource
import subprocess

import harness
from profiled import Allocators, OnTenure, assembly

COMMANDS = (["sites", "--seconds", "1"], ["pauses", "--seconds", "1"])
PR_CAPBSET_DROP, CAP_IPC_LOCK = 24, 14


def forbid_locking():
    ctypes.CDLL(None).prctl(PR_CAPBSET_DROP, CAP_IPC_LOCK, 0, 0, 0)
    resource.setrlimit(resource.RLIMIT_MEMLOCK, (0, 0))


class Refusals(OnTenure):
    def refused(self, *arguments, status=3, **options):
        done = harness.run(*arguments, status=status, **options)
        self.assertEqual(done.stdout, "")
        return done.stderr

    def test_without_permission(self):
        target = self.start()
        wrapper = harness.compile_c("tests/profile/without_perf.c")
        for command in COMMANDS:
            done = subprocess.run([wrapper, harness.PINSPECT, *target.live, *command],
                                  capture_output=True, text=True)
            self.assertEqual(done.returncode, 3)
            self.assertRegex(done.stderr, r"no permission .*perf_event_paranoid.*\n.*sudo")

    def test_with_the_debug_registers_in_use(self):
        target = self.keep(Allocators(harness.require("mono-sgen"), assembly()))
        holders = [self.follow(target, "pauses")]
        # A processor has from 4 to 16 of them.
        for _ in range(5):
            if harness.run(target.live, COMMANDS[1], status=(0, 3)).returncode:
                break
            holders.append(self.follow(target, "pauses"))
        for command in COMMANDS:
            self.assertRegex(self.refused(target.live, command),
                             r"debug registers are all in use\n.*end the debugger")
        for holder in holders:
            holder.close()
        self.follow(target, *COMMANDS[0])

    def test_with_too_many_threads(self):
        target = self.start()
        with open("/proc/sys/kernel/perf_event_mlock_kb") as file:
            # The smallest ring and its header have 36 KiB.
            threads = max(60, int(file.read()) * os.cpu_count() // 32)
        target.request("run" + " idle" * threads)
        for command in COMMANDS:
            message = self.refused(
                target.live, command,
                preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (50, 50)))
            self.assertRegex(message, r"too many threads: .* limit of 50 open files\n.*ulimit -Hn")
        self.assertRegex(self.refused(target.live, COMMANDS[0], preexec_fn=forbid_locking),
                         r"limit on locked memory, which is 0 KiB\n.*ulimit -l")

    def test_wrong_usage(self):
        target = self.start()
        snapshot = target.directory / "snapshot"
        harness.run(target.live, "snapshot", snapshot)
        for command in COMMANDS:
            self.assertIn("needs a running process",
                          self.refused("--core", snapshot, command, status=2))
        self.assertIn("needs a running process",
                      self.refused("--core", snapshot, "sites", "--folded", "x", status=2))
        self.assertIn("--seconds takes", self.refused(target.live, "sites", "--seconds", 0, status=2))
        self.assertNotIn("sampling", self.refused(target.live, "sites", "--seconds", 3600,
                                                  "--folded", target.directory / "absent/stacks"))


if __name__ == "__main__":
    harness.main()
