"""A stripped Mono gives the answers that its DWARF gives, or says why it cannot."""

import fnmatch
import itertools
import os
import platform
import re
import shutil
import struct
import subprocess
import tempfile
import unittest

import harness
from hangs.common import answers, wait_until_asleep
from harness.stripped import debug_file_of, has_table, relabel, stripped_mono
from mono.monotest import Program, assembly

TABLES = harness.SOURCE_DIR / "inspector/decoder/mono/layout/stripped"
COMMANDS = ["summary", "histogram", "pins", "roots", "handles", "finalizers", "blocks", "threads",
            "retained", "verify", "nursery", "cards", "locks", "tasks", "assemblies", "diagnose"]
NUMBERS = itertools.count()
REMEDY = "install mono-runtime-dbg"


def output(*command):
    return subprocess.check_output([str(word) for word in command], text=True)


def built(name):
    return harness.build_dir() / name


def comparable(value):
    """An answer without the names of native functions, and without what measures the look."""
    if isinstance(value, list):
        return [comparable(item) for item in value]
    if isinstance(value, str):
        return re.sub(r", in (mono-sgen\+0x\w+|\w+(\.[a-z]+\.\d+)*)$", ", in native code", value)
    if not isinstance(value, dict):
        return value
    if isinstance(value.get("threads"), list):  # their order follows their processor time
        value = {**value, "threads": sorted(value["threads"], key=lambda each: each["tid"])}
    is_native = value.get("kind") == "native"
    if value.get("il_offset", 0) is None:  # only DWARF has the runtime's own lines
        value = {**value, "file": None, "line": None}
    return {key: comparable(item) for key, item in value.items()
            if key not in {"pause_ms", "layout", "time", "frame", "cpu_seconds"}
            and not (is_native and key == "name")}


