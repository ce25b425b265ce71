"""usage: whole_suite.py [DEBIAN-RELEASE...]

Runs the Mono tests on stripped copies of each runtime at hand that has a table, or on the Mono of
each Debian release that is named. $TESTS may name some of the test files.
"""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import harness
from harness.build import Mono
from harness.stripped import has_table, stripped_mono

FOLDERS = "mono", "diagnose", "hangs", "profile"


def debian_mono(release):
    """A stripped copy that runs here, on the C library of its own release."""
    root = Path(subprocess.check_output([harness.SOURCE_DIR / "scripts/debian-mono", release],
                                        text=True).strip())
    copy = stripped_mono(Mono(release, root / "usr/bin/mono-sgen", root / "usr"))
    libraries = root / "usr/lib/x86_64-linux-gnu"
    if subprocess.run([copy.program, "--version"], capture_output=True).returncode:
        subprocess.run([harness.require("patchelf"), "--force-rpath", "--set-rpath", libraries,
                        "--set-interpreter", libraries / "ld-linux-x86-64.so.2", copy.program],
                       check=True)
    return copy


def main():
    copies = [debian_mono(release) for release in sys.argv[1:]] or [
        stripped_mono(mono) for mono in harness.mono_runtimes() if has_table(mono)]
    environment = {**os.environ, "STRIPPED_MONO": "1",
                   "PATH": f"{copies[0].program.parent}:{os.environ['PATH']}",
                   "MONO_PREFIXES": ":".join(str(copy.prefix) for copy in copies[1:])}
    tests = [harness.SOURCE_DIR / test for test in os.environ.get("TESTS", "").split()] or [
        test for folder in FOLDERS
        for test in sorted((harness.SOURCE_DIR / "tests" / folder).glob("test_*.py"))]

    def passes(test):
        done = subprocess.run([sys.executable, "-B", test], env=environment, text=True,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        name = test.relative_to(harness.SOURCE_DIR)
        print(f"{done.stdout}FAIL: {name}" if done.returncode else f"PASS: {name}", flush=True)
        return done.returncode == 0

    with ThreadPoolExecutor(2) as pool:
        return 0 if all(list(pool.map(passes, tests))) else 1


if __name__ == "__main__":
    sys.exit(main())
