"""Running a test file: skips, seeds, temporary files and the closing count."""

import atexit
import functools
import os
import random
import shutil
import signal
import sys
import tempfile
import unittest
from pathlib import Path


def unavailable(reason):
    """Skips the test, or fails it under CI, where everything must be present."""
    if os.environ.get("CI"):
        raise AssertionError(reason)
    raise unittest.SkipTest(reason)


def require(tool):
    """The path of `tool`."""
    return shutil.which(tool) or unavailable(f"{tool} is not installed")


@functools.cache
def seed():
    """This run's seed, printed so that $SEED can repeat it."""
    value = int(os.environ.get("SEED") or random.SystemRandom().randrange(1, 1 << 31))
    print(f"SEED={value}", file=sys.stderr, flush=True)
    return value


def scratch_dir():
    """A new directory that is removed when the test file ends."""
    path = tempfile.mkdtemp(prefix="pinspect-test-")
    atexit.register(shutil.rmtree, path, ignore_errors=True)
    return Path(path)


class _Result(unittest.TextTestResult):
    passed = 0

    def addSuccess(self, test):
        super().addSuccess(test)
        self.passed += 1


def _stop_passing_on_ignored_signals():
    """A background job, or one under nohup, ignores signals that tests send to their children.

    A child inherits an ignored signal, but not a handler, so one that does nothing serves both.
    """
    for number in signal.SIGINT, signal.SIGQUIT, signal.SIGHUP, signal.SIGTERM, signal.SIGTSTP:
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)
    signal.pthread_sigmask(signal.SIG_SETMASK, [])


def main():
    """Runs the file's tests, or those named as arguments, and exits as automake expects."""
    _stop_passing_on_ignored_signals()
    runner = unittest.TextTestRunner(verbosity=2, resultclass=_Result)
    result = unittest.main(testRunner=runner, exit=False).result
    failed = len(result.failures) + len(result.errors)
    print(f"{result.passed} passed, {failed} failed, {len(result.skipped)} skipped")
    sys.exit(1 if failed else 0 if result.passed else 77)
