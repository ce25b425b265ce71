"""Reading cores: real ones from the kernel and from gdb, and generated odd ones."""

import gzip
import os
import shutil
import signal
import struct
from pathlib import Path

import harness
from access import elf_core
from access.common import PAGE, Case, Subject, eventually, states, subject_program, tool


def written(data, name="core"):
    path = harness.scratch_dir() / name
    path.write_bytes(data)
    return path


class RealCores(Case):
    @classmethod
    def setUpClass(cls):
        cls.data = written(b"." * PAGE + b"mapped file", "data")
        cls.subject_ = subject = Subject("idle", "handler", command=[subject_program(), cls.data])
        cls.at = subject.at
        eventually(lambda: states(subject.pid) == {"S"}, "all threads sleep")
        cls.gcore = subject.gcore()[1]
        cls.kernel = subject.kernel_core()[1]

    def test_memory_comes_from_the_core_and_then_from_files(self):
        for core in self.kernel, self.gcore:
            probe = self.probe("core", core)
            self.assertEqual(probe.bytes(self.at["variable"], 7), b"changed")
            self.assertEqual(probe.bytes(self.at["variable"], 7, "view"), b"changed")
            self.assertEqual(probe("string", self.at["constant"], 9), "rodata")
            self.assertEqual(probe.bytes(self.at["file"] + PAGE, 13, "cached"), b"mapped file\0\0")
            end = self.at["sparse"] + self.at["sparse_size"]
            self.assertEqual(probe.bytes(end - 4, 99), b"zzzz")
            self.assertIsNone(probe("view", end - 4, 5))
            self.assertEqual(probe.bytes(self.at["untouched"], 8, "touched"), bytes(8))
            self.assertEqual(probe("resident", self.at["sparse"], self.at["sparse_size"]), 3 * PAGE)

    def test_threads_and_stacks(self):
        for core, fatal in (self.kernel, [signal.SIGXFSZ]), (self.gcore, []):
            probe = self.probe("core", core).must("modules")
            about = probe("about")
            self.assertEqual((about["pid"], about["program"], about["damage"], about["can_run"]),
                             (self.at["pid"], str(subject_program()), None, False))
            threads = probe("threads")
            self.assertEqual([each["fatal_signal"] for each in threads if each["fatal_signal"]],
                             fatal)
            self.assertEqual([each["stack"][-1] for each in threads], ["outermost"] * 3)
            idler = next(each for each in threads if "idle" in each["stack"])
            self.assertEqual((idler["rbx"], idler["xmm7"]), (0x1234, 0x1234))

    def test_a_distrusted_file_serves_nothing(self):
        probe = self.probe("core", self.kernel)
        self.assertEqual(probe.bytes(self.at["file"] + PAGE, 6), b"mapped")
        self.assertEqual(probe.must("distrust", self.data).bytes(self.at["file"] + PAGE, 6), b"")

    def test_compressed_cores_leave_no_file_behind(self):
        folder, scratch = harness.scratch_dir(), harness.scratch_dir()
        tool("zstd", "-1", self.kernel, "-o", folder / "zstd")
        whole = self.gcore.read_bytes()
        (folder / "gzip").write_bytes(gzip.compress(whole[:999], 1) + gzip.compress(whole[999:], 1))
        for core in folder.iterdir():
            probe = self.probe("core", core, env={"TMPDIR": str(scratch)})
            self.assertIsNone(probe("about")["damage"])
            self.assertEqual(probe.bytes(self.at["sparse"] + 5 * PAGE - 3, 6), b"across")
            self.assertEqual(list(scratch.iterdir()), [])
            expanded, = (link.stat() for link in Path(f"/proc/{probe.pid}/fd").iterdir()
                         if os.readlink(link).startswith(str(scratch)))
            self.assertLess(expanded.st_blocks * 512, expanded.st_size / 4)
        self.assert_refused(self.probe(env={"TMPDIR": "/nonexistent"})("core", folder / "zstd"),
                            "cannot expand .* in /nonexistent", "TMPDIR")

    def test_cut_and_damaged_streams(self):
        stream = gzip.compress(self.kernel.read_bytes(), 1)
        probe = self.probe("core", written(stream[:len(stream) // 2]))
        self.assertIn("truncated", probe("about")["damage"])
        bad_checksum = stream[:-8] + bytes(4) + stream[-4:]
        self.assert_refused(self.probe()("core", written(bad_checksum)), "cannot expand", "damaged")

    def test_what_was_cut_off_is_not_taken_from_the_file(self):
        whole, address = self.kernel.read_bytes(), self.at["variable"]
        home, = (each for each in elf_core.segments(whole)
                 if 0 <= address - each.address < each.memory_size)
        size = home.offset + address - home.address + 3
        probe = self.probe("core", written(whole[:size]))
        self.assertEqual(probe("about")["damage"],
                         f"the core is truncated: it has {size} of {len(whole)} bytes")
        self.assertEqual(probe.bytes(address, 7), b"cha")
        self.assertEqual(probe.bytes(address, 3, "cached"), b"cha")
        self.assertEqual(probe.bytes(self.at["sparse"], 8, "touched"), b"")
        self.assertEqual(len(probe("threads")), 3)

    def test_a_cut_gcore_has_lost_its_notes(self):
        whole = self.gcore.read_bytes()
        self.assert_refused(self.probe()("core", written(whole[:len(whole) // 2])),
                            "truncated.*lost the notes", "again")


class Files(Case):
    def core_of_a_copy(self, *flags):
        program = Path(shutil.copy(subject_program(*flags), harness.scratch_dir()))
        subject = self.subject(command=[program])
        return program, subject.at["constant"], subject.kernel_core()[1]

    def test_a_wrong_executable_is_refused(self):
        for flags, cause in ((), "its build ID is"), (("-Wl,--build-id=none",), "pages differ"):
            program, constant, core = self.core_of_a_copy(*flags)
            other = subject_program(*flags, "-O0")
            self.assert_refused(self.probe()("core", core, other), cause, "very build")
            shutil.copy(other, program)
            probe = self.probe("core", core)
            self.assertEqual(probe.bytes(constant, 6), b"")
            self.assert_refused(probe("modules"), cause, "--sysroot.*--exe")
            tool("strip", "-o", program.with_name("stripped"), subject_program(*flags))
            probe = self.probe("core", core, program.with_name("stripped"))
            self.assertEqual(probe.bytes(constant, 6), b"rodata")

    def test_links_in_a_sysroot_stay_inside_it(self):
        program, constant, core = self.core_of_a_copy()
        root = harness.scratch_dir()
        inside = root / program.relative_to("/")
        inside.parent.mkdir(parents=True)
        program.rename(root / "moved")
        inside.symlink_to("/moved")
        self.assert_refused(self.probe("core", core)("modules"), "cannot open .*subject",
                            "--sysroot")
        probe = self.probe("core", core, "", root).must("modules")
        self.assertEqual(probe.bytes(constant, 6), b"rodata")
        self.assert_refused(self.probe()("core", core, "", root / "moved"), "not a directory", "/")

    def test_a_core_without_headers_is_unverified(self):
        subject = self.subject()
        Path(f"/proc/{subject.pid}/coredump_filter").write_text("3")
        probe = self.probe("core", subject.kernel_core()[1])
        self.assertIn("unverified", probe("about")["damage"])
        self.assertEqual(probe.bytes(subject.at["constant"], 6), b"rodata")

    def test_the_crashed_thread_is_marked(self):
        subject = self.subject("idle")
        subject.allow_core()
        subject.send("crash")
        threads = self.probe("core", subject.kernel_core(None)[1])("threads")
        crashed, = (each for each in threads if each["fatal_signal"])
        self.assertEqual(crashed["fatal_signal"], signal.SIGSEGV)
        self.assertNotEqual(crashed["tid"], subject.pid)


class GeneratedCores(Case):
    def test_segments_and_one_note_are_enough(self):
        loads = [(0x9003, b"def"), (0x9000, b"abc")]
        probe = self.probe("core",
                           written(elf_core.build(loads, elf_core.note("PINSPECT", 7, b"hi"))))
        self.assertEqual(probe.bytes(0x9001, 9), b"bcdef")
        self.assertEqual(probe.bytes(0x9001, 4, "cached"), b"bcde")
        self.assertEqual(probe("note", "PINSPECT", 7), b"hi".hex())
        self.assertIsNone(probe("note", "PINSPEC", 7))
        self.assertEqual((probe("threads"), probe("about")["damage"]), ([], None))
        probe.must("modules")

    def test_more_segments_than_the_header_can_count(self):
        core = elf_core.build([(PAGE * (70000 - i), struct.pack("<I", i)) for i in range(70000)])
        for data in core, core[:-64], gzip.compress(core, 1):
            probe = self.probe("core", written(data))
            self.assertEqual(probe.bytes(PAGE, 4), struct.pack("<I", 69999))

    def test_nonsense_is_left_out_and_reported(self):
        def files(count, names):
            return elf_core.note("CORE", elf_core.NT_FILE,
                                 struct.pack("<5Q", count, PAGE, PAGE, 2 * PAGE, 0) + names)

        good = (0x9000, b"good")
        for core in (elf_core.build([good, (0x9002, b"overlap")]),
                     elf_core.build([good, (2**64 - 2, b"wraps")]),
                     elf_core.build([good], files(2**61, b"/a\0")),
                     elf_core.build([good], files(1, b"/unended")),
                     elf_core.build([good], elf_core.note("CORE", elf_core.NT_PRSTATUS, b"short")),
                     elf_core.build([good], struct.pack("<III", 2**32 - 1, 2**32 - 1, 1))):
            probe = self.probe("core", written(core))
            self.assertIn("damaged", probe("about")["damage"])
            self.assertEqual(probe.bytes(0x9000, 4), b"good")

    def test_a_mapped_pipe_is_not_opened(self):
        pipe = harness.scratch_dir() / "pipe"
        os.mkfifo(pipe)
        files = struct.pack("<5Q", 1, PAGE, PAGE, 2 * PAGE, 0) + bytes(pipe) + b"\0"
        core = elf_core.build([], elf_core.note("CORE", elf_core.NT_FILE, files))
        self.assertEqual(self.probe("core", written(core)).bytes(PAGE, 1), b"")
        self.assert_refused(self.probe()("core", pipe), "a pipe", "save the core")

    def test_refusals(self):
        small = [(PAGE, b"x")]
        for data, cause, remedy in (
                (b"", "not a core file: it is empty", "gcore"),
                (b"hello" * 99, "not a core file", "gcore"),
                (gzip.compress(b"hello" * 99), "not a core file", "gcore"),
                (subject_program().read_bytes(), "not a core file but a program", "gcore"),
                (elf_core.build(small, machine=243), "another processor", "x86-64"),
                (elf_core.build(small)[:100], "table of segments", "again"),
                (b"\x04\x22\x4d\x18" + bytes(99), "lz4", "coredumpctl dump"),
                (gzip.compress(elf_core.build(small, claimed_size=2**41)), "limit of 1024 GiB",
                 "expand it yourself")):
            self.assert_refused(self.probe()("core", written(data)), cause, remedy)
        self.assert_refused(self.probe()("core", "/nonexistent"), "No such file", "--core")


if __name__ == "__main__":
    harness.main()
