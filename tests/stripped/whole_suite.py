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
from harness.stripped import GDB_FOLDER, has_table, stripped_mono

FOLDERS = "mono", "diagnose", "hangs", "profile"


def run_tests(copies, **variables):
    """The first copy stands for the system's Mono. A release with no table stays, to be refused."""
    old = [mono for mono in harness.mono_runtimes() if not has_table(mono)]
    environment = {**os.environ, **variables,
                   "GDB_DEBUG_FOLDERS": ":".join(str(copy.prefix / GDB_FOLDER) for copy in copies),
                   "PATH": f"{copies[0].program.parent}:{os.environ['PATH']}"}
    tests = [harness.SOURCE_DIR / test for test in os.environ.get("TESTS", "").split()] or [
        test for folder in FOLDERS
        for test in sorted((harness.SOURCE_DIR / "tests" / folder).glob("test_*.py"))]

    def passes(test):
        others = copies[1:] + (old[-1:] if test.name == "test_hosts.py" else [])
        prefixes = ":".join(str(mono.prefix) for mono in others)
        done = subprocess.run([sys.executable, "-B", test], text=True,
                              env={**environment, "MONO_PREFIXES": prefixes},
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        name = test.relative_to(harness.SOURCE_DIR)
        print(f"{done.stdout}FAIL: {name}" if done.returncode
              else f"PASS: {name} ({done.stdout.splitlines()[-1]})", flush=True)
        return done.returncode == 0

    with ThreadPoolExecutor(2) as pool:
        return all(list(pool.map(passes, tests)))


def run_on_debian(release):
    print(f"==== {release}", flush=True)
    root = Path(subprocess.check_output([harness.SOURCE_DIR / "scripts/debian-mono", release],
                                        text=True).strip())
    copy = stripped_mono(Mono(release, root / "usr/bin/mono-sgen", root / "usr"))
    if subprocess.run([copy.program, "--version"], capture_output=True).returncode == 0:
        return run_tests([copy])
    # It needs its own, newer C library, and so do the hosts that embed it.
    libraries = root / "usr/lib/x86_64-linux-gnu"
    loader = libraries / "ld-linux-x86-64.so.2"
    subprocess.run([harness.require("patchelf"), "--force-rpath", "--set-rpath", libraries,
                    "--set-interpreter", loader, copy.program], check=True)
    linking = f"--dynamic-linker={loader},--disable-new-dtags,-rpath,{libraries}"
    return run_tests([copy], CC=f"{os.environ.get('CC', 'cc')} -Wl,--allow-shlib-undefined,{linking}")


def main():
    if sys.argv[1:]:
        return all([run_on_debian(release) for release in sys.argv[1:]])
    return run_tests([stripped_mono(mono) for mono in harness.mono_runtimes() if has_table(mono)])


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
