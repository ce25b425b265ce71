"""What the budgets measure and what they print, on every Mono."""

import gzip
import os
import subprocess
import unittest
from pathlib import Path

import harness
from hangs.common import assembly, wait_until_asleep
from mono.monotest import Case, on_every_mono, on_one_mono
from snapshot import shops

MIB = 1 << 20
SECRET = "token-8f3a"
LONG_ARGUMENT = "x" * 200


def start(mono, *lines):
    compiled = harness.compile_csharp("tests/budgets/Budgets.cs", ["-warn:0"])
    program = harness.Fixture(mono.program, compiled, LONG_ARGUMENT)
    for line in lines:
        assert program.ask(line) == "ok"
    return program


def check(target, *arguments, status=0):
    return harness.query(target, "check", *arguments, status=status)["checks"]


def memory(target):
    return harness.query(target, "summary")["memory"]


def findings(target):
    return harness.query(target, "diagnose")["findings"]


@on_every_mono
class Objects(Case):
    @classmethod
    def setUpClass(cls):
        cls.program = start(cls.mono, "objects")
        cls.addClassCleanup(cls.program.close)
        cls.live = cls.program.live
        cls.targets = [cls.live, shops.save(cls.live)]

    def test_a_class_retains_what_its_instances_share(self):
        for target in self.targets:
            answer = harness.query(target, "retained", "View")
            self.assertEqual((answer["count"], answer["retained_objects"]), (2, 1004))
            self.assertAlmostEqual(answer["retained"], 1000 * 4032 + 1024 * 8, delta=200)
            self.assertEqual([each["class"] for each in answer["objects"]], ["View", "View"])
            self.assertEqual([each["class"] for each in answer["joint"]],
                             ["System.Collections.Generic.List<System.Byte[]>"])
            self.assertEqual(check(target, "retained(View) < 1K", status=1)[0]["value"],
                             answer["retained"])
        self.assertRegex(harness.run(self.live, "retained", "View").stdout,
                         r"(?s)would free 1,004 objects, 3.9 MiB.*Held jointly.*3.9 MiB .* 2  View")

    def test_a_weak_table_takes_its_values_with_it(self):
        budget, = check(self.live, "retained(Binder) > 0")
        self.assertAlmostEqual(budget["value"], MIB, delta=2000)

    @on_one_mono
    def test_tables_of_all_classes_say_that_they_are_lower_bounds(self):
        for command in ["retained"], ["sql", "SELECT retained FROM classes"]:
            self.assertIn("lower bound", harness.run(self.live, *command).stdout)
            self.assertTrue(harness.query(self.live, *command)["classes_are_lower_bounds"])
        done = harness.run(self.live, "sql", "SELECT retained FROM objects")
        self.assertNotIn("lower bound", done.stdout)

    @on_one_mono
    def test_keys_are_shown_only_on_request(self):
        for options in [], ["--json"]:
            command = [self.live, *options, "check", "live(Login) == 0", "retained(Login) == 0"]
            self.assertEqual(harness.run(*command, "--strings", status=1).stdout.count(SECRET), 6)
            done = harness.run(*command, status=1)
            self.assertNotIn(SECRET, done.stdout + done.stderr)
            self.assertEqual(done.stdout.count("withheld"), 6)

    @on_one_mono
    def test_files_for_others_have_no_strings(self):
        for command in "report", "export":
            path = harness.scratch_dir() / command
            harness.run(self.live, command, path)
            for secret in SECRET, LONG_ARGUMENT:
                self.assertNotIn(secret, path.read_text())
        login = harness.query(self.live, "objects", "Login")["objects"][0]["address"]
        self.assertNotIn(SECRET, harness.run(self.live, "graph", login, "--depth", 4).stdout)

    def test_held_leaves_out_what_only_stacks_hold(self):
        for target in self.targets:
            check(target, "held(Local) == 0", "live(Local) == 1", "held(Mixed) == 1",
                  "held(View) == 2")
            local, mixed, view, held = check(target, "live(Local) == 0", "live(Mixed) == 0",
                                             "live(View) == 0", "held(Mixed) == 0", status=1)
            self.assertEqual([each["stack_only"] for each in (local, mixed, view)], [1, 1, 0])
            self.assertEqual([path["root"]["kind"] for path in held["paths"]], ["static"])
        done = harness.run(self.live, "check", "live(Local) == 0", "live(Mixed) == 0", status=1)
        self.assertRegex(done.stdout,
                         r"(?s)registers hold this object\..*`held`.*registers hold 1 of these")


