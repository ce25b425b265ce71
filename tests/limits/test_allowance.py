"""With little memory left, a command finishes within it or refuses before the pause.

The control groups are stand-ins, in a mount namespace of our own. No group is changed, so nothing
but pinspect itself holds it to the limit.
"""

import json
import os
import re
import shlex
import signal
import subprocess
import time
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import harness

MIB = 1 << 20
LEFT = 64 * MIB
ORDERS = 450_000  # 59 MiB, so the copy alone is too much
PAGE = os.sysconf("SC_PAGE_SIZE")
SORT = "SELECT count(*), max(n) FROM (SELECT row_number() OVER (ORDER BY -address) AS n, " \
       "zeroblob(120) FROM objects WHERE class = 'Shop.Line')"
DISTINCT = "SELECT count(DISTINCT address || printf('%120s', '')) FROM objects " \
           "WHERE class = 'Shop.Line'"


def group_with(left):
    """Shell commands that leave so much under a limit, in the topmost group of version 2."""
    return ["mount -t tmpfs none /sys/fs/cgroup", f"echo {1024 * MIB} >/sys/fs/cgroup/memory.max",
            f"echo {1024 * MIB - left} >/sys/fs/cgroup/memory.current",
            "echo 0 >/sys/fs/cgroup/memory.swap.max"]


def tmpfs_on(*folders):
    return [f"mount -t tmpfs none {folder}" for folder in folders]


class Outcome(NamedTuple):
    status: int
    output: str
    errors: str
    anonymous: int  # the most bytes that were seen


def start(setup, *arguments, env=None, **options):
    """The program is opened first, since the mounts may hide it."""
    script = "; ".join(['exec 3<"$0"', *setup, 'exec /proc/self/fd/3 "$@"'])
    return subprocess.Popen(["unshare", "--mount", "sh", "-ec", script, harness.PINSPECT,
                             *map(str, arguments)], env={**os.environ, **(env or {})}, **options)


def measure(setup, *arguments, env=None):
    folder = harness.scratch_dir()
    with open(folder / "output", "w+") as output, open(folder / "errors", "w+") as errors:
        process = start(setup, *arguments, env=env, stdin=subprocess.DEVNULL, stdout=output,
                        stderr=errors)
        anonymous, deadline = 0, time.monotonic() + 300
        while process.poll() is None:
            _, resident, mapped, *_ = Path(f"/proc/{process.pid}/statm").read_text().split()
            anonymous = max(anonymous, (int(resident) - int(mapped)) * PAGE)
            if time.monotonic() > deadline:
                process.kill()
            time.sleep(0.002)
        output.seek(0)
        errors.seek(0)
        return Outcome(process.returncode, output.read(MIB), errors.read(), anonymous)


def score_of(pid):
    return int(Path(f"/proc/{pid}/oom_score_adj").read_text())


