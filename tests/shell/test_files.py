"""What the commands that write a file may replace, and `-` for standard output."""

import json
import os
import pty
import subprocess
import unittest

import harness
from snapshot.shops import Shop

WRITERS = ["snapshot", "report", "export"]


class Files(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.shop = Shop("libtenure")
        cls.core = cls.shop.snapshot()
        cls.samples = {"text": b"histogram\n", "page": b"<!DOCTYPE html>\n<title>Mine</title>\n",
                       "core": cls.shop.gcore()[1].read_bytes()[:1 << 20],
                       "archive": b"\x1f\x8b\x08\0\0\0\0\0"}
        for writer in WRITERS:
            path = harness.scratch_dir() / "sample"
            harness.run(cls.core, writer, path)
            cls.samples[writer] = path.read_bytes()

    def setUp(self):
        self.home = harness.scratch_dir()
        self.file = self.home / "file"

    def test_only_a_file_of_the_same_kind_is_replaced(self):
        for writer in WRITERS:
            for kind, content in {**self.samples, "empty": b""}.items():
                with self.subTest(writer=writer, over=kind):
                    self.file.write_bytes(content)
                    before = self.file.stat().st_ino
                    may = kind in (writer, "empty")
                    done = harness.run(self.core, writer, self.file, status=0 if may else 2)
                    self.assertEqual(self.file.stat().st_ino != before, may)
                    if not may:
                        self.assertIn("will not replace", done.stderr)
                        self.assertEqual(self.file.read_bytes(), content)

    def test_the_shell_replaces_only_text(self):
        for kind, content in self.samples.items():
            with self.subTest(kind):
                self.file.write_bytes(content)
                may = kind in ("text", "page")
                harness.run(self.core, stdin=f"histogram > {self.file}", status=0 if may else 2)
                self.assertEqual(self.file.read_bytes() != content, may)

    def test_an_answer_does_not_replace_the_file_that_it_announces(self):
        harness.run(self.core, stdin=f"snapshot {self.file} > {self.file}", status=2)
        harness.run("--core", self.file, "summary")

    def test_no_input_is_replaced_under_any_name(self):
        self.file.write_bytes(self.samples["snapshot"])
        os.link(self.file, self.home / "hard")
        os.symlink(self.file, self.home / "soft")
        for read, written in ("file", "hard"), ("file", "soft"), ("soft", "file"):
            done = harness.run("--core", read, "snapshot", written, cwd=self.home, status=2)
            self.assertIn("is the core", done.stderr)
        self.file.write_text("histogram > hard\n")
        done = harness.run(self.core, "--script", "soft", cwd=self.home, status=2)
        self.assertIn("is the script", done.stderr)
        self.assertEqual((self.home / "hard").read_text(), "histogram > hard\n")

    def test_the_refusal_comes_before_the_target_is_opened(self):
        self.file.write_bytes(self.samples["snapshot"])
        done = harness.run("--core", self.home / "absent", "report", self.file, status=2)
        self.assertIn("which is a snapshot", done.stderr)

    def write_to(self, output, *words):
        return subprocess.run([harness.PINSPECT, *self.shop.live, *words], stdout=output,
                              stderr=subprocess.PIPE, cwd=self.home, timeout=60)

    def test_a_dash_is_standard_output(self):
        written = {}
        for writer in WRITERS:
            done = self.write_to(subprocess.PIPE, writer, "-")
            self.assertEqual(done.returncode, 0, done.stderr)
            self.assertIn(b"standard output", done.stderr)
            written[writer] = done.stdout
        self.assertEqual(list(self.home.iterdir()), [])
        self.file.write_bytes(written["snapshot"])
        self.assertEqual(harness.query("--core", self.file, "histogram", "--live")["classes"],
                         harness.query(self.core, "histogram", "--live")["classes"])
        self.assertTrue(written["report"].rstrip().endswith(b"</html>"))
        self.assertIn("Shop.Order", json.loads(written["export"])["strings"])

    def test_a_dash_is_refused_where_the_file_would_be_lost(self):
        terminal, output = pty.openpty()
        self.addCleanup(os.close, terminal)
        self.addCleanup(os.close, output)
        self.assertEqual(self.write_to(output, "snapshot", "-").returncode, 2)
        done = self.write_to(subprocess.PIPE, "snapshot", "-", "--json")
        self.assertEqual((done.returncode, done.stdout), (2, b""))
        with open("/dev/full", "wb") as full:
            done = self.write_to(full, "snapshot", "-")
        self.assertEqual(done.returncode, 3)
        self.assertIn(b"No space left", done.stderr)
        self.assertEqual(list(self.home.iterdir()), [])


harness.main()