class Memory(unittest.TestCase):
    def start(self, *lines):
        program = start(harness.mono_runtimes()[0], "nothing", *lines)
        self.addCleanup(program.close)
        return program

    def assert_mib(self, found, expected):
        self.assertAlmostEqual(found / MIB, expected, delta=4)

    def test_each_kind_of_mapping(self):
        program = self.start()
        for line, files, native in [("file mapped", 80, 0),
                                    (f"file /dev/shm/mapped{os.getpid()}", 80, 0),
                                    ("copy copied", 0, 80), ("memfd", 0, 80), ("shared", 0, 80)]:
            with self.subTest(line):
                before = shops.save(program.live)[1]
                program.ask(line)
                growth = harness.query(program.live, "diff", before)["memory"]
                budgets = check(program.live, "--baseline", before, "files < 1G", "native < 1G")
                self.assert_mib(growth["files_delta"], files)
                self.assert_mib(growth["native_delta"], native)
                self.assert_mib(budgets[0]["value"], files)
                self.assert_mib(budgets[1]["value"], native)
        parts = memory(program.live)
        self.assertEqual(parts.pop("resident"), sum(parts.values()))

    def test_a_mapped_file_is_no_finding(self):
        program = self.start("file one", "file two", "file three")
        status = Path(f"/proc/{program.pid}/status").read_text().split()
        kib = sum(int(status[status.index(key) + 1]) for key in ("RssFile:", "RssShmem:"))
        self.assert_mib(memory(program.live)["files"], kib / 1024)
        self.assertEqual(findings(program.live), [])
        self.assertEqual(findings(shops.save(program.live)), [])

    def test_a_core_does_not_know_its_files(self):
        program = self.start("file mapped", "shared")
        native = memory(program.live)["native"] / MIB
        for core in program.gcore(), program.kernel_core():
            for target in core, shops.save(core):
                summary = harness.query(target, "summary")
                self.assertIsNone(summary["memory"]["files"])
                self.assert_mib(summary["memory"]["native"], native)
                self.assertEqual(summary["process"]["command"],
                                 " ".join(map(str, program.process.args)))
                done = harness.run(target, "check", "files < 1G", status=2)
                self.assertIn("a core does not say", done.stderr)

    def test_an_old_snapshot_counts_files_as_native(self):
        old = harness.scratch_dir() / "old"
        sample = harness.SOURCE_DIR / "tests/snapshot/version-1-mono.gz"
        old.write_bytes(gzip.decompress(sample.read_bytes()))
        then = memory(["--core", old])
        self.assertIsNone(then["files"])
        harness.run("--core", old, "check", "files < 1G", status=2)
        new = shops.save(self.start().live)
        now = memory(new)
        budget, = check(new, "--baseline", old, "native < 1G")
        self.assertEqual((budget["value"], budget["includes_files"]),
                         (now["native"] + now["files"] - then["native"], True))
        growth = harness.query(new, "diff", old)["memory"]
        self.assertEqual((growth["native_delta"], growth["files_delta"]), (budget["value"], None))

    def test_bystanders_are_not_blamed(self):
        program = self.start("bystanders", "bystanders", "bystanders")
        for target in program.live, shops.save(program.live):
            finding, = findings(target)
            self.assertIn("in blocks from malloc that no live object points at", finding["text"])
            self.assertNotRegex(finding["text"], "Borrower|Token|WeakReference")

    def test_owners_are_blamed_however_many(self):
        for count in 4, 5000:
            program = self.start("bystanders", f"pictures {count}", "file mapped")
            for target in program.live, shops.save(program.live), program.gcore():
                finding, = findings(target)
                self.assertRegex(finding["text"], rf"{count:,} dead objects of Picture still own")


class Findings(unittest.TestCase):
    def start(self, *command):
        program = harness.Fixture(harness.mono_runtimes()[0].program, *command,
                                  stderr=subprocess.DEVNULL)
        self.addCleanup(program.close)
        program.read_line()
        wait_until_asleep(program)
        return program

    def test_counts_by_kind_and_withholds_messages(self):
        program = self.start(assembly("Crashes"), "throw")
        for target in program.live, shops.save(program.live):
            budgets = check(target, "findings == 0", "findings(Leak, exception) < 1",
                            "findings(leak) == 0", status=1)
            self.assertEqual([(each["value"], each["ok"]) for each in budgets],
                             [(1, False), (1, False), (0, True)])
            self.assertEqual([each["kind"] for each in budgets[0]["findings"]], ["exception"])
        text = harness.run(program.live, "check", "findings == 0", status=1).stdout
        self.assertIn("InvalidOperationException", text)
        self.assertNotIn("ledger is closed", text + str(budgets))
        self.assertIn("ledger is closed", harness.run(program.live, "check", "--strings",
                                                      "findings == 0", status=1).stdout)
        self.assertIn("deadlock, ",
                      harness.run(program.live, "check", "findings(hang) == 0", status=2).stderr)

    def test_does_not_pass_on_what_was_unchecked(self):
        old = ["--core", harness.SOURCE_DIR / "tests/snapshot/version-1-mono.gz"]
        for budget in "findings == 0", "findings(deadlock) < 5", "findings(deadlock) > 0":
            self.assertFalse(check(old, budget, status=4)[0]["ok"])
        self.assertIn("not examined for deadlocks",
                      harness.run(old, "check", "findings(deadlock) == 0", status=4).stderr)
        self.assertTrue(check(old, "findings(waste) == 0")[0]["ok"])

    def test_threads(self):
        program = self.start(assembly("Crashes"), "throw")
        count = harness.query(program.live, "summary")["threads"]
        budget, = check(program.live, "threads < 2", status=1)
        self.assertEqual(budget["value"], count)
        self.assertRegex(budget["text"], r"such as .*; see `threads \d+`")
        self.assertEqual(check(program.live, "--baseline", shops.save(program.live)[1],
                               "threads <= 0")[0]["value"], 0)


if __name__ == "__main__":
    harness.main()
