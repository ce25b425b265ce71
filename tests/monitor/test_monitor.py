"""`monitor`: its figures, its triggers, and what it does with the disk."""

import datetime
import json
import os
import pty
import re
import shlex
import signal
import stat
import subprocess
import unittest
from pathlib import Path

import harness
from monitor.common import FIGURES, Monitor, Service
from mono.monotest import Case, on_every_mono

MIB = 1 << 20


def kernel_says(pid, key):
    return int(re.search(rf"{key}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1])


def moment(line):
    return datetime.datetime.fromisoformat(line["time"].replace("Z", "+00:00")).timestamp()


def with_own_mounts(*commands):
    """A wrapper for a command that sees the result of these, as nobody else does."""
    unshare = [harness.require("unshare"), "--mount"]
    if subprocess.run([*unshare, "true"], capture_output=True).returncode:
        harness.unavailable("mount namespaces need privileges")
    return [*unshare, "sh", "-ec", "; ".join([*commands, 'exec "$@"']), "sh"]


class Monitored:
    mono = None

    def setUp(self):
        self.service = Service(self.mono)
        self.addCleanup(self.service.close)

    def monitor(self, *options, **settings):
        monitor = Monitor(self.service, *options, **settings)
        self.addCleanup(monitor.close)
        return monitor


class OnEachRuntime(Monitored):
    def test_the_figures_follow_the_process(self):
        monitor = self.monitor()
        first = monitor.first
        self.assertLessEqual(FIGURES, set(first))
        self.service.obey("orders 30000", f"malloc {60 * MIB}", "open 7", "threads 2", "collect 5")
        resident = kernel_says(self.service.pid, "VmRSS") * 1024
        summary = harness.query(self.service.live, "summary")
        counters = summary["counters"]
        collections = counters["minor_collections"] + counters["major_collections"]
        last = monitor.until(lambda line: line["collections"] >= collections
                             and abs(line["resident"] - resident) < MIB)
        self.assertEqual(last["collections"], collections)
        self.assertEqual(last["threads"], len(os.listdir(f"/proc/{self.service.pid}/task")))
        self.assertEqual(last["descriptors"], len(os.listdir(f"/proc/{self.service.pid}/fd")))
        self.assertAlmostEqual(last["managed"] - first["managed"], 35 * MIB, delta=12 * MIB)
        self.assertAlmostEqual(last["native"] - first["native"], 60 * MIB, delta=12 * MIB)
        for share in "cpu", "paused":
            self.assertGreater(max(line[share] for line in monitor.seen), 0)

    def test_a_trigger_saves_what_grew_with_its_diagnosis(self):
        monitor = self.monitor("--when", "threads > 1000", "--when", "managed > 25M")
        self.assertEqual(stat.S_IMODE(monitor.into.stat().st_mode), 0o700)
        self.service.obey("orders 40000")
        line = monitor.next_with("saved")
        self.assertEqual(monitor.saves(), ["baseline", "managed > 25M"])
        self.assertEqual(monitor.snapshots(), [monitor.first["saved"], line["saved"]])
        self.assertIn("orders", Path(line["diagnosis"]).read_text())
        self.assertEqual(monitor.finish(interrupt=True), "")


@on_every_mono
class OnMono(OnEachRuntime, Case):
    pass


class OnLibtenure(OnEachRuntime, unittest.TestCase):
    pass


class Samples(Monitored, unittest.TestCase):
    def test_the_target_is_never_woken(self):
        def switches():
            return kernel_says(self.service.pid, "\nvoluntary_ctxt_switches")
        monitor = self.monitor()
        before = switches()
        harness.run(self.service.live, "monitor", "--every", "0.01", "--seconds", "1")
        self.assertEqual((switches(), monitor.finish(interrupt=True)), (before, ""))

    def test_the_monitor_does_not_grow(self):
        monitor = self.monitor("--every", "0.00001")
        sizes = []
        for count in 2000, 1000000 if os.environ.get("STRESS") else 10000:
            for _ in range(count // 1000):
                self.service.obey("malloc 5000")  # so that it has to measure again
                lines = 0
                while lines < 1000:
                    chunk = monitor.process.stdout.read(1 << 16)
                    self.assertTrue(chunk)
                    lines += chunk.count(b"\n")
            sizes.append(kernel_says(monitor.pid, "RssAnon"))
        print("KiB before and after:", sizes)
        self.assertLess(sizes[1] - sizes[0], 256)

    def test_a_terminal_shows_the_trend(self):
        ours, its = pty.openpty()
        with subprocess.Popen([harness.PINSPECT, *self.service.live, "monitor", "--every", "0.05",
                               "--seconds", "20"],
                              stdout=its, stderr=its, env={**os.environ, "LC_ALL": "C.UTF-8"}), \
                open(ours, encoding="utf-8") as terminal:
            os.close(its)
            lines = iter(terminal.readline, "")
            next(line for line in lines if "▁" in line)
            self.service.obey(f"malloc {50 * MIB}")
            next(line for line in lines if re.search("MiB↑.*▁.*█", line))
            self.service.send("exit 3")
            self.assertIn("exited with status 3", next(line for line in lines if "Process" in line))
            self.assertRegex(next(line for line in lines if line.startswith("Native")),
                             r"\+[\d.]+ MiB")

    def test_how_it_ended(self):
        monitor = self.monitor()
        self.service.process.terminate()
        self.assertEqual(monitor.next_with("ended")["ended"],
                         {"text": f"Process {self.service.pid} was killed by SIGTERM.",
                          "signal": signal.SIGTERM, "core_dumped": False, "out_of_memory": False})
        monitor.finish()

    def test_the_kernels_count_tells_an_out_of_memory_kill(self):
        # The counts are a stand-in, since a real kill needs a control group of our own.
        groups = harness.scratch_dir()
        path = Path(f"/proc/{self.service.pid}/cgroup").read_text().partition("0::/")[2].strip()
        events = groups / path / "memory.events"
        events.parent.mkdir(parents=True, exist_ok=True)
        events.write_text("oom 4\noom_kill 4\n")
        wrapper = with_own_mounts(f"mount --bind {shlex.quote(str(groups))} /sys/fs/cgroup")
        monitor = self.monitor(wrapper=wrapper)
        monitor.process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, monitor.pid, os.WSTOPPED)
        events.write_text("oom 5\noom_kill 5\n")
        self.service.process.kill()
        monitor.process.send_signal(signal.SIGCONT)
        ended = monitor.next_with("ended")["ended"]
        self.assertEqual((ended["out_of_memory"], ended["signal"]), (True, signal.SIGKILL))
        self.assertIn("out-of-memory", ended["text"])

    def test_wrong_usage_saves_nothing(self):
        into = harness.scratch_dir()
        (into / "file").touch()
        for options, message in (
                (["--when", "crash"], "needs --into"), (["--every", "0"], "--every"),
                (["--every", "1x"], "--every"),
                (["--when", "resident", "--into", into], "quote it"),
                (["--when", "count(Odrer) > 1", "--into", into], "Odrer"),
                (["--when", "crash", "--into", into, "--no-pause"], "--no-pause"),
                (["--when", "crash", "--into", into / "file"], "Not a directory")):
            done = harness.run(self.service.live, "monitor", options, status=2)
            self.assertIn(message, done.stderr)
            self.assertEqual((done.stdout, os.listdir(into)), ("", ["file"]))


class Saving(Monitored, unittest.TestCase):
    def request(self, monitor):
        monitor.process.send_signal(signal.SIGUSR1)
        return monitor.until(lambda line: line.get("trigger") == "SIGUSR1")

    def test_once_each_time_that_it_becomes_true(self):
        limit = len(os.listdir(f"/proc/{self.service.pid}/fd")) + 2
        monitor = self.monitor("--when", f"descriptors > {limit}")
        for _ in range(2):
            self.service.obey("open 5")
            monitor.next_with("saved")
            self.assertNotIn("pause_ms", monitor.until(lambda line: True))
            self.service.obey("close")
            monitor.until(lambda line: line["descriptors"] < limit)
        self.assertEqual(monitor.saves(), ["baseline", *[f"descriptors > {limit}"] * 2])

    def test_one_that_is_true_from_the_start_is_saved_at_once(self):
        monitor = self.monitor("--when", "count(*) >= 0", "--every", "1000")
        self.assertEqual(monitor.next_with("saved")["trigger"], "count(*) >= 0")
        self.assertIn("true from the start", monitor.finish(interrupt=True))

    def test_pauses_are_rationed(self):
        monitor = self.monitor("--when", "live(Service.Order) > 1M", "--every", "0.01")
        monitor.until(lambda _: sum("pause_ms" in line for line in monitor.seen) == 4)
        paused = sum(line.get("pause_ms", 0) for line in monitor.seen[:-1]) / 1000
        self.assertLess(paused, (moment(monitor.seen[-1]) - moment(monitor.first)) / 100)

    def test_it_keeps_the_baseline_and_the_last_few_and_what_is_not_its_own(self):
        monitor = self.monitor("--when", "threads > 1000", "--keep", "2")
        stranger = monitor.into / "1999-01-01T000000.000Z-1-crash.zst"
        stranger.write_text("not ours")
        replaced = self.request(monitor)["saved"]
        Path(replaced).write_text("no longer ours")
        lines = [self.request(monitor) for _ in range(3)]
        self.assertEqual(monitor.snapshots(), [str(stranger), monitor.first["saved"], replaced,
                                               *(line["saved"] for line in lines[1:])])
        self.assertEqual(sorted(map(str, monitor.into.glob("*.txt"))),
                         [line["diagnosis"] for line in lines[1:]])

    def test_it_stops_short_of_a_full_disk_and_goes_on(self):
        disk = harness.scratch_dir()
        wrapper = with_own_mounts(f"mount -t tmpfs -o size=4m none {shlex.quote(str(disk))}")
        monitor = self.monitor("--when", "threads > 1000", into=disk, wrapper=wrapper)
        inside = Path(f"/proc/{monitor.pid}/root{disk}")
        (inside / "filler").write_bytes(bytes(3 * MIB))
        self.service.obey("orders 800")  # of random bytes: there is room, but not to spare
        self.assertRegex(self.request(monitor)["error"], "nothing was saved.*free on its disk")
        self.assertEqual(len(os.listdir(inside)), 2)
        (inside / "filler").unlink()
        self.assertIn("saved", self.request(monitor))
        self.assertIn("nothing was saved", monitor.finish(interrupt=True))

    def test_several_at_once_take_turns(self):
        self.service.obey("orders 20000")
        command = [harness.PINSPECT, *self.service.live, "--json", "check",
                   "count(Service.Order) == 20000"]
        inspectors = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(6)]
        for inspector in inspectors:
            self.assertTrue(json.loads(inspector.communicate()[0])["checks"][0]["ok"])


if __name__ == "__main__":
    harness.main()