class Stripped:
    """Mixed into a test case for each runtime that has a table."""

    maxDiff = None

    @classmethod
    def setUpClass(cls):
        cls.copy = stripped_mono(cls.mono)
        cls.debug_file = debug_file_of(cls.mono.program)
        cls.symbols = {}
        for line in output(harness.require("nm"), "--defined-only", cls.debug_file).splitlines():
            address, _, name = line.split()
            cls.symbols.setdefault(name.partition(".")[0], []).append(int(address, 16))
        cls.program = Program(cls.copy.program, assembly("Leaks"))
        cls.addClassCleanup(cls.program.close)
        for request in "subscribe", "major", "block finalizer":
            cls.program.request(request)
        wait_until_asleep(cls.program)

    def altered(self, change):
        """A process of a copy that `change` was applied to."""
        path = self.copy.program.with_name(f"altered-{next(NUMBERS)}")
        shutil.copy(self.copy.program, path)
        change(path)
        program = Program(path, assembly("Leaks"))
        self.addCleanup(program.close)
        return program

    def assert_refused(self, change, reason):
        done = harness.run(self.altered(change).live, "histogram", status=3)
        self.assertRegex(done.stderr, f"(?s)no debug information for .*{reason}.*{REMEDY}")
        self.assertEqual(done.stdout, "")

    def test_the_answers_are_those_under_dwarf(self):
        for target in self.program.live, self.program.gcore():
            found = answers(target, *COMMANDS)
            expected = answers([*target, "--debug-file", self.debug_file], *COMMANDS)
            self.assertEqual(found["summary"]["runtime"]["layout"], "built-in")
            self.assertEqual(expected["summary"]["runtime"]["layout"], "dwarf")
            for command in COMMANDS:
                with self.subTest(target=target[0], command=command):
                    self.assertEqual(comparable(found[command]), comparable(expected[command]))

    def test_a_snapshot_says_where_the_layout_came_from(self):
        snapshot = harness.scratch_dir() / "stripped.snapshot"
        harness.run(self.program.live, "snapshot", snapshot)
        for target in self.program.live, ["--core", snapshot]:
            self.assertIn("read by built-in rules", harness.run(target, "summary").stdout)

    def test_an_unexported_frame_is_an_offset_in_the_file(self):
        threads = self.program.query("threads")["threads"]
        offsets = [int(frame["name"].partition("+")[2], 16) for thread in threads
                   for frame in thread["frames"] if frame["name"].startswith("mono-sgen+")]
        named = output("addr2line", "-fie", self.debug_file, *map(hex, offsets))
        self.assertIn("finalizer_thread", named.split())

    def test_the_table_is_what_dwarf_says(self):
        name = "_".join(self.mono.version.split(".")[:2])
        self.assertEqual((TABLES / f"table_{name}.c").read_text(),
                         output(built("scripts/mono_table"), self.mono.program, name),
                         "run `make mono-tables`")

    def test_each_rule_leaves_the_symbol_of_its_name(self):
        found = {}
        for line in output(built("tests/stripped/scan"), "rules", self.copy.program).splitlines():
            name, *addresses = line.split()
            found[name] = {int(address, 16) for address in addresses}
            names = fnmatch.filter(self.symbols, name) if "*" in name else {name} & set(self.symbols)
            with self.subTest(name):
                self.assertLessEqual(found[name], {at for each in names for at in self.symbols[each]})
                self.assertEqual(bool(found[name]), bool(names))
                self.assertTrue("*" in name or len(found[name]) <= 1)
        table = TABLES / f"table_{'_'.join(self.mono.version.split('.')[:2])}.c"
        wanted = re.findall(r'(?:VARIABLE|FUNCTION)_ROW\("(\w+)"', table.read_text())
        self.assertEqual([name for name in wanted if not found.get(name)], [])

    def test_a_spoiled_layout_is_not_believed(self):
        lines = output(built("tests/stripped/tamper"), self.program.pid).splitlines()
        self.assertGreater(len(lines), 40)
        self.assertEqual([line for line in lines if line.endswith("believed")], ["nothing: believed"])

    def test_a_misplaced_global_is_refused(self):
        def mislead(path):
            """Has mono_get_corlib, which nothing here calls, read the word after the right one."""
            [function], [defaults] = self.symbols["mono_get_corlib"], self.symbols["mono_defaults"]
            contents = bytearray(path.read_bytes())
            [at] = [at for at in range(function, function + 16)
                    if at + 4 + struct.unpack_from("<i", contents, at)[0] == defaults]
            struct.pack_into("<i", contents, at, defaults + 8 - (at + 4))
            path.write_bytes(contents)

        program = self.altered(lambda path: None)
        path = self.copy.program.with_name("misleading")
        shutil.copy(self.copy.program, path)
        mislead(path)
        core = program.gcore()
        self.assertRegex(harness.run(core, "--exe", path, "histogram", status=3).stderr,
                         f"(?s)mono_defaults makes no sense.*{REMEDY}")

    def test_a_missing_essential_is_refused(self):
        self.assert_refused(lambda path: relabel(path, "Thread Table", "Threads"),
                            "threads could not be located")

    def test_a_missing_extra_costs_only_the_answers_that_need_it(self):
        program = self.altered(lambda path: relabel(path, "shadow card table", "spare cards"))
        self.assertTrue(program.query("pins")["pins"])
        self.assertIn("sgen_shadow_cardtable could not be located",
                      harness.run(program.live, "summary", status=4).stderr)

    def test_an_unknown_release_is_refused_by_name(self):
        self.assert_refused(lambda path: relabel(path, self.mono.version, "6.10.0.1"),
                            r"and this is 6\.10\.0\.1")

    def test_an_unseen_build_of_a_known_release_is_read(self):
        version = self.mono.version.rpartition(".")[0] + ".82"
        program = self.altered(lambda path: relabel(path, self.mono.version, version))
        self.assertEqual(program.query("summary")["runtime"]["version"], version)

    def test_the_table_of_the_other_release_is_not_believed(self):
        other = "6.12.0.1" if self.mono.version.startswith("6.8") else "6.8.0.1"
        self.assert_refused(lambda path: relabel(path, self.mono.version, other),
                            "(could not be located|makes no sense)")

    def test_options_that_move_members_are_refused_by_name(self):
        self.assert_refused(lambda path: relabel(path, "softdebug ", "bigarrays "),
                            "--enable-big-arrays")
        self.assert_refused(lambda path: relabel(path, "none", "com"), "--enable-minimal=com")

    def test_a_build_on_musl_is_refused_by_name(self):
        core, path = self.program.gcore(), self.copy.program.with_name("on-musl")
        for library in "libc.so", "libc.musl":
            shutil.copy(self.copy.program, path)
            relabel(path, "libc.so.6", library)
            self.assertIn("no built-in table for a build on musl",
                          harness.run(core, "--exe", path, "threads", status=3).stderr)
        loader = "/lib64/ld-linux-x86-64.so.2"
        with tempfile.TemporaryDirectory(dir="/tmp") as folder:  # the new name must fit the old
            os.symlink(loader, f"{folder}/ld-musl")
            self.assert_refused(lambda path: relabel(path, loader, f"{folder}/ld-musl"), "on musl")


@unittest.skipUnless(platform.machine() == "x86_64", "it reads this machine's own programs")
class Instructions(unittest.TestCase):
    def test_they_start_where_objdump_says(self):
        # The mathematics library has the vector instructions that Mono lacks.
        library = output("cc", "-print-file-name=libm.so.6").strip()
        for path in harness.mono_runtimes()[0].program, library:
            found = output(built("tests/stripped/scan"), "instructions", path).split()
            listing = output(harness.require("objdump"), "-d", "-j.text", "--no-show-raw-insn", path)
            expected = set(re.findall(r"(?m)^ +(\w+):", listing))
            # objdump shows `fwait` as one with the instruction after it.
            expected |= {f"{int(address, 16) + 1:x}" for address in
                         re.findall(r"(?m)^ +(\w+):\s+f(?:stcw|stsw|stenv|clex|init|save)", listing)}
            self.assertEqual([address for address in found if address not in expected], [])
            self.assertGreater(len(found), 0.95 * len(expected))  # the rest pad functions


for runtime in filter(has_table, harness.mono_runtimes()):
    case = "Stripped_" + "_".join(runtime.version.split(".")[:2])
    globals()[case] = type(case, (Stripped, unittest.TestCase), {"mono": runtime})

if __name__ == "__main__":
    harness.main()
