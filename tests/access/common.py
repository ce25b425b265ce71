"""What the tests of this directory share."""

import json
import os
import shutil
import subprocess
import time
import unittest
from pathlib import Path

import harness

PAGE = os.sysconf("SC_PAGE_SIZE")
NOBODY = 65534
IS_ARM64 = os.uname().machine == "aarch64"


def rounds(short, full):
    """How often to repeat something: `make stress` asks for the full count."""
    return full if os.environ.get("STRESS") else short


def tool(*command, **options):
    harness.require(command[0])
    return subprocess.run([str(word) for word in command], check=True, capture_output=True,
                          text=True, **options).stdout


def split(program, link=True):
    """Strips the DWARF of `program` into a file beside it."""
    debug = program.with_suffix(".debug")
    tool("objcopy", "--only-keep-debug", program, debug)
    tool("objcopy", "--strip-debug", *([f"--add-gnu-debuglink={debug}"] if link else []), program)
    return debug


def require_root():
    if os.geteuid():
        raise unittest.SkipTest("only root can act as another user")


def status(pid):
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return {key: value.strip() for key, _, value in (line.partition(":") for line in lines)}


def thread_ids(pid):
    return sorted(map(int, os.listdir(f"/proc/{pid}/task")))


def states(pid):
    """The set of the threads' states, such as {"S", "t"}."""
    found = set()
    for tid in thread_ids(pid):
        try:
            found.add(status(tid)["State"][0])
        except (FileNotFoundError, ProcessLookupError):
            pass
    return found


def eventually(condition, what):
    """For the kernel's own state, which no pipe announces."""
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline, f"waited in vain until {what}"
        time.sleep(0.002)


def in_namespaces(*command):
    """`command` as process 1 of new PID and mount namespaces; see only_child()."""
    user = ["--map-root-user"] if os.geteuid() else []
    prefix = [harness.require("unshare"), *user, "--mount", "--pid", "--kill-child", "--mount-proc"]
    if subprocess.run([*prefix, "true"], capture_output=True).returncode:
        harness.unavailable("namespaces cannot be created here")
    return [*prefix, *command]


def only_child(pid):
    return int(tool("ps", "-o", "pid=", "--ppid", pid))


def subject_program(*flags):
    return harness.compile_c("tests/access/subject.c", ["-O1", *flags])


class Subject(harness.Fixture):
    """subject.c; `at` has the addresses that it printed."""

    def __init__(self, *commands, command=None, **options):
        super().__init__(*(command or [subject_program()]), **options)
        self.at = self.read_json()
        for each in commands:
            self.do(each)

    def do(self, command="report"):
        return json.loads(self.ask(command))


class Probe(harness.Fixture):
    """probe.c; calling it runs one command."""

    def __init__(self, **options):
        super().__init__(harness.build_dir() / "tests/access/probe", **options)

    def __call__(self, *words):
        return json.loads(self.ask("\t".join(map(str, words))))

    def must(self, *words):
        answer = self(*words)
        assert answer is True, answer
        return self

    def bytes(self, address, size, how="read"):
        return bytes.fromhex(self(how, address, size))


class Case(unittest.TestCase):
    def keep(self, fixture):
        self.addCleanup(fixture.close)
        return fixture

    def subject(self, *commands, **options):
        return self.keep(Subject(*commands, **options))

    def as_nobody(self):
        require_root()
        folder = harness.scratch_dir()
        folder.chmod(0o755)
        return self.subject(command=[shutil.copy(subject_program(), folder)], user=NOBODY,
                            group=NOBODY)

    def probe(self, *first_command, **options):
        probe = self.keep(Probe(**options))
        return probe.must(*first_command) if first_command else probe

    def assert_refused(self, answer, cause, remedy):
        self.assertIsInstance(answer, dict)
        self.assertRegex(answer["cause"], cause)
        self.assertRegex(answer["remedy"], remedy)

    def assert_no_signal_was_lost(self, subject):
        counts = subject.do("rest")
        self.assertGreater(counts["sent"], 0)
        self.assertEqual(counts["received"], counts["sent"])
