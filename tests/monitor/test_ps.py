"""`ps`, and the help that comes of it when no target is named."""

import os
import pwd
import shlex
import subprocess
import unittest

import harness
from monitor.common import Service


def listed():
    return {each["pid"]: each for each in harness.query("ps")["processes"]}


def in_own_processes():
    unshare = [harness.require("unshare"), "--pid", "--kill-child", "--mount-proc"]
    if subprocess.run([*unshare, "true"], capture_output=True).returncode:
        harness.unavailable("PID namespaces need privileges")
    return unshare


class Listing(unittest.TestCase):
    def test_says_what_summary_says(self):
        for mono in None, *harness.mono_runtimes():
            with self.subTest(mono), Service(mono) as service:
                row = listed()[service.pid]
                runtime = harness.query(service.live, "summary")["runtime"]
                self.assertEqual((row["runtime"], row["version"]),
                                 (runtime["name"], runtime["version"]))
                self.assertEqual(row["user"], pwd.getpwuid(os.geteuid()).pw_name)
                self.assertEqual(row["command"], " ".join(service.process.args))
                self.assertGreater(row["resident"], 1 << 20)
                self.assertNotIn("container_pid", row)
        self.assertNotIn(os.getpid(), listed())

    def test_touches_no_process(self):
        with Service(None) as service:
            done = subprocess.run([harness.require("strace"), "-f", harness.PINSPECT, "ps",
                                   "--limit", "0"], capture_output=True, errors="replace")
        self.assertRegex(done.stdout, rf"\b{service.pid} .* libtenure ")
        self.assertNotRegex(done.stderr, r'ptrace\(|process_vm_readv\(|/mem"')

    def test_a_process_in_a_container(self):
        program = harness.compile_tenure("tests/monitor/service.c")
        command = [str(program), f"of-{os.getpid()}"]
        with harness.Fixture(*in_own_processes(), *command) as container:
            container.read_line()
            [row] = (each for each in listed().values() if each["command"] == " ".join(command))
            self.assertEqual(row["container_pid"], 1)
            harness.run("--pid", row["pid"], "summary")

    def test_the_only_candidate_is_suggested(self):
        program = shlex.quote(str(harness.compile_tenure("tests/monitor/service.c")))
        start = f"exec {{out}}< <(exec {program} < <(sleep 60)); read -u $out"
        script = f'"$0" summary; {start}; echo $!; "$0" summary; {start}; "$0" summary'
        done = subprocess.run([*in_own_processes(), "bash", "-c", script, harness.PINSPECT],
                              capture_output=True, text=True, timeout=60)
        _, none, one, two = done.stderr.split("name one target")
        self.assertEqual(done.returncode, 2)
        self.assertRegex(one, rf"--pid {done.stdout.strip()}\b.*service")
        self.assertIn("`pinspect ps`", two)
        self.assertNotRegex(none + two, r"--pid \d")


if __name__ == "__main__":
    harness.main()
