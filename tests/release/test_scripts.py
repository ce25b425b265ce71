"""The set-up scripts, with stand-ins for the system's tools, and the count that ends a test run."""

import subprocess
import sys
import unittest

import harness

SCRIPTS = harness.SOURCE_DIR / "scripts"


class Packages(unittest.TestCase):
    def install(self, group, missing=(), user=0, sudo=True):
        """Returns the exit code and what apt-get and sudo were asked."""
        tools = harness.scratch_dir()
        log = tools / "log"
        log.touch()
        stand_ins = {
            "id": f"echo {user}",
            "dpkg-query": f'case " {" ".join(missing)} " in *" $4 "*) exit 1;; esac; echo installed',
            "apt-get": f'echo apt-get "$@" >>{log}',
            **({"sudo": f'echo sudo >>{log}; exec "$@"'} if sudo else {}),
        }
        for name, body in stand_ins.items():
            (tools / name).write_text(f"#!/bin/sh\n{body}\n")
            (tools / name).chmod(0o755)
        for name in "env", "grep", "sort":
            (tools / name).symlink_to(harness.require(name))
        done = subprocess.run([SCRIPTS / "packages", group], env={"PATH": str(tools)},
                              capture_output=True, text=True)
        self.complaint = done.stderr
        return done.returncode, log.read_text().splitlines()

    def test_apt_is_not_asked_when_nothing_is_missing(self):
        self.assertEqual(self.install("demo", missing=["chromium"]), (0, []))

    def test_root_updates_and_installs_only_what_is_missing(self):
        self.assertEqual(self.install("test", missing=["gdb", "libdw-dev"]),
                         (0, ["apt-get update -q",
                              "apt-get install -qy --no-install-recommends gdb libdw-dev"]))

    def test_other_users_go_through_sudo(self):
        status, calls = self.install("demo", missing=["iso-codes"], user=1000)
        self.assertEqual((status, [call.split()[0] for call in calls]), (0, ["sudo", "apt-get"] * 2))

    def test_without_sudo_it_says_what_to_install(self):
        self.assertEqual(self.install("demo", missing=["iso-codes"], user=1000, sudo=False), (1, []))
        self.assertIn("as root, to install: iso-codes", self.complaint)

    def test_an_unknown_group(self):
        self.assertEqual(self.install("all"), (2, []))


class Tally(unittest.TestCase):
    CMOCKA = "[ RUN      ] a\n[       OK ] a\n[ RUN      ] b\n"

    def tally(self, *programs, make_status=0, env=None):
        tests = harness.scratch_dir() / "tests"
        tests.mkdir()
        for number, (verdict, log) in enumerate(programs):
            (tests / f"{number}.trs").write_text(f":global-test-result: {verdict}\n")
            (tests / f"{number}.log").write_text(log)
        done = subprocess.run([sys.executable, SCRIPTS / "tally.py", tests.parent, str(make_status)],
                              env=env or {}, capture_output=True, text=True)
        self.output = done.stdout
        return done.returncode, done.stdout.splitlines()[-1]

    def test_sums_the_cases_of_both_frameworks(self):
        self.assertEqual(self.tally(("PASS", self.CMOCKA + "[       OK ] b\n"),
                                    ("PASS", "5 passed, 0 failed, 0 skipped\n"), ("PASS", "")),
                         (0, "8 passed, 0 failed"))

    def test_a_crash_fails_and_its_log_is_shown(self):
        self.assertEqual(self.tally(("FAIL", self.CMOCKA), ("FAIL", "SyntaxError\n")),
                         (1, "1 passed, 2 failed"))
        self.assertIn("SyntaxError", self.output)

    def test_a_skip_fails_only_in_ci(self):
        program = ("PASS", "2 passed, 0 failed, 1 skipped\n")
        self.assertEqual(self.tally(program), (0, "2 passed, 0 failed, 1 skipped"))
        self.assertEqual(self.tally(program, env={"CI": "true"}), (1, "2 passed, 1 failed"))

    def test_a_failed_build_or_an_empty_run_fails(self):
        self.assertEqual(self.tally(("PASS", ""), make_status=2), (1, "1 passed, 1 failed"))
        self.assertEqual(self.tally(), (1, "0 passed, 1 failed"))


if __name__ == "__main__":
    harness.main()
