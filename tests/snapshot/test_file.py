"""What `snapshot` leaves on disk, when it succeeds and when it does not."""

import os
import re
import resource
import signal
import stat
import subprocess
import unittest

import harness
from snapshot import note, shops


class File(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.shop = shops.Shop("libtenure")
        cls.addClassCleanup(cls.shop.close)

    def setUp(self):
        self.directory = harness.scratch_dir()
        self.path = self.directory / "heap"

    def save(self, status=0, **options):
        return harness.run(self.shop.live, "snapshot", self.path, status=status, **options)

    def assert_directory_holds(self, expected):
        self.assertEqual({path.name: path.read_bytes() for path in self.directory.iterdir()},
                         expected)

    def strace(self, *options):
        """Runs `snapshot` with its main thread's system calls traced, or tampered with."""
        return subprocess.run([harness.require("strace"), *options, harness.PINSPECT,
                               *self.shop.live, "snapshot", self.path],
                              capture_output=True, text=True, timeout=60)

    def test_is_an_elf_core(self):
        self.save()
        done = subprocess.run([harness.require("readelf"), "-hlnW", self.path], check=True,
                              capture_output=True, text=True, env={**os.environ, "LC_ALL": "C"})
        self.assertEqual(done.stderr, "")
        self.assertIn("CORE (Core file)", done.stdout)
        self.assertEqual(re.findall(r"(?m)^  (\w+) +0x\w{8}\t", done.stdout), ["PINSPECT"] * 2)

    def test_holds_the_three_spaces_and_nothing_else(self):
        self.save()
        nursery = harness.query(self.shop.live, "nursery")
        old = harness.query(self.shop.live, "blocks")
        expected = (int(nursery["end"], 16) - int(nursery["start"], 16)
                    + len(old["blocks"]) * 16384 + sum(each["size"] for each in old["large"]))
        segments = note.Snapshot(self.path.read_bytes()).segments[1:]
        self.assertEqual(sum(segment[6] for segment in segments), expected)

    def test_is_private_and_sparse(self):
        self.path.touch()
        self.path.chmod(0o644)
        self.save(umask=0)
        status = self.path.stat()
        self.assertEqual(stat.S_IMODE(status.st_mode), 0o600)
        self.assertGreater(status.st_size, shops.ARCHIVE_SIZE)
        self.assertLess(status.st_blocks * 512, 1 << 20)
        self.assertEqual(os.listdir(self.directory), ["heap"])
        self.assertEqual(shops.counts(["--core", self.path])["Shop.Order"], shops.ORDERS)

    def test_a_name_in_zst_is_compressed(self):
        packed = self.directory / "heap.zst"
        self.save()
        for options in [], ["--threads", "1"]:  # the second replaces the first
            saved = harness.query(self.shop.live, *options, "snapshot", packed)
            self.assertEqual(saved["file_bytes"], packed.stat().st_size)
            self.assertLess(saved["file_bytes"], self.path.stat().st_blocks * 512)
            self.assertEqual(shops.counts(["--core", packed]), shops.counts(self.shop.live))
        plain = subprocess.check_output([harness.require("zstd"), "-dc", packed])
        self.assertEqual(note.Snapshot(plain).segments[1:],
                         note.Snapshot(self.path.read_bytes()).segments[1:])
        harness.run(self.shop.live, "diff", packed)
        self.assertIn("is a snapshot", harness.run(self.shop.live, "report", packed, status=2).stderr)

    def test_another_compressed_file_is_not_replaced(self):
        self.path = self.directory / "logs.zst"
        whole = subprocess.check_output([harness.require("zstd")], input=b"a log\n" * 100)
        for contents in whole, whole[:6]:
            self.path.write_bytes(contents)
            self.assertIn("not a snapshot", self.save(status=2).stderr)
            self.assert_directory_holds({"logs.zst": contents})

    def test_a_bare_name_is_in_the_current_directory(self):
        harness.run(self.shop.live, "snapshot", "heap", cwd=self.directory)
        self.assertEqual(os.listdir(self.directory), ["heap"])

    def test_is_written_after_the_target_is_released(self):
        calls = self.strace("-f", "-e", "trace=ptrace,pwrite64").stderr
        self.assertLess(calls.rindex("PTRACE_DETACH"), calls.index("pwrite64("))

    def test_a_failure_or_a_signal_at_any_step_changes_nothing(self):
        mishaps = [("pwrite64:error=ENOSPC:when=6", 3, "No space left"),
                   ("fdatasync:error=EDQUOT", 3, "quota"),
                   ("linkat:error=EIO", 3, "Input/output"),
                   ("pwrite64:signal=KILL:when=1", -signal.SIGKILL, ""),
                   ("pwrite64:signal=KILL:when=6", -signal.SIGKILL, ""),
                   ("fdatasync:signal=KILL", -signal.SIGKILL, ""),
                   ("pwrite64:signal=TERM:when=6", -signal.SIGTERM, ""),
                   ("pwrite64:signal=INT:when=6", None, "")]
        older = self.shop.snapshot()[1].read_bytes()[:4096]
        for before in {}, {"heap": older}:
            for name, contents in before.items():
                (self.directory / name).write_bytes(contents)
            for injection, status, complaint in mishaps:
                with self.subTest(injection, before=before):
                    done = self.strace("-o", os.devnull, "-e", f"inject={injection}")
                    self.assertNotEqual(done.returncode, 0)
                    self.assertIn(status, (None, done.returncode), done.stderr)
                    self.assertIn(complaint, done.stderr)
                    self.assert_directory_holds(before)

    def test_without_nameless_files(self):
        no_tmpfile = ["-P", self.directory, "-e", "inject=openat:error=EOPNOTSUPP"]
        done = self.strace(*no_tmpfile)
        self.assertIn("INJECTED", done.stderr)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertEqual(os.listdir(self.directory), ["heap"])
        self.assertEqual(stat.S_IMODE(self.path.stat().st_mode), 0o600)
        self.assertEqual(shops.counts(["--core", self.path])["Shop.Order"], shops.ORDERS)

    def test_past_the_limit_on_file_size(self):
        done = self.save(3, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9999,) * 2))
        self.assertIn("ulimit -f", done.stderr)
        self.assert_directory_holds({})

    def test_refuses_what_is_not_a_regular_file(self):
        other = harness.scratch_dir() / "other"
        other.write_text("kept")
        for make, remove in ((self.path.mkdir, self.path.rmdir),
                             (lambda: os.mkfifo(self.path), self.path.unlink),
                             (lambda: self.path.symlink_to(other), self.path.unlink)):
            make()
            mode = self.path.lstat().st_mode
            self.assertIn("not a regular file", self.save(2).stderr)
            self.assertEqual(self.path.lstat().st_mode, mode)
            remove()
        self.assertEqual(other.read_text(), "kept")

    def test_refuses_a_missing_directory_without_stopping_the_target(self):
        self.path = self.directory / "missing" / "heap"
        done = self.strace("-f", "-e", "trace=ptrace")
        self.assertEqual(done.returncode, 3)
        self.assertIn(f"cannot write {self.path}: No such file", done.stderr)
        self.assertNotIn("PTRACE_INTERRUPT", done.stderr)

    def test_refuses_to_replace_the_core_being_read(self):
        self.save()
        before = self.path.stat()
        done = harness.run("--core", self.path, "snapshot", "./heap", cwd=self.directory, status=2)
        self.assertIn("being read", done.stderr)
        self.assertEqual(self.path.stat().st_ino, before.st_ino)

    def test_one_taken_without_a_pause_stays_approximate(self):
        snapshot = self.shop.snapshot("--no-pause", status=4)
        for target in snapshot, shops.save(snapshot, status=4):
            done = harness.run(target, "histogram", status=4)
            self.assertIn("approximate", done.stderr)
            self.assertNotIn("allocator", done.stderr)

    def test_one_of_a_truncated_snapshot_stays_partial(self):
        self.save()
        os.truncate(self.path, self.path.stat().st_size // 2)
        source = ["--core", self.path]
        copy = shops.save(source, status=4)
        self.assertIn("truncated", harness.run(copy, "histogram", status=4).stderr)
        self.assertEqual(shops.counts(copy, status=4), shops.counts(source, status=4))


if __name__ == "__main__":
    harness.main()
