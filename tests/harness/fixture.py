"""A target process that a test talks to, line by line, over its standard input and output."""

import atexit
import ctypes
import json
import os
import resource
import select
import shutil
import signal
import subprocess
import time
from pathlib import Path

from .runner import require, scratch_dir, unavailable

_PR_SET_PTRACER = 0x59616D61
_prctl = ctypes.CDLL(None).prctl


def _allow_tracing():
    # Under Yama only an ancestor may attach, and pinspect is the fixture's sibling.
    _prctl(_PR_SET_PTRACER, ctypes.c_ulong(os.getppid()), 0, 0, 0)


def gdb(pid, *commands, options=()):
    """Attaches gdb to a fixture, runs the commands and returns all that it printed."""
    folders = ":".join(filter(None, ["/usr/lib/debug", os.environ.get("GDB_DEBUG_FOLDERS")]))
    options = [*options, "-iex", f"set debug-file-directory {folders}"]
    command = [require("gdb"), "-nx", "-batch", *options, "-iex", "set auto-load off", "-iex",
               "set debuginfod enabled off", "-p", str(pid), *(f"-ex={each}" for each in commands)]
    return subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT, text=True, timeout=300).stdout


class Fixture:
    """Starts `command` in a directory of its own. Use `with`, or call close().

    `live`, gcore() and kernel_core() each give the arguments that name the target to pinspect;
    a core's path is the second of them.
    """

    def __init__(self, *command, env=None, **options):
        self.directory = scratch_dir()
        self.process = subprocess.Popen(
            [str(word) for word in command], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
            bufsize=0, cwd=self.directory, env={**os.environ, **(env or {})},
            preexec_fn=_allow_tracing, **options)
        self.pid = self.process.pid
        self.live = ["--pid", str(self.pid)]
        self._unread = b""
        self._cores = 0
        atexit.register(self.close)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        """Kills the process and removes its directory, cores included."""
        self.process.kill()
        self.process.wait()
        self.process.stdin.close()
        self.process.stdout.close()
        shutil.rmtree(self.directory, ignore_errors=True)

    def send(self, line=""):
        self.process.stdin.write(f"{line}\n".encode())

    def read_line(self, timeout=60):
        deadline = time.monotonic() + timeout
        output = self.process.stdout
        while b"\n" not in self._unread:
            if not select.select([output], [], [], max(0, deadline - time.monotonic()))[0]:
                raise AssertionError(f"the fixture printed no line in {timeout} s")
            more = output.read(1 << 16)
            if not more:
                raise AssertionError(f"the fixture ended with {self.process.wait(timeout)}")
            self._unread += more
        line, _, self._unread = self._unread.partition(b"\n")
        return line.decode()

    def read_json(self, timeout=60):
        return json.loads(self.read_line(timeout))

    def read_until(self, last, timeout=60):
        """The lines before the one that equals `last`."""
        return list(iter(lambda: self.read_line(timeout), last))

    def ask(self, line="", timeout=60):
        self.send(line)
        return self.read_line(timeout)

    def gcore(self):
        """Has gdb write a core; the process runs on."""
        self._cores += 1
        path = self.directory / f"gcore.{self._cores}"
        output = gdb(self.pid, f"gcore {path}", options=["--readnever"])
        assert path.exists(), output
        return ["--core", path]

    def allow_core(self):
        """Lets the kernel dump the process into its directory, should it crash."""
        pattern = Path("/proc/sys/kernel/core_pattern").read_text().strip()
        limit = resource.prlimit(self.pid, resource.RLIMIT_CORE)[1]
        if pattern.startswith(("|", "@")) or "/" in pattern or limit == 0:
            unavailable(f"the kernel writes no core here (pattern {pattern}, limit {limit})")
        resource.prlimit(self.pid, resource.RLIMIT_CORE, (limit, limit))

    def kernel_core(self, fatal_signal=signal.SIGXFSZ):
        """Ends the process with a signal that no runtime handles, and returns its core.

        With None, waits for it to crash by itself, after allow_core().
        """
        if fatal_signal:
            self.allow_core()
            self.process.send_signal(fatal_signal)
        self.process.wait(300)
        for path in self.directory.iterdir():
            if path.is_file() and not path.name.startswith("gcore."):
                with path.open("rb") as file:
                    header = file.read(18)
                if header[:4] == b"\x7fELF" and header[16:] == b"\x04\x00":
                    return ["--core", path]
        raise AssertionError(f"the fixture ended with {self.process.returncode} and left no core")