class Allowance(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        if subprocess.run([harness.require("unshare"), "--mount", "true"],
                          capture_output=True).returncode:
            harness.unavailable("mount namespaces need privileges")
        if "0::" not in Path("/proc/self/cgroup").read_text():
            harness.unavailable("this kernel has no control groups of version 2")
        program = harness.compile_csharp(["bench/inspector/Orders.cs",
                                          "bench/inspector/Workload.cs"])
        cls.orders = harness.Fixture(harness.require("mono-sgen"), program, ORDERS)
        cls.addClassCleanup(cls.orders.close)
        assert cls.orders.read_line() == "ready"
        cls.live, cls.folder = cls.orders.live, cls.orders.directory
        cls.saved = cls.folder / "saved.zst"
        harness.run(cls.live, "snapshot", cls.saved)

    def assert_refused_before_the_pause(self, setup, arguments, message, env=None):
        def switches():
            status = Path(f"/proc/{self.orders.pid}/status").read_text()
            return re.findall(r".*ctxt_switches.*", status)

        before = switches()
        done = measure(setup, *self.live, *arguments, env=env)
        self.assertEqual((done.status, done.output), (3, ""), done.errors)
        self.assertRegex(done.errors, message)
        self.assertEqual(switches(), before)

    def test_every_command_stays_within_what_is_left(self):
        (first,) = harness.query(self.live, "objects", "Shop.Line", "--limit", 1)["objects"]
        saved, folder, line = self.saved, self.folder, first["address"]
        script = folder / "script"
        script.write_text("retained\nrefresh\ndiff\nwaste\n")
        commands = [shlex.split(each) for each in (
            f"--script {script}", f"monitor --seconds 1 --into {folder} --when 'live(*) > 1'",
            f"diff {saved} {saved}", f"diagnose --baseline {saved}", "diagnose --seconds 1",
            f"check --baseline {saved} live(Shop.Line)==0 findings(deadlock)==0",
            f'sql "{SORT}"', f'sql "{DISTINCT}"', f"export {folder / 'export'}",
            f"report {folder / 'report'}", f"snapshot {folder / 'snapshot.zst'}",
            "objects Shop.Line --json", "retained", "why Shop.Line",
            f"referrers {line}", f"graph {line}", f"object {line}", "histogram --live", "waste",
            "print Shop.Program.orders", "statics Shop.Program",
            "native", "assemblies", "descriptors", "locks", "tasks", "exceptions", "verify",
            "summary", "blocks", "roots", "handles", "finalizers", "threads", "pins", "nursery",
            "cards")]
        # These read no heap, or only libtenure's records.
        left_out = {"cpu", "sites", "pauses", "watch", "promotions", "trace", "ps", "help", "quit"}
        self.assertEqual({command["name"] for command in harness.query("help")["commands"]},
                         {command[0] for command in commands[1:]} | left_out | {"refresh"})
        with ThreadPoolExecutor(2) as pool:
            outcomes = pool.map(lambda each: measure(group_with(LEFT), *self.live, *each), commands)
        for command, done in zip(commands, outcomes):
            with self.subTest(shlex.join(command)):
                self.assertEqual((done.status, done.errors.count("memory")), (0, 0), done.errors)
                self.assertLess(done.anonymous, LEFT)
                if command[0] == "sql":
                    self.assertIn(str(ORDERS), done.output)
        self.assertEqual(len(list(folder.glob("*-live.txt"))), 1)

    def test_the_answer_is_the_same_and_the_limit_is_what_made_it_small(self):
        free, short = (measure(group_with(left), "--core", self.saved, "--json", "retained",
                               "--limit", 50) for left in (1024 * MIB, 32 * MIB))
        self.assertEqual(json.loads(short.output), json.loads(free.output))
        self.assertLess(short.anonymous, free.anonymous / 2)

    def test_resident_files_are_dropped_too(self):
        # A busy machine may let a peak through, but not every time.
        for _ in range(10):
            process = start(group_with(LEFT), *self.live, "retained", stdout=subprocess.DEVNULL)
            _, process.returncode, usage = os.wait4(process.pid, 0)
            self.assertEqual(process.returncode, 0)
            if usage.ru_maxrss * 1024 < LEFT:
                return
        self.fail(f"the peak was {usage.ru_maxrss} KiB")

    def test_too_little_for_anything(self):
        self.assert_refused_before_the_pause(
            group_with(5 * MIB), ["histogram"],
            "control group's limit leaves pinspect only 5 MiB.*\n.*outside this control group")

    def test_a_full_group_that_can_swap(self):
        meminfo = self.folder / "meminfo"
        meminfo.write_text("MemAvailable: 1000000 kB\nSwapFree: 1000000 kB\n")
        setup = [*group_with(0), f"mount --bind {meminfo} /proc/meminfo"]
        self.assert_refused_before_the_pause(setup, ["histogram"], "only 0 MiB")
        done = measure([*setup, "echo max >/sys/fs/cgroup/memory.swap.max"], *self.live, "pins")
        self.assertEqual(done.status, 0, done.errors)

    def test_the_machine_and_version_1_count_too(self):
        meminfo = self.folder / "meminfo"
        meminfo.write_text("MemTotal: 1000000 kB\nMemAvailable: 4096 kB\n")
        self.assert_refused_before_the_pause([f"mount --bind {meminfo} /proc/meminfo"],
                                             ["histogram"], "machine leaves pinspect only 4 MiB")
        if ":memory:" in Path("/proc/self/cgroup").read_text():
            setup = [*tmpfs_on("/sys/fs/cgroup"), "mkdir /sys/fs/cgroup/memory",
                     "cd /sys/fs/cgroup/memory", f"echo {100 * MIB} >memory.limit_in_bytes",
                     f"echo {99 * MIB} >memory.usage_in_bytes",
                     "echo 0 >memory.swappiness",
                     f"echo total_inactive_file {2 * MIB} >memory.stat"]
            self.assert_refused_before_the_pause(setup, ["histogram"], "only 3 MiB")

    def test_a_tmpfs_is_no_place_for_what_does_not_fit(self):
        shared = harness.scratch_dir()
        setup, env = [*group_with(LEFT), *tmpfs_on(shared)], {"TMPDIR": str(shared)}
        # Read-only, so that the answers show that it was passed over.
        for target in (self.live, ["--core", self.saved]):
            done = measure([*setup, f"mount -o remount,ro {shared}"], *target, "retained", env=env)
            self.assertEqual(done.status, 0, done.errors)
        self.assert_refused_before_the_pause(
            [*setup, *tmpfs_on("/var/tmp", "/tmp")], ["retained"],
            "fits neither in memory nor in /var/tmp: it is a tmpfs.*\n.*TMPDIR.*disk",
            {"TMPDIR": ""})
        for command in ("snapshot", "export"):
            self.assert_refused_before_the_pause(setup, [command, shared / "file"],
                                                 "is on a tmpfs.*\n.*name a file on a disk")

    def test_output_that_fills_a_tmpfs_is_ended(self):
        shared = harness.scratch_dir()
        done = measure([*group_with(24 * MIB), *tmpfs_on(shared), f"exec >{shared}/output"],
                       *self.live, "--json", "objects", "*")
        self.assertEqual(done.status, 3)
        self.assertIn("out of memory", done.errors)

    def test_a_disk_without_room(self):
        setup = [*group_with(LEFT), "ulimit -f 1000"]
        self.assert_refused_before_the_pause(setup, ["retained"],
                                             "fits neither in memory nor in .*\n.*TMPDIR")

    def test_it_is_the_first_victim_and_its_children_are_not(self):
        scores = "cat /proc/self/oom_score_adj; cat >/dev/null; cat /proc/$PPID/oom_score_adj"
        script = self.folder / "scores"
        script.write_text(scores)
        done = harness.run(self.live, stdin=f"help | . {script}\n")
        self.assertEqual(done.stdout.split(), [str(score_of("self")), "1000"])

    def test_a_monitor_that_only_waits_is_not(self):
        with start([], *self.live, "--json", "monitor", "--into", harness.scratch_dir(),
                   stdout=subprocess.PIPE) as monitor:
            self.assertIn(b"baseline", monitor.stdout.readline())
            score = score_of(monitor.pid)
            monitor.send_signal(signal.SIGINT)
            monitor.communicate()
        self.assertEqual(score, score_of("self"))


if __name__ == "__main__":
    harness.main()
