"""What libtenure says about a host's mistakes, and the limits that it takes from a container."""

import os
import resource
import signal
import subprocess
import unittest

import harness
from building import output_of

HOSTS = "tests/tenure/hosts/"
MIB = 1 << 20
ASAN = ("-O1", "-fsanitize=address")

# The words for stale.c, and what must be said of the object.
MISTAKES = {
    "global": "Cell that collection 2 freed",
    "field moved write": "Cell that collection 2 moved",
    "beside-a-pin": "Cell that collection 2 freed",
    "beside-a-pin moved write": "Cell that collection 2 moved",
    "crowded": "Cell that collection 2 freed",
    "crowded beside-a-pin write": "Cell that collection 2 freed",
    "old beside-a-pin": "Cell that collection 4 freed",
    "fixed write": "Cell that collection 2 freed",
    "large": r"Bytes that collection \d+ freed",
}


def run(program, words, options=""):
    return subprocess.run(
        [program, *words.split()], capture_output=True, text=True, timeout=120,
        env={**os.environ, "TENURE_OPTIONS": options, "ASAN_OPTIONS": "detect_leaks=0"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CORE, (0, 0)))


class StalePointers(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.program = harness.compile_tenure(HOSTS + "stale.c", shared=True)

    def assert_reported(self, program, mistakes, options=""):
        for words, what in mistakes.items():
            with self.subTest(words):
                done = run(program, words, options)
                self.assertRegex(done.stderr, f"stale pointer: .* offset 16 of a {what}")
                self.assertIn("tenure_add_root", done.stderr)
                self.assertEqual(done.stdout, "")
                self.assertNotEqual(done.returncode, 0)

    def test_under_verify(self):
        moved = {"old moved": "Cell that collection 4 moved"}
        self.assert_reported(self.program, MISTAKES | moved, "verify")
        self.assertEqual(run(self.program, "global", "verify,no-quarantine").stdout, "unreported\n")

    def test_when_only_the_host_has_addresssanitizer(self):
        crowded = {"crowded beside-a-pin": "Cell that collection 2 freed"}
        self.assert_reported(harness.compile_tenure(HOSTS + "stale.c", ASAN, shared=True),
                             MISTAKES | crowded)

    def test_the_hosts_handler_gets_its_own_faults(self):
        for words in "handler-before", "handler-after":
            with self.subTest(words):
                done = run(self.program, words, "verify")
                self.assertEqual(done.stdout, "handled\n")
                self.assertIn("stale pointer", done.stderr)

    def test_another_crash_stays_what_it_is(self):
        for words in "crash", "handler-after crash":
            done = run(self.program, words, "verify")
            self.assertEqual((done.returncode, done.stderr), (-signal.SIGSEGV, ""))


class Waiting(unittest.TestCase):
    def test_a_thread_that_holds_up_a_collection_is_named_once(self):
        with subprocess.Popen([harness.compile_tenure(HOSTS + "spinner.c")], text=True,
                              stdin=subprocess.PIPE, stderr=subprocess.PIPE) as host:
            self.assertRegex(host.stderr.readline(),
                             r'waited 3 seconds for thread "reader" \(tid \d+\).*tenure_safepoint')
            self.assertEqual(host.communicate(timeout=60)[1], "")
        self.assertEqual(host.returncode, 0)


class ControlGroups(unittest.TestCase):
    def limits(self, membership, files, **environment):
        top = harness.scratch_dir()
        for name, text in {"proc/self/cgroup": membership,
                           **{f"sys/fs/cgroup/{name}": files[name] for name in files}}.items():
            (top / name).parent.mkdir(parents=True, exist_ok=True)
            (top / name).write_text(f"{text}\n")
        program = harness.compile_tenure(HOSTS + "grouped.c")
        limit, helpers, error = output_of(program, top, env=environment).split("\n")[:3]
        return int(limit), int(helpers), error

    def assert_confined(self, membership, files):
        limit, helpers, error = self.limits(membership, files)
        self.assertEqual((limit, helpers), (16 * MIB, 0))
        self.assertRegex(error, "out of memory.*two thirds of the control group's limit")

    def test_the_lowest_limit_of_any_ancestor_counts(self):
        self.assert_confined("0::/pod/app", {
            "pod/memory.max": 24 * MIB, "pod/app/memory.max": "max", "memory.max": 96 * MIB,
            "pod/cpu.max": "150000 100000", "pod/app/cpu.max": "max 100000"})

    def test_the_first_version(self):
        self.assert_confined("5:cpuset:/\n4:memory:/pod/app\n2:cpuacct,cpu:/pod\n0::/", {
            "memory/pod/memory.limit_in_bytes": 24 * MIB,
            "memory/pod/app/memory.limit_in_bytes": 9223372036854771712,
            "cpu/cpu.cfs_quota_us": -1, "cpu/cpu.cfs_period_us": 100000,
            "cpu/pod/cpu.cfs_quota_us": 50000, "cpu/pod/cpu.cfs_period_us": 100000})

    def test_a_container_that_sees_only_its_own_group(self):
        for membership in "0::/", "0::/docker/abc":
            self.assert_confined(membership, {"memory.max": 24 * MIB, "cpu.max": "100000 100000"})

    def test_no_limit_or_nonsense_leaves_the_default(self):
        for membership, text in ("0::/", "max"), ("0::/", "-5 x"), ("0::/../x", MIB), ("?", MIB):
            limit, helpers, error = self.limits(membership, {"memory.max": text, "cpu.max": text})
            self.assertEqual((limit, error), (64 << 30, ""))
            self.assertEqual(helpers > 0, len(os.sched_getaffinity(0)) > 1)

    def test_the_programs_own_settings_win(self):
        files = {"memory.max": 24 * MIB}
        self.assertEqual(self.limits("0::/", files, TENURE_OPTIONS="max-heap=64M")[0], 64 * MIB)
        self.assertGreater(self.limits("0::/", files, TENURE_OPTIONS="nursery=20M")[0], 20 * MIB)


if __name__ == "__main__":
    harness.main()
