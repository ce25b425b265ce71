"""What the tests of `monitor` share."""

import signal
import subprocess

import harness
from hangs.common import QUICK_CORES

FIGURES = {"time", "resident", "managed", "native", "threads", "descriptors", "cpu", "collections",
           "paused"}


class Service(harness.Fixture):
    """Service.cs on a Mono, or with None its likeness on libtenure."""

    def __init__(self, mono, env=None, wrapper=(), **options):
        command = ([mono.program, harness.compile_csharp("tests/monitor/Service.cs", ["-warn:0"])]
                   if mono else [harness.compile_tenure("tests/monitor/service.c")])
        super().__init__(*wrapper, *command, env={**QUICK_CORES, **(env or {})},
                         **{"stderr": subprocess.DEVNULL, **options})
        assert self.read_line() == "ok"

    def obey(self, *lines):
        for line in lines:
            assert self.ask(line) == "ok", line


class Monitor(harness.Fixture):
    """Has written its first line, which is `first`. `into` is where --into should point."""

    def __init__(self, target, *options, into=None, wrapper=(), **settings):
        self.into = into or harness.scratch_dir() / "new" / "evidence"
        saving = ["--into", self.into] if "--when" in options else []
        super().__init__(*wrapper, harness.PINSPECT, *target.live, "--json", "monitor", "--every",
                         "0.05", *options, *saving, **{"stderr": subprocess.PIPE, **settings})
        self.seen = []
        self.first = self.until(lambda line: True)

    def until(self, condition):
        for _ in range(2000):
            self.seen.append(self.read_json())
            if condition(self.seen[-1]):
                return self.seen[-1]
        raise AssertionError(f"it never came; the last line was {self.seen[-1]}")

    def next_with(self, key):
        return self.until(lambda line: key in line)

    def saves(self):
        return [line["trigger"] for line in self.seen if "saved" in line]

    def snapshots(self):
        return sorted(map(str, self.into.glob("*.zst")))

    def finish(self, interrupt=False):
        """Returns what it complained of."""
        if interrupt:
            self.process.send_signal(signal.SIGTERM)
        complaints = self.process.communicate(timeout=60)[1].decode()
        assert self.process.returncode == 0, complaints
        return complaints
