"""What the tests of `cpu`, `sites --seconds` and `pauses` share."""

import collections
import json
import os
import signal
import subprocess
import time
import unittest

import harness
from mono.monotest import Case as MonoCase


def assembly():
    return harness.compile_csharp("tests/profile/Allocators.cs", ["-optimize", "-warn:0"])


def tenure_host(**options):
    return harness.compile_tenure("tests/profile/allocators.c", **options)


class Allocators(harness.Fixture):
    """Allocators.cs or allocators.c, once it is ready."""

    def __init__(self, *command, **options):
        super().__init__(*command, **options)
        self.log = self.read_until("ready")

    def request(self, line):
        """Mono's log shares the output with the answers."""
        answer = self.ask(line)
        while not answer.startswith("{"):
            self.log.append(answer)
            answer = self.read_line()
        return collections.Counter(json.loads(answer))


class Follower:
    """A pinspect that follows a process; made once its breakpoints are set."""

    def __init__(self, target, *arguments, wrapper=(), **options):
        self.process = subprocess.Popen(
            [*wrapper, harness.PINSPECT, *target.live, *map(str, arguments)],
            stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8", **options)
        self.greeting = self.process.stderr.readline()
        if "hardware breakpoint" in self.greeting:
            self.close()
            harness.unavailable(self.greeting)
        assert f"process {target.pid}" in self.greeting, self.greeting

    def close(self):
        self.process.kill()
        self.process.communicate()

    def finish(self, status=0):
        output, self.messages = self.process.communicate(timeout=300)
        allowed = status if isinstance(status, tuple) else (status,)
        assert self.process.returncode in allowed, (self.process.returncode, self.messages)
        return output

    def interrupt(self, status=0):
        self.process.send_signal(signal.SIGINT)
        return self.finish(status)


class Case(unittest.TestCase):
    maxDiff = None

    def keep(self, closable):
        self.addCleanup(closable.close)
        return closable

    def follow(self, target, *arguments, **options):
        return self.keep(Follower(target, *arguments, **options))


class OnMono(Case, MonoCase):
    def start(self, **options):
        return self.keep(Allocators(self.mono.program, assembly(), **options))


class OnTenure(Case):
    def start(self, **options):
        return self.keep(Allocators(tenure_host(), **options))


def let_work(target, seconds):
    """Waits until it has had this much of a processor, however busy the machine is."""
    goal, deadline = processor_seconds(target.pid) + seconds, time.monotonic() + 300
    while processor_seconds(target.pid) < goal:
        assert time.monotonic() < deadline, "the target is not running"
        time.sleep(0.05)


def processor_seconds(pid):
    with open(f"/proc/{pid}/stat") as file:
        fields = file.read().rsplit(")", 1)[1].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def bytes_by_site(profile, names):
    """Each site goes to the innermost of its frames that is one of the fixture's methods."""
    found = collections.Counter()
    for site in profile["sites"]:
        methods = (frame.rsplit(".", 1)[-1] for frame in site["stack"])
        found[next((method for method in methods if method in names), None)] += site["bytes"]
    return found


def errors(profile, truth):
    """In points, each site's share less its true share; and the total over the true total."""
    found = bytes_by_site(profile, truth)
    total, true_total = sum(found.values()), sum(truth.values())
    return ({name: round(100 * (found[name] / total - truth[name] / true_total), 1)
             for name in {*found, *truth} if found[name] or truth[name]}, total / true_total)
