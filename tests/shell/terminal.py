"""pinspect on a pseudo-terminal that is its controlling one, as under a user's hands."""

import fcntl
import os
import re
import select
import struct
import subprocess
import termios
import time

import harness

PROMPT = "(pinspect) "
UP, TAB, CTRL_C, CTRL_D = "\033[A", "\t", "\003", "\004"


class Terminal:
    """`env` is added to a plain environment, in which nothing is paged or coloured."""

    def __init__(self, target, env=None, columns=200):
        self.home = harness.scratch_dir()
        self._keyboard, screen = os.openpty()
        fcntl.ioctl(screen, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
        environment = {"PATH": os.environ["PATH"], "HOME": str(self.home), "TERM": "xterm",
                       "LC_ALL": "C.UTF-8", "NO_COLOR": "1", "PAGER": "", **(env or {})}
        self.process = subprocess.Popen(
            [harness.PINSPECT, *target], stdin=screen, stdout=screen, stderr=screen, cwd=self.home,
            env={name: value for name, value in environment.items() if value is not None},
            start_new_session=True, preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0))
        os.close(screen)
        self._unread = b""
        self.greeting = self.read_prompt()

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self._keyboard)

    def type(self, keys):
        os.write(self._keyboard, keys.encode())

    def read_until(self, text):
        """All that is shown before `text`."""
        while text.encode() not in self._unread:
            assert select.select([self._keyboard], [], [], 60)[0], (text, self._unread[-2000:])
            self._unread += os.read(self._keyboard, 1 << 16)
        shown, _, self._unread = self._unread.partition(text.encode())
        return shown.decode().replace("\r", "")

    def read_prompt(self):
        shown = self.read_until(PROMPT)
        self._await_reading()
        return shown

    def interrupt(self):
        """Presses Ctrl-C at the prompt."""
        self._await_reading()
        self.type(CTRL_C)

    def local_modes(self):
        return termios.tcgetattr(self._keyboard)[3]

    def _await_reading(self):
        """libedit shows its text first, and only then takes the terminal and waits for a key."""
        deadline = time.monotonic() + 60
        while self.local_modes() & termios.ICANON or self._state() != "S":
            assert time.monotonic() < deadline, "the shell does not wait for a key"
            os.sched_yield()

    def _state(self):
        with open(f"/proc/{self.process.pid}/stat") as status:
            return status.read().rpartition(")")[2].split()[0]

    def ask(self, keys):
        """Types a line, and returns the answer without the line's echo."""
        self.type(keys + "\r")
        self.read_until("\n")
        return self.read_prompt()


def without_colour(text):
    return re.sub("\033\\[[0-9;]*m", "", text)
